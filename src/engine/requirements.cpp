#include "engine/requirements.hpp"

#include "rules/rules.hpp"
#include "util/format.hpp"

namespace imgcheck {
namespace {

template <typename Test>
Findings only(Findings findings, Test keep) {
  std::erase_if(findings, std::not_fn(keep));
  return findings;
}

bool rules_out_driver(const Finding& finding) {
  return finding.severity == Severity::error || finding.is(kGpuUnsupportedByDriver);
}

bool needs_same_driver(const GpuSupport& a, const GpuSupport& b) {
  return a.oldest_driver == b.oldest_driver && a.bad_branches == b.bad_branches;
}

/// "driver>=535.54.03,driver<545" and "driver>=546", for a gap at 545.
Strings driver_ranges(const GpuSupport& support) {
  Strings ranges = {"driver>=" + support.oldest_driver.value_or(Version()).str()};
  for (const int branch : support.bad_branches) {
    ranges.back() += text(",driver<{}", branch);
    ranges.push_back(text("driver>={}", branch + 1));
  }
  return ranges;
}

}  // namespace

/// Every driver is tried, since a compat library or NVIDIA_REQUIRE_* can leave gaps among them.
GpuSupport find_support(const Judge& judge, Target target) {
  const Matrix& matrix = judge.source().matrix;
  const bool is_bare = target.id == text("sm_{}", target.sm);
  GpuSupport support{is_bare ? capability_name(target.sm) : target.name, target.sm,
                     is_bare ? gpus_with(target.sm, matrix) : Strings()};
  if (!target.driver_assumed) support.given_driver = target.driver;
  std::vector<Version> drivers = notable_drivers(matrix, target.driver);
  add_once(drivers, target.driver);
  std::vector<Findings> findings;
  for (const Version& driver : drivers) {
    target.driver = driver;
    findings.push_back(judge.findings_on(target));
  }
  std::size_t best = drivers.size() - 1;
  for (std::size_t index = support.given_driver ? 0 : best; index-- > 0;) {
    if (verdict_of(findings[best]) > Verdict::warn && verdict_of(findings[index]) <= Verdict::warn)
      best = index;
  }
  support.verdict = verdict_of(findings[best]);
  support.obstacles = only(
      findings[best], [](const Finding& finding) { return finding.severity == Severity::error; });
  // No driver helps where there is no code, so that is the cause to name.
  std::stable_partition(support.obstacles.begin(), support.obstacles.end(),
                        [](const Finding& finding) { return finding.is(kNoKernelImage); });
  if (!support.runs()) return support;

  target.driver = drivers[best];
  target.driver_assumed = false;
  support.needs_jit = needs_jit(judge.against(target).files);
  support.compiled = only(findings[best], [](const Finding& finding) {
    return finding.is(kPtxJit) && finding.is_problem();
  });
  std::size_t oldest = 0;
  while (oldest < best && !only(findings[oldest], rules_out_driver).empty()) ++oldest;
  support.oldest_driver = drivers[oldest];
  if (const DriverBranch* branch = matrix.branch_of(drivers[oldest]))
    support.driver_cuda = branch->cuda;
  if (oldest > 0) support.floor = only(findings[oldest - 1], rules_out_driver);
  for (std::size_t index = oldest; index < drivers.size(); ++index) {
    if (verdict_of(findings[index]) > Verdict::warn)
      add_once(support.bad_branches, drivers[index].major());
  }
  return support;
}

std::string Requirements::require_expression() const {
  Strings alternatives;
  for (auto first = support.begin(), last = first; first != support.end(); first = last) {
    // Named targets are not neighbours, so there each stands alone.
    last = std::find_if(first + 1, support.end(), [&](const GpuSupport& other) {
      return !needs_same_driver(*first, other) || other.gpus.empty();
    });
    if (!first->runs()) continue;
    const std::string arch = last - first == 1
                                 ? "arch=" + capability_name(first->sm)
                                 : text("arch>={},arch<={}", capability_name(first->sm),
                                        capability_name((last - 1)->sm));
    for (const std::string& range : driver_ranges(*first))
      add_once(alternatives,
               text("{}{},{}", first->driver_cuda ? "cuda>=" + first->driver_cuda->str() + "," : "",
                    range, arch));
  }
  return join(alternatives, " ");
}

std::vector<std::vector<Requirements::NodeTerm>> Requirements::node_affinity() const {
  std::vector<std::pair<const GpuSupport*, Strings>> groups;
  for (const GpuSupport& one : support) {
    if (!one.runs()) continue;
    if (groups.empty() || groups.back().first->sm / 10 != one.sm / 10 ||
        !needs_same_driver(*groups.back().first, one))
      groups.emplace_back(&one, Strings());
    add_once(groups.back().second, std::to_string(one.sm % 10));
  }
  std::vector<std::vector<NodeTerm>> alternatives;
  // GPU Feature Discovery has had two names for the driver's label.
  for (const char* driver :
       {"nvidia.com/cuda.driver-version.major", "nvidia.com/cuda.driver.major"}) {
    for (const auto& [one, minors] : groups) {
      std::vector<NodeTerm>& terms = alternatives.emplace_back();
      terms.push_back({"nvidia.com/gpu.compute.major", "In", {std::to_string(one->sm / 10)}});
      terms.push_back({"nvidia.com/gpu.compute.minor", "In", minors});
      terms.push_back(
          {driver, "Gt", {std::to_string(one->oldest_driver.value_or(Version()).major() - 1)}});
      if (!one->bad_branches.empty()) terms.push_back({driver, "NotIn", {}});
      for (const int branch : one->bad_branches)
        terms.back().values.push_back(std::to_string(branch));
      if (cpu)
        terms.push_back({"kubernetes.io/arch", "In", {cpu == Cpu::x86_64 ? "amd64" : "arm64"}});
    }
  }
  return alternatives;
}

}  // namespace imgcheck
