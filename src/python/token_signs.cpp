#include "python/token_signs.hpp"

#include <set>

namespace imgcheck {
namespace {

bool is_token_at(TokenSpan tokens, std::size_t at,
                 std::initializer_list<std::string_view> spellings) {
  return at < tokens.size() &&
         std::ranges::any_of(spellings, [&](std::string_view one) { return tokens[at].is(one); });
}

/// Whether the list or the table whose name ends before `at` is changed there.
bool is_changed_at(TokenSpan tokens, std::size_t at) {
  if (is_token_at(tokens, at, {"."}))
    return is_token_at(tokens, at + 1, {"insert", "append", "extend", "update", "setdefault"});
  if (is_token_at(tokens, at, {"["})) {
    constexpr std::size_t kLongestKey = 64;
    const TokenSpan rest = tokens.subspan(at, std::min(kLongestKey, tokens.size() - at));
    at += find_token(rest, "]") + 1;
  }
  return is_token_at(tokens, at, {"=", "+="});
}

/// `globals().update(other.__dict__)` also takes the other package's __path__, as in cuda.core.
bool copies_namespace_at(TokenSpan tokens, std::size_t at) {
  return tokens[at].is("globals") && is_token_at(tokens, at + 4, {"update"}) &&
         (is_token_at(tokens, at + 6, {"vars"}) || is_token_at(tokens, at + 8, {"__dict__"}));
}

}  // namespace

void note_dynamic_signs(TokenSpan tokens, Outline& outline) {
  for (std::size_t at = 0; at < tokens.size(); ++at) {
    const PythonToken& token = tokens[at];
    if (token.kind != PythonToken::Kind::name || token.text.size() < 4 ||
        !contains("_aeglmpsv", token.text.substr(0, 1)))
      continue;
    // An index below zero wraps around, and so names no token.
    const auto follows = [&](std::size_t back, std::initializer_list<std::string_view> spellings) {
      return is_token_at(tokens, at - back, spellings);
    };
    if (token.is("path") && follows(2, {"sys", "_sys"}) && is_changed_at(tokens, at + 1))
      outline.changes_path = true;
    if (token.is("setattr")) outline.sets_attributes = true;
    if (token.is("addsitedir") || token.is("meta_path")) outline.changes_path = true;
    if (token.is("__path__") || token.is("meta_path") || copies_namespace_at(tokens, at) ||
        (token.is("modules") && follows(2, {"sys", "_sys"}) && is_changed_at(tokens, at + 1)))
      outline.makes_modules = true;
    const bool opens_namespace =
        (token.is("globals") || token.is("locals") || token.is("vars") || token.is("exec")) &&
        !follows(1, {"."}) && is_token_at(tokens, at + 1, {"("});
    const bool hands_itself_over = token.is("__name__") && follows(1, {"(", ",", "[", "="}) &&
                                   !follows(2, {"getLogger", "get_logger", "init_logger"});
    if (opens_namespace || hands_itself_over || token.is("global_enum")) outline.makes_names = true;
  }
}

Strings names_used(TokenSpan tokens, const Aliases& aliases) {
  std::set<std::string> names;
  for (std::size_t at = 0; at < tokens.size(); ++at) {
    if (tokens[at].kind != PythonToken::Kind::name || is_token_at(tokens, at - 1, {"."})) continue;
    if (is_token_at(tokens, at, {"__import__", "exec"})) names.emplace(tokens[at].text);
    const auto alias = aliases.find(tokens[at].text);
    if (alias == aliases.end()) continue;
    std::string name = alias->second;
    for (; is_token_at(tokens, at + 1, {"."}) && at + 2 < tokens.size() &&
           tokens[at + 2].kind == PythonToken::Kind::name;
         at += 2)
      name.append(".").append(tokens[at + 2].text);
    names.insert(std::move(name));
  }
  return {names.begin(), names.end()};
}

}  // namespace imgcheck
