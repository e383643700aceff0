#include "rules/rules.hpp"

namespace imgcheck {

const std::vector<RuleFamily>& rule_families() {
#define IMGCHECK_MAKE_FAMILY(name) name##_rules(),
  static const std::vector<RuleFamily> families = {IMGCHECK_RULE_FAMILIES(IMGCHECK_MAKE_FAMILY)};
  return families;
}

const std::vector<const Rule*>& all_rules() {
  static const std::vector<const Rule*> rules = [] {
    std::vector<const Rule*> all;
    for (const RuleFamily& family : rule_families())
      all.insert(all.end(), family.rules.begin(), family.rules.end());
    return all;
  }();
  return rules;
}

const Rule* find_rule(std::string_view id) {
  const auto found = std::find_if(all_rules().begin(), all_rules().end(),
                                  [&](const Rule* rule) { return rule->id == id; });
  return found == all_rules().end() ? nullptr : *found;
}

}  // namespace imgcheck
