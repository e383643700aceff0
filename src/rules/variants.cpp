// A package may ship one library several times, for several CUDA releases or GPUs, and load one of
// them. The others are not judged, and this note says so.

#include "rules/rules.hpp"
#include "rules/support/advice.hpp"
#include "util/format.hpp"

namespace imgcheck {

constexpr Rule kVariantPassedOver{
    "variant-passed-over", "A file was skipped because another variant of it would be loaded.",
    "A package's files are variants if their paths differ only by CUDA version or GPU, or if they "
    "have the same name and kernels. imgcheck checks the best match for the target. This is always "
    "a note.",
    "None needed. If your job loads that exact file, pass it as a SOURCE."};

namespace {

void check_variants(const Context& context, Findings& findings) {
  for (const Unit& unit : context.units) {
    if (unit.in_use()) continue;
    const std::string& picked = unit.picked_instead->file->display_path;
    Finding finding = finding_about(
        unit, kVariantPassedOver,
        unit.title() + " is skipped: another variant of it would be loaded", Certainty::harmless);
    finding.details = {text("it has {}, and its coverage is {}", describe_code(unit.fit.general),
                            name_of(unit.fit.coverage)),
                       "the variant that was checked is " + picked};
    finding.found = {per_target("coverage", name_of(unit.fit.coverage)),
                     per_target("picked", picked)};
    findings.push_back(std::move(finding));
  }
}

}  // namespace

RuleFamily variants_rules() {
  return {.for_target = {check_variants}, .rules = {&kVariantPassedOver}};
}

}  // namespace imgcheck
