#include "report/causes.hpp"

#include <algorithm>
#include <set>

#include "rules/support/rule.hpp"
#include "util/format.hpp"
#include "util/path.hpp"
#include "util/phrases.hpp"

namespace imgcheck {
namespace {

bool is_alike(const MergedFinding& first, const MergedFinding& other) {
  const Finding& a = first.finding;
  const Finding& b = other.finding;
  return !a.cause.empty() && a.rule == b.rule && a.cause == b.cause && a.waiver == b.waiver &&
         first.scope == other.scope && (a.severity() == b.severity() || a.package == b.package);
}

bool is_among(const Strings& some, const Strings& all) {
  return std::ranges::all_of(some, [&](const std::string& one) { return has(all, one); });
}

bool follows_from(const MergedFinding& first, const MergedFinding& other) {
  const Finding& a = first.finding;
  const Finding& b = other.finding;
  if (!a.is_problem() || !b.is_problem() || !is_among(other.targets, first.targets) ||
      !is_among(other.sources, first.sources))
    return false;
  if (a.remedy_of_kind(Remedy::Kind::code_for_gpu) != nullptr &&
      b.remedy_of_kind(Remedy::Kind::code_for_gpu) != nullptr)
    return a.severity() == Severity::error || a.package == b.package || a.rule == b.rule;
  const Remedy* driver = a.remedy_of_kind(Remedy::Kind::newer_driver);
  const Remedy* its_driver = b.remedy_of_kind(Remedy::Kind::newer_driver);
  // An error that takes a still newer driver is a cause of its own.
  return driver != nullptr && its_driver != nullptr &&
         (b.severity() < a.severity() ||
          Version::parse(its_driver->what) <= Version::parse(driver->what));
}

std::string subject_of(const Finding& finding) {
  if (!finding.subject.empty()) return finding.subject;
  return finding.package.empty() ? std::string(base_name(finding.path)) : finding.package;
}

}  // namespace

Strings Cause::folded_lines() const {
  Strings same;
  std::set<std::string> packages = {first->finding.package};
  // A package is named once, however many of its files share the fault.
  const auto add_same = [&](const Finding& finding) {
    if (finding.package.empty() || packages.insert(finding.package).second)
      add_once(same, subject_of(finding));
  };
  for (const MergedFinding* other : alike) add_same(other->finding);
  Strings other_rules;
  for (const MergedFinding* other : followers) {
    if (other->finding.rule == first->finding.rule) {
      add_same(other->finding);
    } else {
      add_once(other_rules, std::string(other->finding.rule->id));
    }
  }
  Strings lines;
  if (!same.empty()) lines.push_back("also affects " + listed(same, 4));
  if (!other_rules.empty()) lines.push_back("same root cause: " + listed(other_rules));
  return lines;
}

std::vector<Cause> fold_causes(const std::vector<MergedFinding>& merged, Severity least) {
  std::vector<Cause> causes;
  for (const MergedFinding& entry : merged) {
    if (entry.finding.severity() < least) continue;
    const auto find = [&](auto is_related) {
      return std::ranges::find_if(
          causes, [&](const Cause& cause) { return is_related(*cause.first, entry); });
    };
    if (const auto same = find(is_alike); same != causes.end()) {
      same->alike.push_back(&entry);
    } else if (const auto leading = find(follows_from); leading != causes.end()) {
      leading->followers.push_back(&entry);
    } else {
      causes.push_back({&entry});
    }
  }
  return causes;
}

}  // namespace imgcheck
