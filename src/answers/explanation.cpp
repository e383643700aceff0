#include "answers/explanation.hpp"

#include <map>

#include "util/error.hpp"
#include "util/format.hpp"

namespace imgcheck {
namespace {

ExplainedError explain_error(const KnownError& error) {
  ExplainedError explained{&error};
  bool from_files = false;
  for (const std::string& id : error.rules) {
    const Rule* rule = find_rule(id);
    if (rule == nullptr) continue;
    explained.rules.push_back(rule);
    from_files = from_files || rule->evidence == Evidence::files;
  }
  explained.commands.emplace_back(
      error.blames_image || from_files ? "imgcheck" : "imgcheck --probe full",
      "in the container, on the machine where it failed");
  if (from_files)
    explained.commands.emplace_back("imgcheck docker://IMAGE --target GPU,driver=VERSION",
                                    "anywhere");
  if (!error.blames_image)
    explained.commands.emplace_back(
        "imgcheck host",
        "on that machine, outside the container: if this fails too, the host is at fault");
  return explained;
}

/// How well the question names the error: the length of its longest name or message that is there.
std::size_t match_length(const std::string& folded, const KnownError& error) {
  std::size_t longest = 0;
  for (const Strings* phrases : {&error.names, &error.messages}) {
    for (const std::string& phrase : *phrases) {
      const std::string known = fold_name(phrase);
      // A few words of a message are enough, when they are all of the question.
      if (contains(folded, known) || (folded.size() >= 10 && contains(known, folded)))
        longest = std::max(longest, std::min(known.size(), folded.size()));
    }
  }
  return longest;
}

/// A number alone, or after "error", "code", "status" or "returned".
bool has_number(const std::string& question, const KnownError& error) {
  const std::string lowered = lower(question);
  const std::string library = library_named_in(lowered);
  const auto parts = words(lowered, " \t\r\n:=(),.;");
  for (std::size_t index = 0; index < parts.size(); ++index) {
    const bool is_code =
        parts.size() <= 2 ||
        (index > 0 && has(Strings{"error", "code", "status", "returned"}, parts[index - 1]));
    if (is_code && has(error.codes, parts[index]) &&
        (error.library == library || parts.size() == 1))
      return true;
  }
  return false;
}

}  // namespace

Explanation explain(const std::string& question, const Matrix& matrix) {
  Explanation explanation;
  Strings known;
  for (const Rule& rule : all_rules()) {
    known.emplace_back(rule.id);
    if (question.empty() || fold_name(question) == fold_name(rule.id) ||
        contains(question, text("[{}]", rule.id)))
      explanation.rules.push_back(&rule);
  }
  if (!explanation.rules.empty()) return explanation;

  const std::string folded = fold_name(question);
  std::multimap<std::size_t, const KnownError*, std::greater<>> found;
  for (const KnownError& error : matrix.errors) {
    known.insert(known.end(), error.names.begin(), error.names.end());
    if (const std::size_t length = match_length(folded, error); length > 0)
      found.emplace(length, &error);
  }
  for (const KnownError& error : matrix.errors) {
    if ((found.empty() || found.begin()->first == 0) && has_number(question, error))
      found.emplace(0, &error);
  }
  for (const auto& [length, error] : found) explanation.errors.push_back(explain_error(*error));
  if (found.empty()) {
    const std::string guess = did_you_mean(question, known);
    throw UsageError(text("'{}' is no rule, error or message that is known{}",
                          question.substr(0, 100),
                          guess.empty() ? "; imgcheck explain lists the rules" : guess));
  }
  return explanation;
}

}  // namespace imgcheck
