#pragma once

#include <string_view>
#include <vector>

namespace imgcheck {

enum class Evidence { files, probe };

/// What `imgcheck explain` and docs/rules.md say of a rule.
struct Rule {
  std::string_view id;
  std::string_view summary;
  std::string_view about;
  std::string_view fix;
  Evidence evidence = Evidence::files;
};

const std::vector<Rule>& all_rules();
/// Null when there is none.
const Rule* find_rule(std::string_view id);

}  // namespace imgcheck
