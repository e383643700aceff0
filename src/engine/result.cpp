#include "engine/result.hpp"

#include <array>
#include <functional>

namespace imgcheck {
namespace {

Verdict verdict_of(const Finding& finding) {
  if (!finding.is_problem()) return Verdict::pass;
  if (finding.severity == Severity::warning) return Verdict::warn;
  if (finding.blame == Blame::input) return Verdict::unknown;
  return finding.blame == Blame::host ? Verdict::host_fault : Verdict::fail;
}

}  // namespace

const char* name_of(Verdict verdict) {
  constexpr std::array kNames = {"pass", "warn", "host-fault", "unknown", "fail"};
  return kNames.at(static_cast<std::size_t>(verdict));
}

Verdict verdict_of(const Findings& findings) {
  Verdict worst = Verdict::pass;
  for (const Finding& finding : findings) worst = std::max(worst, verdict_of(finding));
  return worst;
}

void sort_findings(Findings& findings) {
  std::stable_sort(findings.begin(), findings.end(), [](const Finding& a, const Finding& b) {
    return std::pair(a.waiver.empty(), a.severity) > std::pair(b.waiver.empty(), b.severity);
  });
}

bool needs_jit(const std::vector<FileResult>& files) {
  return std::any_of(files.begin(), files.end(), [](const FileResult& file) {
    return file.is_essential && file.library.empty() && file.coverage == Coverage::jit;
  });
}

const char* name_of(WaiverUse::Status status) {
  constexpr std::array kNames = {"used", "unused", "expired"};
  return kNames.at(static_cast<std::size_t>(status));
}

Verdict Result::verdict() const {
  Verdict worst = Verdict::pass;
  for (const TargetResult& target : targets) worst = std::max(worst, target.verdict());
  return worst;
}

}  // namespace imgcheck
