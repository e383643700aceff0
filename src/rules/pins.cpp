// GPU packages that were built for each other, and are installed in versions that do not go
// together.
#include "rules/rules.hpp"
#include "util/format.hpp"
#include "util/phrases.hpp"

namespace imgcheck {

constexpr Rule kPinUnmet{
    "pin-unmet", "A GPU package was built for a different version of the installed framework.",
    "It pins a version that differs from the installed one by more than the patch number, or it "
    "must match its framework exactly, as JAX's CUDA plugin must. Operators are then often "
    "missing, even if every symbol resolves.",
    "Install matching versions."};

namespace {

/// Gives the version that `user` must have of `other`, if the installed one is not near enough.
std::optional<std::string> unmet_pin(const Component& user, const Component& other) {
  if (user.profile == other.profile) {
    const bool differs = user.version != other.version && !user.gpu_files.empty() &&
                         normal_package_name(other.name) == other.profile->version_leader;
    return differs ? std::optional(user.version) : std::nullopt;
  }
  const auto installed = PythonVersion::parse(other.version);
  for (const PackageRequirement& requirement : user.package->parsed_requirements()) {
    if (requirement.name != normal_package_name(other.name) || !installed ||
        requirement.specifiers.size() != 1 || requirement.applies(linux_markers()) != true)
      continue;
    const auto& [relation, version] = requirement.specifiers.front();
    const auto pinned = relation == "==" ? PythonVersion::parse(version) : std::nullopt;
    if (pinned && pinned->release.first(2) != installed->release.first(2)) return version;
  }
  return std::nullopt;
}

bool is_python_package(const Component& component) {
  return component.package != nullptr && component.package->kind == PackageKind::python;
}

void check_pins(const Context& context, Findings& findings) {
  for (const Component& user : context.catalog.components) {
    // A symbol that is missing shows the same cause, and proves it.
    const auto has_proof = [&](const Finding& one) {
      return one.is(kMissingSymbol) && one.package == user.name && one.is_problem();
    };
    if (!is_python_package(user) || std::ranges::any_of(findings, has_proof)) continue;
    for (const Component& other : context.catalog.components) {
      if (!is_python_package(other) || other.profile == nullptr ||
          other.package->home != user.package->home)
        continue;
      const auto pinned = unmet_pin(user, other);
      if (!pinned) continue;
      Finding finding =
          finding_about(user, kPinUnmet,
                        text("{} is built for {} {}, but {} is installed", title_of(user),
                             other.name, *pinned, other.version),
                        user.profile == other.profile ? Certainty::sure : Certainty::in_doubt);
      finding.required = {{other.name, *pinned}};
      finding.found = {{other.name, other.version}};
      finding.remedies = {{Remedy::Kind::matching_builds}};
      finding.symptom = "an error about a missing operator or handler, or a crash";
      finding.help = text("install {}, or the release of {} built for {}",
                          shell_word(other.name + "==" + *pinned), user.name, title_of(other));
      findings.push_back(std::move(finding));
    }
  }
}

}  // namespace

RuleFamily pins_rules() {
  return {.for_target = {check_pins}, .rules = {&kPinUnmet}, .rests_on_gpu = false};
}

}  // namespace imgcheck
