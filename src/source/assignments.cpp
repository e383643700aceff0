#include "source/assignments.hpp"

#include "util/path.hpp"

namespace imgcheck {
namespace {

/// The position of the brace that closes the one at `open`.
std::size_t closing_brace(std::string_view word, std::size_t open) {
  for (int depth = 0; open < word.size(); ++open) {
    if (word[open] == '{') ++depth;
    if (word[open] == '}' && --depth == 0) break;
  }
  return open;
}

/// $NAME, ${NAME}, ${NAME:-default} and ${NAME:+other}, with the quotes taken away.
std::string expand_shell_word(std::string_view word, const Environment& environment,
                              int depth = 0) {
  constexpr int kDeepest = 4;
  std::string value;
  for (std::size_t at = 0; at < word.size() && value.size() < 1U << 16U && depth < kDeepest; ++at) {
    if (word[at] != '$') {
      if (word[at] != '"' && word[at] != '\'') value += word[at];
      continue;
    }
    const bool is_braced = word.substr(at + 1).starts_with('{');
    const std::size_t start = at + (is_braced ? 2 : 1);
    const std::size_t end =
        std::min(word.find_first_not_of(
                     "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_", start),
                 word.size());
    const std::string set = environment.get(word.substr(start, end - start));
    at = is_braced ? closing_brace(word, at + 1) : end - 1;
    const std::string_view rest = is_braced ? word.substr(end, at - end) : "";
    const bool takes_rest = rest.starts_with(set.empty() ? ":-" : ":+");
    value += takes_rest ? expand_shell_word(rest.substr(2), environment, depth + 1) : set;
  }
  return value;
}

void add_assignments(std::string_view script, Environment& environment) {
  for (std::string_view line : words(script, "\n")) {
    if (trim(line).starts_with("export ")) line = trim(trim(line).substr(7));
    const std::string_view variable = line.substr(0, line.find('='));
    if (variable.size() == line.size() || variable.find_first_of(" \t#$") != std::string_view::npos)
      continue;
    environment.set(std::string(variable),
                    expand_shell_word(trim(line.substr(variable.size() + 1)), environment));
  }
}

}  // namespace

std::string expand_assigned_value(std::string_view word, const Environment& environment) {
  return expand_shell_word(word, environment);
}

Environment read_assignments(const Tree& tree, const std::string& path) {
  constexpr std::size_t kLongestScript = 1 << 20;
  Strings files = {path};
  for (const std::string& name : tree.list(path)) {
    // The scripts from 94 on are Apptainer's own, and depend on how it is started.
    if (name < "94") files.push_back(join_path(path, name));
  }
  Environment environment;
  for (const std::string& file : files)
    add_assignments(tree.read(file, kLongestScript).value_or(""), environment);
  return environment;
}

}  // namespace imgcheck
