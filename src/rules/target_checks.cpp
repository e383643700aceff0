// The target itself, and its processor.
#include "matrix/build.hpp"
#include "rules/rules.hpp"
#include "util/format.hpp"

namespace imgcheck {

constexpr Rule kGpuUnsupportedByDriver{"gpu-unsupported-by-driver",
                                       "The driver does not support the GPU.",
                                       "The driver is older than the GPU, or no longer supports "
                                       "its generation. No image can run on this machine.",
                                       "Install the driver that the finding names."};

constexpr Rule kUnknownTarget{
    "unknown-target",
    "The GPU, driver or framework release is newer than the compatibility matrix.",
    "The general rules still apply. Being unknown never fails a check.",
    "Describe it in a --matrix FILE."};

constexpr Rule kWrongCpu{"wrong-cpu", "The code is built for another CPU architecture.",
                         "The image or a package is for x86-64 and the target is Arm (such as "
                         "GH200 or GB200), or the reverse.",
                         "Use the build for the target's CPU, or publish a multi-platform image."};

namespace {

void check_driver_knows_gpu(const Architecture& architecture, const Target& target,
                            Findings& findings) {
  const int branch = target.driver.major();
  Finding finding{
      .rule = &kGpuUnsupportedByDriver,
      .found = {{"gpu", architecture.family}, per_target("driver", target.driver.str())}};
  const std::string gpu =
      text("{} GPUs (compute capability {})", architecture.family, capability_name(target.sm));
  if (architecture.last_driver && branch > architecture.last_driver->major()) {
    finding.title = text("driver {} no longer supports {}", target.driver.str(), gpu);
    finding.help =
        text("use driver branch {}, the last that does", architecture.last_driver->str());
    finding.required = {{"last_driver", architecture.last_driver->str()}};
    if (!architecture.verified("last_driver")) finding.doubt_unverified(architecture.family);
  } else if (architecture.first_driver && branch < architecture.first_driver->major()) {
    finding.title = text("driver {} is older than {}", target.driver.str(), gpu);
    finding.help = text("upgrade the driver to {} or later", architecture.first_driver->str());
    finding.required = {{"first_driver", architecture.first_driver->str()}};
    finding.remedies = {Remedy::newer_driver(architecture.first_driver->str())};
    if (!architecture.verified("first_driver")) finding.doubt_unverified(architecture.family);
  } else {
    return;
  }
  finding.symptom = "no CUDA-capable device is detected (100)";
  findings.push_back(std::move(finding));
}

void note_unknown(Value unknown, std::string title, Findings& findings) {
  Finding finding{
      .rule = &kUnknownTarget, .certainty = Certainty::harmless, .found = {std::move(unknown)}};
  finding.title = std::move(title);
  finding.help = "describe it in a --matrix FILE, or upgrade imgcheck";
  findings.push_back(std::move(finding));
}

void check_target(const Context& context, Findings& findings) {
  const Target& target = context.target;
  const Architecture* architecture = context.matrix.architecture(target.sm);
  if (architecture == nullptr) {
    note_unknown({"compute_capability", capability_name(target.sm)},
                 text("compute capability {} is not in the matrix; the general rules were applied",
                      capability_name(target.sm)),
                 findings);
  } else if (!target.is_this_host) {  // On this host, the driver has just listed the GPU.
    check_driver_knows_gpu(*architecture, target, findings);
  }
  if (is_newer_than_matrix(target.effective_driver(), context.matrix)) {
    note_unknown(
        {"driver", target.effective_driver().str()},
        text("driver {} is newer than the matrix; assuming that it supports any PTX version",
             target.effective_driver().str()),
        findings);
  }
  if (architecture != nullptr && architecture->tegra && target.driver_assumed) {
    note_unknown({"jetpack", "unknown"},
                 "on Jetson, the JetPack release fixes the CUDA version, and that was not checked",
                 findings);
  }
}

void check_releases(const SourceContext& source, Findings& findings) {
  for (const Component& component : source.catalog.components) {
    const auto version = Version::parse_prefix(component.version);
    if (component.profile == nullptr || component.gpu_files.empty() || !version) continue;
    std::optional<Version> newest;
    for (const Build& build : source.matrix.builds()) {
      if (!build.release.empty() && has(build.packages, normal_package_name(component.name)))
        newest = std::max(newest, std::optional(build.version.first(2)));
    }
    if (!newest || version->first(2) <= *newest) continue;
    note_unknown(
        {"release", component.version},
        text("{} is newer than the matrix, which ends at {}; the general rules were applied",
             title_of(component), newest->str()),
        findings);
    findings.back().package = component.name;
  }
}

void check_cpu(const Context& context, Findings& findings) {
  const auto report = [&](Finding finding, Cpu built_for) {
    finding.title += text(" is built for {}, but the target's CPU is {}", name_of(built_for),
                          name_of(context.cpu));
    finding.symptom = "exec format error, or cannot open shared object file";
    finding.cause = "processor";
    finding.required = {{"cpu", name_of(context.cpu)}};
    finding.found = {{"cpu", name_of(built_for)}};
    finding.help =
        text("use the {} build (Docker's {})", name_of(context.cpu), platform_of(context.cpu));
    findings.push_back(std::move(finding));
  };
  const auto& source_cpu = context.inventory.cpu;
  const bool whole_source = source_cpu && *source_cpu != context.cpu;
  bool reported = false;
  for (const Unit& unit : context.units) {
    if (!unit.wrong_cpu || !unit.in_use() || (!unit.is_main && whole_source)) continue;
    Finding finding = finding_about(unit, kWrongCpu, unit.title());
    reported = reported || finding.severity() == Severity::error;
    report(std::move(finding), unit.file->binary->cpu.value_or(context.cpu));
  }
  const bool others_fit =
      !context.active_units().empty() && context.inventory.root_kind != RootKind::root;
  if (whole_source && !reported && !others_fit)
    report({.rule = &kWrongCpu, .title = context.inventory.name, .subject = context.inventory.name},
           *source_cpu);
}

}  // namespace

RuleFamily target_checks_rules() {
  return {.for_source = {check_releases},
          .for_target = {check_target, check_cpu},
          .rules = {&kGpuUnsupportedByDriver, &kUnknownTarget, &kWrongCpu}};
}

}  // namespace imgcheck
