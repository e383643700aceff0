#include "report/plan_lines.hpp"

#include <algorithm>
#include <utility>

#include "rules/support/rule.hpp"
#include "util/format.hpp"
#include "util/phrases.hpp"

namespace imgcheck {
namespace {

/// "ptx-jit in torch and vllm on b200", for each rule and set of targets.
Strings describe_remaining(const std::vector<FindingSummary>& remaining) {
  std::vector<std::pair<const FindingSummary*, Strings>> groups;
  for (const FindingSummary& one : remaining) {
    auto same = std::ranges::find_if(groups, [&](const auto& group) {
      return group.first->rule == one.rule && group.first->severity == one.severity &&
             group.first->targets == one.targets;
    });
    if (same == groups.end()) same = groups.insert(same, {&one, {}});
    if (!one.package.empty()) add_once(same->second, one.package);
  }
  std::ranges::stable_sort(groups, std::greater(),
                           [](const auto& group) { return group.first->severity; });
  Strings parts;
  std::optional<Severity> named;
  for (const auto& [first, packages] : groups) {
    const std::string heading = std::exchange(named, first->severity) == first->severity
                                    ? ""
                                    : text("{}s: ", name_of(first->severity));
    Strings labels;
    for (const TargetName& target : first->targets) labels.push_back(target.label);
    parts.push_back(text("{}{}{}{} on {}", heading, first->rule->id, packages.empty() ? "" : " in ",
                         listed(packages, 3), listed(labels)));
  }
  return parts;
}

void add_comment(std::string_view comment, Strings& script) {
  constexpr std::size_t kWidth = 96;
  std::string line = "#";
  for (const std::string_view word : words(comment)) {
    if (line.size() + word.size() >= kWidth && line.size() > 3)
      script.push_back(std::exchange(line, "#  "));
    line.append(" ").append(word);
  }
  // In a Dockerfile's comment too, a backslash at the end could join the next line to it.
  script.push_back(line.ends_with('\\') ? line + " ." : line);
}

void add_step(const PlanStep& step, Strings& script) {
  add_comment(step.title, script);
  script.insert(script.end(), step.commands.begin(), step.commands.end());
  for (const Action& other : step.alternatives) {
    add_comment("or " + other.title + (other.commands.empty() ? "" : ":"), script);
    for (const std::string& command : other.commands) script.push_back("#   " + command);
  }
  for (const std::string& remark : remarks_on(step)) add_comment(remark, script);
}

}  // namespace

std::string SharedPlan::heading() const {
  return sources.empty() ? "to fix" : "to fix " + listed(sources, 3);
}

std::vector<SharedPlan> plans_of(const Result& result) {
  std::vector<SharedPlan> plans;
  for (const SourceResult& source : result.sources) {
    if (source.plan.empty()) continue;
    auto same = std::ranges::find_if(
        plans, [&](const SharedPlan& one) { return *one.plan == source.plan; });
    if (same == plans.end()) same = plans.insert(same, {&source.plan});
    if (!result.has_one_source()) same->sources.push_back(source.name);
  }
  std::ranges::stable_sort(plans, std::greater(), [](const SharedPlan& one) {
    return worst_cleared_by(*std::ranges::max_element(*one.plan, {}, worst_cleared_by));
  });
  return plans;
}

Strings remarks_on(const PlanStep& step) {
  Strings remarks = step.cautions;
  if (!step.remaining.empty())
    remarks.push_back("remaining " + join(describe_remaining(step.remaining), "; "));
  return remarks;
}

Strings script_of(const Plan& plan) {
  Strings script;
  for (const PlanStep& step : plan) add_step(step, script);
  return script;
}

Strings script_for(const Finding& finding, const Plan& plan) {
  const auto is_it = [&](const FindingSummary& one) {
    return one.rule == finding.rule && one.package == finding.package;
  };
  Strings script;
  for (const PlanStep& step : plan) {
    if (finding.is_planned && std::ranges::any_of(step.clears, is_it)) add_step(step, script);
  }
  return script;
}

}  // namespace imgcheck
