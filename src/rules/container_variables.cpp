// The variables that NVIDIA's container hook acts on.
#include "analysis/runtimes.hpp"
#include "machine/require_expression.hpp"
#include "rules/rules.hpp"
#include "util/format.hpp"
#include "util/phrases.hpp"

namespace imgcheck {

constexpr Rule kRequireUnsatisfied{
    "require-unsatisfied", "The host does not satisfy the image's NVIDIA_REQUIRE_* variables.",
    "NVIDIA's old hook and Enroot then refuse to start the container; other runtimes ignore the "
    "variables. The hook also treats CUDA_VERSION as a requirement.",
    "Upgrade the driver, change the variable, or set NVIDIA_DISABLE_REQUIRE=1."};

constexpr Rule kUnknownCapability{
    "unknown-capability", "NVIDIA_DRIVER_CAPABILITIES has an invalid value.",
    "NVIDIA's old hook and Enroot refuse to start a container with an unknown capability. The hook "
    "does not accept spaces as separators.",
    "Use the names that the finding lists, separated by commas."};

namespace {

constexpr const char* kCapabilities = "NVIDIA_DRIVER_CAPABILITIES";

bool are_requirements_disabled(const Runtime& runtime, const Environment& environment) {
  const std::string setting = environment.get("NVIDIA_DISABLE_REQUIRE");
  return runtime.any_value_disables ? !setting.empty()
                                    : has(Strings{"1", "t", "T", "true", "TRUE", "True"}, setting);
}

/// As Go's semver package reads it: "12", "12.4", "12.4.1" or "12.4.1-rc1".
bool is_semantic_version(std::string_view version) {
  const std::string_view core = version.substr(0, version.find_first_of("-+"));
  const auto numbers = split(core, ".");
  return (core == version ? numbers.size() <= 3 : numbers.size() == 3) &&
         std::ranges::all_of(numbers, [](std::string_view number) {
           return parse_unsigned(number) && (number == "0" || !number.starts_with('0'));
         });
}

void check_requirement(const std::string& name, const std::string& expression,
                       const Context& context, Findings& findings) {
  const Target& target = context.target;
  const DriverBranch* branch = context.matrix.branch_of(target.driver);
  if (branch == nullptr || is_newer_than_matrix(target.driver, context.matrix)) return;
  RequireResult best = RequireResult::invalid;
  for (const std::string& brand : kind_of(target, context.matrix).brands) {
    best = std::min(best, evaluate_require_expression(
                              expression, {branch->cuda, target.driver,
                                           Version(target.sm / 10, target.sm % 10), brand}));
  }
  if (best == RequireResult::met) return;
  const auto alternatives = words(expression, " ");
  const std::string first(alternatives.front());
  Finding finding{&kRequireUnsatisfied};
  finding.title =
      text("the container would not start: {} {}", name,
           best == RequireResult::invalid ? "is not a valid expression" : "requires " + first);
  finding.details = {
      best == RequireResult::invalid
          ? expression.substr(0, 200)
          : text("driver {} runs up to CUDA {}{}{}", target.driver.str(), branch->cuda.str(),
                 contains(expression, "arch") ? ", the GPU has arch " + capability_name(target.sm)
                                              : "",
                 alternatives.size() > 1 ? ", and none of the alternatives fits" : "")};
  finding.required = {{name, expression}};
  finding.found = {per_target("cuda", branch->cuda.str()),
                   per_target("driver", target.driver.str()),
                   per_target("arch", capability_name(target.sm))};
  finding.symptom =
      "requirement error: " +
      (best == RequireResult::invalid ? "invalid expression" : "unsatisfied condition: " + first);
  const auto cuda =
      first.starts_with("cuda>=") ? Version::parse_prefix(first.substr(6)) : std::nullopt;
  const DriverBranch* enough = cuda ? context.matrix.first_branch_with_cuda(*cuda) : nullptr;
  finding.help = text("{}change the variable or set NVIDIA_DISABLE_REQUIRE=1",
                      enough != nullptr && enough->branch > branch->branch
                          ? text("upgrade the driver to {} or later, or ", enough->branch)
                          : "");
  findings.push_back(std::move(finding));
}

void check_cuda_version(const Context& context, Findings& findings) {
  const std::string setting = context.inventory.environment.get("CUDA_VERSION");
  if (const auto cuda = Version::parse_prefix(setting); cuda && is_semantic_version(setting)) {
    check_requirement("CUDA_VERSION", "cuda>=" + Version(cuda->major(), cuda->minor()).str(),
                      context, findings);
    return;
  }
  findings.push_back(
      {.rule = &kRequireUnsatisfied,
       .title = text("the container would not start: CUDA_VERSION={} is not a version",
                     setting.substr(0, 200)),
       .details = {"without NVIDIA_REQUIRE_CUDA, the hook reads it as the CUDA version that the "
                   "image requires"},
       .symptom = "invalid CUDA version",
       .help = "give the variable another name, or a value such as 12.8.1",
       .found = {{"CUDA_VERSION", setting}}});
}

void check_requirements(const Context& context, Findings& findings) {
  const Runtime& runtime = context.target.runtime;
  const Environment& environment = context.inventory.environment;
  if (!runtime.enforces_requirements || are_requirements_disabled(runtime, environment)) return;
  if (is_legacy_image(runtime, environment)) check_cuda_version(context, findings);
  for (const auto& [name, expression] : environment) {
    if (name.starts_with("NVIDIA_REQUIRE_") && !name.starts_with("NVIDIA_REQUIRE_JETPACK"))
      check_requirement(name, expression, context, findings);
  }
}

void warn_unreachable(const Value& variable, std::string title, const std::string& needed,
                      Findings& findings) {
  findings.push_back({.rule = &kDriverNotReachable,
                      .title = std::move(title),
                      .symptom = "libcuda.so.1: cannot open shared object file",

                      .required = {{variable.name, needed}},
                      .found = {variable},
                      .remedies = {Remedy::set(variable.name, needed)}});
  findings.back().doubt("flags passed when the container starts can override it");
}

Finding refusal_of(const std::string& capability, const std::string& setting,
                   const Runtime& runtime) {
  Strings spelled;
  for (const std::string_view word : words(setting, ", ;\"'")) {
    if (const auto known = closest(lower(word), runtime.capabilities)) add_once(spelled, *known);
  }
  add_once(spelled, "compute");
  return {
      .rule = &kUnknownCapability,
      .title = text("the container would not start: '{}' in {} is not a valid capability",
                    capability.substr(0, 200), kCapabilities),
      .details = {text("{} accepts {}, or all", runtime.title, join(runtime.capabilities, ", "))},
      .symptom = "unsupported capabilities found",

      .found = {{kCapabilities, setting}},
      .remedies = {Remedy::set(kCapabilities, join(spelled, ","))}};
}

void check_capabilities(const Context& context, Findings& findings) {
  const Runtime& runtime = context.target.runtime;
  const Strings asked = driver_capabilities(runtime, context.inventory.environment);
  if (!runtime.reads_variables || has(asked, "all")) return;
  const std::string setting = context.inventory.environment.get(kCapabilities);
  for (const std::string& capability : asked) {
    if (runtime.capabilities.empty() || has(runtime.capabilities, capability)) continue;
    findings.push_back(refusal_of(capability, setting, runtime));
    return;
  }
  if (has(asked, "compute")) return;
  warn_unreachable(
      {kCapabilities, setting},
      setting.empty()
          ? text("{} is not set, so {} does not mount libcuda", kCapabilities, runtime.title)
          : text("{}={} lacks compute, so libcuda is not mounted", kCapabilities, setting),
      "compute," + join(asked, ","), findings);
}

void check_visible_devices(const Context& context, Findings& findings) {
  const Runtime& runtime = context.target.runtime;
  // Inside a running container, the toolkit itself sets it to void.
  if (!runtime.reads_variables || context.inventory.is_live) return;
  const std::string* devices = context.inventory.environment.find("NVIDIA_VISIBLE_DEVICES");
  if (devices == nullptr ? !runtime.needs_visible_devices : !devices->empty() && *devices != "void")
    return;
  warn_unreachable(
      {"NVIDIA_VISIBLE_DEVICES", devices != nullptr ? *devices : ""},
      devices != nullptr
          ? text("NVIDIA_VISIBLE_DEVICES='{}' gives the container no GPU and no driver", *devices)
          : text(
                "NVIDIA_VISIBLE_DEVICES is not set, so {} gives the container no GPU and no driver",
                runtime.title),
      "all", findings);
}

}  // namespace

RuleFamily container_variables_rules() {
  return {.for_target = {check_requirements, check_capabilities, check_visible_devices},
          .rules = {&kRequireUnsatisfied, &kUnknownCapability}};
}

}  // namespace imgcheck
