#include "judge/driver_search.hpp"

#include <utility>

#include "rules/rules.hpp"
#include "util/format.hpp"

namespace imgcheck {
namespace {

/// A driver that may not know the GPU is never offered, even where the matrix is unsure.
bool rules_out_driver(const Finding& finding) {
  return finding.severity() == Severity::error || finding.is(kGpuUnsupportedByDriver);
}

/// Whether `findings` has more problems than `baseline`, or one of a new rule.
bool is_worse(const Findings& findings, const Findings& baseline) {
  const auto count = [](const Findings& all) {
    return std::count_if(all.begin(), all.end(), std::mem_fn(&Finding::is_problem));
  };
  const auto is_new = [&](const Finding& finding) {
    return finding.is_problem() &&
           std::none_of(baseline.begin(), baseline.end(),
                        [&](const Finding& old) { return old.rule == finding.rule; });
  };
  return count(findings) > count(baseline) || verdict_of(findings) > verdict_of(baseline) ||
         std::any_of(findings.begin(), findings.end(), is_new);
}

/// The newest driver that a node with this GPU may well have, and that does not run the source.
std::optional<Version> failing_driver_in_use(DriverSearch& search, const Target& target,
                                             const Matrix& matrix) {
  constexpr int kOldestBranchInUse = 535;
  const Architecture* architecture = matrix.architecture(target.sm);
  const int oldest = std::max(
      kOldestBranchInUse,
      architecture != nullptr ? architecture->first_driver.value_or(Version()).major() : 0);
  std::optional<Version> failing;
  for (const DriverBranch& branch : matrix.drivers) {
    if (branch.branch >= oldest && branch.latest <= target.driver &&
        verdict_of(search.findings_with(branch.latest)) == Verdict::fail)
      failing = branch.latest;
  }
  return failing;
}

}  // namespace

DriverSearch::DriverSearch(const Judge& judge, Target target)
    : judge_(judge),
      target_(std::move(target)),
      drivers_(notable_drivers(judge.source().matrix, target_.driver)) {
  add_once(drivers_, target_.driver);
}

const Findings& DriverSearch::findings_with(const Version& driver) {
  const auto [place, is_new] = known_.try_emplace(driver);
  target_.driver = driver;
  if (is_new) place->second = judge_.findings_on(target_);
  return place->second;
}

/// No older driver can help where one is too old for the GPU, nor where it is too old for the code,
/// unless a compat driver in the image may take over on some branch.
bool DriverSearch::rules_out_all_older(const Findings& findings) const {
  const auto& linkages = judge_.source().inventory.linkages;
  const bool holds_a_driver = std::any_of(linkages.begin(), linkages.end(), [](const auto& one) {
    const auto& files = one.second.driver_files;
    return std::any_of(files.begin(), files.end(), [](const DriverFile& file) {
      return file.kind == DriverFile::Kind::compat;
    });
  });
  const Architecture* architecture = judge_.source().matrix.architecture(target_.sm);
  const bool is_older_than_gpu = architecture != nullptr && architecture->first_driver &&
                                 target_.driver.major() < architecture->first_driver->major();
  return is_older_than_gpu ||
         (!holds_a_driver && std::any_of(findings.begin(), findings.end(), [](const Finding& one) {
           return one.is(kDriverTooOld) && one.severity() == Severity::error;
         }));
}

DriverRanges DriverSearch::ranges_where(const Test& will_do) {
  DriverRanges ranges;
  std::optional<Version> refused;
  for (auto driver = drivers_.rbegin(); driver != drivers_.rend(); ++driver) {
    const Findings& findings = findings_with(*driver);
    if (!will_do(findings)) {
      if (rules_out_all_older(findings)) break;
      refused = *driver;
    } else if (ranges.empty() || refused) {
      ranges.insert(ranges.begin(), {*driver, *driver, std::exchange(refused, std::nullopt)});
    } else {
      ranges.front().first = *driver;
    }
  }
  return ranges;
}

DriverRanges DriverSearch::ranges_that_run() {
  return ranges_where([](const Findings& findings) {
    return std::none_of(findings.begin(), findings.end(), rules_out_driver);
  });
}

std::vector<int> DriverSearch::branches_in_gaps(const DriverRanges& ranges) const {
  std::vector<int> branches;
  for (const Version& driver : drivers_) {
    const auto holds_it = [&](const DriverRange& range) {
      return range.first <= driver && driver <= range.last;
    };
    if (!ranges.empty() && driver > ranges.front().first &&
        std::none_of(ranges.begin(), ranges.end(), holds_it))
      add_once(branches, driver.major());
  }
  return branches;
}

Findings DriverSearch::obstacles_below(const Version& driver) {
  const auto place = std::lower_bound(drivers_.begin(), drivers_.end(), driver);
  Findings obstacles = place != drivers_.begin() ? findings_with(*std::prev(place)) : Findings();
  std::erase_if(obstacles, std::not_fn(rules_out_driver));
  return obstacles;
}

void add_drivers_that_would_do(const Judge& judge, const Target& target, TargetResult& result) {
  if (!result.target || !result.target->driver_assumed || result.verdict() > Verdict::warn) return;
  DriverSearch search(judge, target);
  result.drivers = search.ranges_that_run();
  const DriverRanges as_good = search.ranges_where(
      [&](const Findings& findings) { return !is_worse(findings, result.findings); });
  if (!as_good.empty()) result.oldest_driver = as_good.front().first;
  if (!target.is_cluster_node) return;
  if (const auto failing = failing_driver_in_use(search, target, judge.source().matrix)) {
    result.findings.push_back(not_judged(
        "driver",
        text("the nodes' driver version is unknown, and the image would fail on driver {}",
             failing->major()),
        "pass --assume-driver, or install GPU Feature Discovery to label the nodes with their "
        "driver"));
    sort_findings(result.findings);
  }
}

}  // namespace imgcheck
