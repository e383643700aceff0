// A feature that the job depends on, and that this source does not have on this GPU at all.
#include "rules/rules.hpp"
#include "util/format.hpp"
#include "util/phrases.hpp"

namespace imgcheck {

constexpr Rule kFeatureUnavailable{
    "feature-unavailable",
    "The job needs a feature that is not installed or not available on the GPU.",
    "The feature is listed in --uses, or is the core feature of the only GPU package. Some "
    "features support only certain GPUs or PyTorch releases.",
    "Install the package that provides it, or use a supported GPU. imgcheck explain FEATURE lists "
    "both."};

namespace {

Finding not_installed(const std::string& id, const Context& context) {
  const auto feature = std::ranges::find(context.matrix.features, id, &Feature::id);
  Finding finding{
      .rule = &kFeatureUnavailable,
      .title = text("the job uses {}, but no installed package provides that feature", id),
      .symptom = "ModuleNotFoundError",
      .help = text("install {} for the GPU", feature->packages.front()),
      .required = {{"feature", id}},
      .found = {{"feature", "absent"}},
      .feature = id};
  const Profile* profile = context.matrix.profile_of(feature->packages.front());
  if (profile != nullptr && !profile->cpu_help.empty() && profile->cpu_packages.empty())
    finding.help = profile->cpu_help;
  if (!feature->versions.empty()) finding.help += ", in a release that has it";
  if (context.linkage.needs.empty())
    finding.doubt("an older inventory does not list packages that hold no library");
  return finding;
}

/// The rule no-gpu-code reports a build for the CPU.
bool is_in_cpu_build(const std::string& id, const Context& context) {
  return std::ranges::any_of(context.catalog.components, [&](const Component& component) {
    return component.is_cpu_build &&
           std::ranges::any_of(context.matrix.features_of(component.name, component.version),
                               [&](const Feature* feature) { return feature->id == id; });
  });
}

void check_availability(const Context& context, Findings& findings) {
  for (const std::string& id : context.uses) {
    if (!is_in_cpu_build(id, context) &&
        std::ranges::none_of(context.features(),
                             [&](const FeatureUse& use) { return use.feature->id == id; }))
      findings.push_back(not_installed(id, context));
  }
  for (const FeatureUse& use : context.features()) {
    // That its files have no code for the GPU is the same cause.
    const auto says_so = [&](const Finding& one) {
      return one.severity() == Severity::error && has(one.feature_indexes, use.index);
    };
    if (!use.is_off() || use.mark.reach < Reach::required || std::ranges::any_of(findings, says_so))
      continue;
    Finding finding{
        .rule = &kFeatureUnavailable,
        .package = use.name,
        .version = use.version,
        .title = text("{} is not available here", use.feature->id),
        .details = {use.why_off},
        .help = use.feature->gpus.allows(context.target.sm)
                    ? "install compatible versions"
                    : "run the job on a GPU that supports the feature, or stop using it",
        .required = {{"feature", use.feature->id}},
        .found = {{"feature", "off"}}};
    if (!use.feature->gpus.allows(context.target.sm))
      finding.remedies = {{Remedy::Kind::code_for_gpu}};
    attribute_to(use, context.features(), finding);
    findings.push_back(std::move(finding));
  }
}

}  // namespace

RuleFamily unavailable_features_rules() {
  return {.for_target = {check_availability}, .rules = {&kFeatureUnavailable}};
}

}  // namespace imgcheck
