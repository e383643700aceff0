#include "machine/require_expression.hpp"

#include "util/strings.hpp"

namespace imgcheck {
namespace {

std::optional<bool> evaluate_term(std::string_view term, const RequireValues& values) {
  const std::size_t start = term.find_first_of("<>=!");
  const std::size_t end = term.find_first_not_of("<>=!", start);
  if (end == std::string_view::npos) return std::nullopt;
  const std::string key = lower(term.substr(0, start));
  const std::string_view relation = term.substr(start, end - start);
  if (key == "brand" && (relation == "=" || relation == "!="))
    return (lower(term.substr(end)) == values.brand) == (relation == "=");
  const auto value = Version::parse(term.substr(end));
  if (!value || relation == "==") return std::nullopt;
  if (key == "cuda") return compare_versions(values.cuda, relation, *value);
  if (key == "driver") return compare_versions(values.driver, relation, *value);
  return key == "arch" ? compare_versions(values.arch, relation, *value) : std::nullopt;
}

}  // namespace

RequireResult evaluate_require_expression(std::string_view expression,
                                          const RequireValues& values) {
  const auto alternatives = words(expression, " ");
  for (const std::string_view alternative : alternatives) {
    std::optional<bool> holds = true;
    for (const std::string_view term : words(alternative, ",")) {
      if (holds == true) holds = evaluate_term(term, values);
    }
    if (holds != false) return holds ? RequireResult::met : RequireResult::invalid;
  }
  return alternatives.empty() ? RequireResult::met : RequireResult::unmet;
}

}  // namespace imgcheck
