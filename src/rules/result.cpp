#include "rules/result.hpp"

#include <array>

namespace imgcheck {
namespace {

Verdict verdict_of(const Finding& finding) {
  if (finding.severity == Severity::note) return Verdict::pass;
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

Verdict Result::verdict() const {
  Verdict worst = Verdict::pass;
  for (const TargetResult& target : targets) worst = std::max(worst, target.verdict());
  return worst;
}

}  // namespace imgcheck
