#include "report/page.hpp"
#include "util/format.hpp"
#include "util/phrases.hpp"

namespace imgcheck {
namespace {

/// Findings of one rule and severity. The first is shown whole, and the others by name.
using Group = std::vector<const Finding*>;

/// This many groups of each severity make one screen. Past that, they get a line each.
constexpr std::size_t kMostInFull = 3;
constexpr std::size_t kMostInBrief = 8;

std::vector<Group> fold(const Findings& findings, const Page& page) {
  std::vector<Group> groups;
  for (const Finding& finding : findings) {
    if (!page.verbose() && finding.severity < (page.quiet() ? Severity::error : Severity::warning))
      continue;
    const auto same_cause = std::find_if(groups.begin(), groups.end(), [&](const Group& group) {
      const Finding& first = *group.front();
      return !finding.cause.empty() && first.rule == finding.rule && first.cause == finding.cause &&
             (first.severity == finding.severity || first.package == finding.package);
    });
    if (page.verbose() || same_cause == groups.end()) {
      groups.push_back({&finding});
    } else {
      same_cause->push_back(&finding);
    }
  }
  return groups;
}

void add_headline(Page& page, const Finding& finding) {
  const Colour for_problem = finding.severity == Severity::error ? Colour::red : Colour::yellow;
  page.add(text("{}[{}]", name_of(finding.severity), finding.rule),
           finding.severity == Severity::note ? Colour::cyan : for_problem);
  page.add(": ").line(finding.title, Colour::bold);
}

void add_others(Page& page, const Group& group) {
  Strings others;
  for (const Finding* other : group) {
    if (other != group.front()) add_once(others, other->subject);
  }
  if (!others.empty()) page.item("the same goes for " + listed(others, 6));
}

void add_in_full(Page& page, const Group& group) {
  const Finding& finding = *group.front();
  page.gap();
  add_headline(page, finding);
  if (!finding.path.empty() && !contains(finding.title, finding.path))
    page.item("in " + finding.path);
  for (const std::string& detail : finding.details) page.item(detail);
  if (!finding.excuse.empty())
    page.item(text("only a {}: {}", name_of(finding.severity), finding.excuse));
  add_others(page, group);
  if (!finding.symptom.empty() && finding.severity > Severity::note)
    page.item("you would see: " + finding.symptom);
  if (!finding.help.empty()) page.item("fix: " + finding.help);
  page.gap();
}

}  // namespace

void add_findings(Page& page, const Findings& findings) {
  const std::vector<Group> groups = fold(findings, page);
  const bool has_error = !groups.empty() && groups.front().front()->severity == Severity::error;
  std::size_t shown = 0;
  for (std::size_t index = 0; index < groups.size(); ++index) {
    const Finding& finding = *groups[index].front();
    // While there is an error to fix, warnings can wait.
    const bool in_full = index < kMostInFull && (finding.severity == Severity::error || !has_error);
    if (page.verbose() || in_full) {
      add_in_full(page, groups[index]);
    } else if (index < kMostInFull + kMostInBrief) {
      add_headline(page, finding);
      add_others(page, groups[index]);
    } else {
      break;
    }
    shown += in_full ? groups[index].size() : 0;
  }
  if (!page.verbose() && !page.quiet() && shown < findings.size()) {
    const auto notes = static_cast<std::size_t>(
        std::count_if(findings.begin(), findings.end(),
                      [](const Finding& f) { return f.severity == Severity::note; }));
    page.line(shown + notes == findings.size()
                  ? text("-v shows {}", counted(notes, "note"))
                  : text("-v shows all {} in full", counted(findings.size(), "finding")));
  }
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
