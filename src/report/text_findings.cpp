#include <set>
#include "report/causes.hpp"
#include "report/page.hpp"
#include "report/plan_lines.hpp"
#include "report/wording.hpp"
#include "util/format.hpp"
#include "util/phrases.hpp"

namespace imgcheck {
namespace {

/// This many causes make one screen. Past that, they get a line each.
constexpr std::size_t kMostInFull = 3;
constexpr std::size_t kMostInBrief = 8;

void add_cause(Page& page, const Cause& cause, Strings evidence, const Strings& advice = {}) {
  const Finding& finding = cause.first->finding;
  const Colour for_problem = finding.severity() == Severity::error ? Colour::red : Colour::yellow;
  page.add(label_of(finding), finding.is_problem() ? for_problem : Colour::cyan)
      .add(": ")
      .line(finding.title, Colour::bold);
  const std::string& scope = cause.first->scope;
  if (!scope.empty() && !evidence.empty() && evidence.front().starts_with("in ")) {
    evidence.front() = scope.ends_with(evidence.front()) ? scope : scope + ", " + evidence.front();
  } else if (!scope.empty()) {
    page.item(scope);
  }
  for (const Strings& lines : {evidence, cause.folded_lines(), advice}) {
    for (const std::string& line : lines) page.item(line);
  }
}

std::vector<Cause> causes_for(const Page& page, const std::vector<MergedFinding>& merged) {
  if (!page.verbose())
    return fold_causes(merged, page.quiet() ? Severity::error : Severity::warning);
  std::vector<Cause> each;
  for (const MergedFinding& entry : merged) each.push_back({&entry});
  return each;
}

/// Gives the number of findings that it showed in full.
std::size_t add_causes(Page& page, const std::vector<Cause>& causes) {
  std::size_t position = 0;
  std::size_t in_full = 0;
  std::set<std::string> explained;
  for (const Cause& cause : causes) {
    const MergedFinding& entry = *cause.first;
    const Finding& finding = entry.finding;
    // A warning about a target that fails anyway can wait.
    const bool can_wait = finding.severity() < Severity::error && !entry.is_on_running_target;
    const std::size_t explained_before = explained.size();
    if (!can_wait) explained.insert(entry.targets.begin(), entry.targets.end());
    if (page.verbose() || (position < kMostInFull && finding.waiver.empty() && !can_wait)) {
      Finding shown = finding;
      // A crowded screen has room for one symptom.
      if (!page.verbose() && position > 0 && causes.size() >= kMostInFull) shown.symptom.clear();
      page.gap();
      add_cause(page, cause, evidence_of(shown), advice_of(shown));
      if (&cause != &causes.back()) page.gap();
      in_full += 1 + cause.alike.size();
    } else if (!finding.waiver.empty()) {
      add_cause(page, cause, {"waived: " + finding.waiver});
    } else if (can_wait && !entry.targets.empty()) {
      continue;
    } else if (position < kMostInFull + kMostInBrief || explained.size() > explained_before) {
      add_cause(page, cause, {});
    }
    ++position;
  }
  return in_full;
}

}  // namespace

void add_findings(Page& page, const std::vector<MergedFinding>& merged) {
  const std::size_t shown = add_causes(page, causes_for(page, merged));
  if (page.verbose() || page.quiet() || shown == merged.size()) return;
  const auto notes = static_cast<std::size_t>(std::count_if(
      merged.begin(), merged.end(),
      [](const MergedFinding& one) { return one.finding.severity() == Severity::note; }));
  page.line(shown + notes == merged.size()
                ? text("-v shows {}", counted(notes, "note"))
                : text("-v shows {} in full",
                       merged.size() == 1 ? "it" : "all " + counted(merged.size(), "finding")));
}

void add_findings(Page& page, const Findings& findings) {
  std::vector<MergedFinding> merged;
  const bool runs = verdict_of(findings) != Verdict::fail;
  for (const Finding& finding : findings)
    merged.push_back({.finding = finding, .is_on_running_target = runs});
  add_findings(page, merged);
}

void add_plan(Page& page, const std::string& heading, const Plan& plan) {
  page.gap();
  page.line(heading + ":", Colour::bold);
  for (const std::string& line : script_of(plan))
    page.add("  ").line(line, line.starts_with('#') ? Colour::plain : Colour::cyan);
}

void add_plans(Page& page, const Result& result) {
  for (const SharedPlan& shared : plans_of(result)) add_plan(page, shared.heading(), *shared.plan);
}

void add_probe_steps(Page& page, const HostGpu& gpu) {
  Strings passed;
  for (const Step& step : gpu.steps) {
    if (step.name == kDescribeStep || step.name == kContextStep) continue;
    if (step.status == Step::Status::skipped) {
      page.item(text("GPU {}: skipped {}: {}", gpu.index, step.name, step.detail));
    } else if (step.status == Step::Status::passed) {
      passed.push_back(!step.detail.empty() &&
                               (page.verbose() || (step.name != kSassStep && step.name != kPtxStep))
                           ? text("{} ({})", step.name, step.detail)
                           : step.name);
    }
  }
  if (!passed.empty()) page.item(text("confirmed on GPU {}: {}", gpu.index, join(passed, ", ")));
}

}  // namespace imgcheck
