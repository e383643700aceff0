#include "report/page.hpp"
#include "report/wording.hpp"
#include "util/format.hpp"
#include "util/phrases.hpp"

namespace imgcheck {
namespace {

/// Findings of one rule and cause. The first is shown whole, and the others by name.
using Group = std::vector<const MergedFinding*>;

/// This many groups make one screen. Past that, they get a line each.
constexpr std::size_t kMostInFull = 3;
constexpr std::size_t kMostInBrief = 8;

bool has_same_cause(const MergedFinding& first, const MergedFinding& other) {
  const Finding& a = first.finding;
  const Finding& b = other.finding;
  return !a.cause.empty() && a.rule == b.rule && a.cause == b.cause && a.waiver == b.waiver &&
         first.scope == other.scope && (a.severity == b.severity || a.package == b.package);
}

std::vector<Group> fold(const std::vector<MergedFinding>& merged, const Page& page) {
  std::vector<Group> groups;
  for (const MergedFinding& entry : merged) {
    if (!page.verbose() &&
        entry.finding.severity < (page.quiet() ? Severity::error : Severity::warning))
      continue;
    const auto same = page.verbose()
                          ? groups.end()
                          : std::find_if(groups.begin(), groups.end(), [&](const Group& group) {
                              return has_same_cause(*group.front(), entry);
                            });
    if (same == groups.end()) {
      groups.push_back({&entry});
    } else {
      same->push_back(&entry);
    }
  }
  return groups;
}

void add_group(Page& page, const Group& group, const Strings& evidence,
               const Strings& advice = {}) {
  const Finding& finding = group.front()->finding;
  const Colour for_problem = finding.severity == Severity::error ? Colour::red : Colour::yellow;
  page.add(label_of(finding), finding.is_problem() ? for_problem : Colour::cyan)
      .add(": ")
      .line(finding.title, Colour::bold);
  if (!group.front()->scope.empty()) page.item(group.front()->scope);
  Strings others;
  for (const MergedFinding* other : std::span(group).subspan(1))
    add_once(others, other->finding.subject);
  for (const std::string& line : evidence) page.item(line);
  if (!others.empty()) page.item("the same goes for " + listed(others, 6));
  for (const std::string& line : advice) page.item(line);
}

}  // namespace

void add_findings(Page& page, const std::vector<MergedFinding>& merged) {
  const std::vector<Group> groups = fold(merged, page);
  const bool has_error =
      !groups.empty() && groups.front().front()->finding.severity == Severity::error;
  std::size_t shown = 0;
  for (std::size_t index = 0; index < groups.size(); ++index) {
    const Finding& finding = groups[index].front()->finding;
    // While there is an error to fix, warnings can wait.
    if (page.verbose() || (index < kMostInFull && finding.waiver.empty() &&
                           (finding.severity == Severity::error || !has_error))) {
      page.gap();
      add_group(page, groups[index], evidence_of(finding), advice_of(finding));
      page.gap();
      shown += groups[index].size();
    } else if (!finding.waiver.empty()) {
      add_group(page, groups[index], {"waived: " + finding.waiver});
    } else if (index < kMostInFull + kMostInBrief) {
      add_group(page, groups[index], {});
    }
  }
  if (page.verbose() || page.quiet() || shown == merged.size()) return;
  const auto notes = static_cast<std::size_t>(std::count_if(
      merged.begin(), merged.end(),
      [](const MergedFinding& one) { return one.finding.severity == Severity::note; }));
  page.line(shown + notes == merged.size()
                ? text("-v shows {}", counted(notes, "note"))
                : text("-v shows {} in full",
                       merged.size() == 1 ? "it" : "all " + counted(merged.size(), "finding")));
}

void add_findings(Page& page, const Findings& findings) {
  std::vector<MergedFinding> merged;
  for (const Finding& finding : findings) merged.push_back({finding});
  add_findings(page, merged);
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
