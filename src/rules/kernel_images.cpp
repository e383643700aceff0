// Code that the driver cannot load on the target's GPU.
#include "rules/rules.hpp"
#include "rules/support/advice.hpp"
#include "util/format.hpp"
#include "util/phrases.hpp"

namespace imgcheck {

constexpr Rule kNoKernelImage{"no-kernel-image", "A package has no code for the GPU.",
                              "It has no SASS for the GPU's generation at or below its compute "
                              "capability, and no PTX that the driver can compile. It is an error "
                              "for a package's main library, and a warning for its others.",
                              "Install a build for the GPU's architecture, or rebuild for it."};

constexpr Rule kPartialCoverage{
    "partial-coverage", "Only some of a library's kernels can load on the GPU.",
    "The job fails if it calls a kernel that cannot load; the finding names some. Kernels meant "
    "only for newer GPUs are a note.",
    "If you need those kernels, use a build for the GPU's architecture."};

constexpr Rule kPtxTooNew{"ptx-too-new",
                          "The GPU needs PTX JIT, but the driver is too old for the PTX.",
                          "Minor version compatibility does not cover PTX: a driver compiles PTX "
                          "only from its own CUDA release or older.",
                          "Upgrade the driver, or rebuild with SASS for the GPU."};

constexpr Rule kInvalidPtx{
    "invalid-ptx", "The GPU needs PTX JIT, but the PTX was written for another GPU.",
    "The driver selects PTX by the fatbin's header. If the .target in the PTX itself, such as "
    "sm_90a, does not match the GPU, no driver can compile it.",
    "Install a build with SASS for the GPU or with portable PTX, or rebuild."};

constexpr Rule kJitDisabled{"jit-disabled", "The GPU needs PTX JIT, but it is disabled.",
                            "CUDA_DISABLE_PTX_JIT=1 is set, and there is no SASS for the GPU.",
                            "Unset the variable, or rebuild with SASS for the GPU."};

constexpr Rule kTegraUnsupported{"tegra-unsupported",
                                 "A Jetson GPU would run code built for a discrete GPU.",
                                 "NVIDIA does not support that, though it has been seen to work.",
                                 "Install a build for Jetson."};

namespace {

using fatbin::Outcome;

constexpr const char* kNoKernelImageError =
    "no kernel image is available for execution on the device (209)";

constexpr const char* kInvalidPtxError =
    "CUDA_ERROR_INVALID_PTX, or: a PTX JIT compilation failed (218)";

GroupFits with_outcome(const GroupFits& fits, Outcome outcome) {
  GroupFits result;
  std::copy_if(fits.begin(), fits.end(), std::back_inserter(result),
               [&](const GroupFit& fit) { return fit.choice.outcome == outcome; });
  return result;
}

/// "14 of 81 fatbins"
std::string share_of(const GroupFits& fits, const Unit& unit) {
  std::size_t total = 0;
  for (const FatbinGroup& group : unit.file->binary->groups) {
    if (group.placement != Placement::relocatable) total += group.fatbins;
  }
  const std::size_t part = count_fatbins(fits);
  return part >= total ? counted(part, "fatbin")
                       : text("{} of {}", with_commas(part), counted(total, "fatbin"));
}

void add_kernels(const GroupFits& fits, Finding& finding) {
  for (std::string& line : describe_kernels(fits)) finding.details.push_back(std::move(line));
}

/// Measured on an H100 with TensorFlow 2.3's NCCL fatbin: when the output of a device link does not
/// fit, the runtime hands the driver its inputs, and here those were stripped from the file. The
/// CUDA 10 runtime then fails every call. The CUDA 13 runtime fails only that fatbin's kernels.
bool stops_the_runtime(const GroupFits& blocked, const Unit& unit, const Matrix& matrix) {
  const CudaRelease* release = unit.cuda ? matrix.cuda_release(unit.cuda->version) : nullptr;
  const auto& groups = unit.file->binary->groups;
  return release != nullptr && release->stops_at_unfit_link && unit.file->binary->loadable() &&
         std::any_of(
             blocked.begin(), blocked.end(),
             [](const GroupFit& fit) { return fit.group->placement == Placement::linked; }) &&
         std::none_of(groups.begin(), groups.end(), [](const FatbinGroup& group) {
           return group.placement == Placement::relocatable;
         });
}

/// Starts a finding about the `blocked` groups of a unit. It is an error if too little else loads.
Finding about_blocked(const Rule& rule, const GroupFits& blocked, const Unit& unit,
                      const Context& context, std::string title) {
  const bool is_error = unit.fit.coverage == Coverage::none || &rule == &kNoKernelImage;
  Finding finding =
      finding_about(unit, rule, std::move(title),
                    &rule == &kPartialCoverage ? Certainty::in_doubt : Certainty::sure);
  if (!is_error) finding.doubt("the file's other kernels load");
  set_code_values(unit, context, finding);
  finding.found.push_back({"coverage", name_of(unit.fit.coverage)});
  finding.found.push_back(per_target("cannot_load", describe_code(blocked)));
  return finding;
}

void describe_missing_code(const GroupFits& blocked, const Unit& unit, const Context& context,
                           Finding& finding) {
  const std::string needs = text("needs sm_{}", context.target.sm);
  finding.help = help_for_missing_code(unit, context);
  finding.remedies = {{Remedy::Kind::code_for_gpu}};
  if (unit.fit.native.empty() && unit.fit.compiled.empty()) {
    finding.details = {text("has {}; {}", describe_code(blocked), needs)};
    return;
  }
  finding.details = {
      text("{} cannot load: {}; {}", share_of(blocked, unit), describe_code(blocked), needs)};
  add_kernels(blocked, finding);
  const auto is_older = [&](const GroupFit& fit) {
    return fit.group->is_for_one_generation() &&
           fit.group->codes.front().arch.sm < context.target.sm;
  };
  const auto is_sampled = [](const GroupFit& fit) { return !fit.group->kernel_set; };
  if (std::any_of(blocked.begin(), blocked.end(), is_older) &&
      (std::any_of(blocked.begin(), blocked.end(), is_sampled) ||
       std::any_of(unit.fit.native.begin(), unit.fit.native.end(), is_sampled)))
    finding.details.emplace_back(
        "not all of the file's kernels were read, so another fatbin may still provide these");
}

Finding no_code(const GroupFits& blocked, const Unit& unit, const Context& context) {
  if (stops_the_runtime(blocked, unit, context.matrix)) {
    const std::string cuda = unit.cuda.value_or(VersionEvidence()).version.str();
    Finding finding = about_blocked(kNoKernelImage, blocked, unit, context,
                                    unit.title() + " cannot start CUDA on this GPU");
    describe_missing_code(blocked, unit, context, finding);
    finding.details.push_back(
        text("the CUDA {} runtime fails at its first call when device-linked code does not match "
             "the GPU",
             cuda));
    finding.found.push_back({"cuda_runtime", cuda});
    finding.symptom = "device kernel image is invalid (200)";
    return finding;
  }
  const bool is_whole = unit.fit.coverage == Coverage::none;
  const bool some_loads = !unit.fit.native.empty() || !unit.fit.compiled.empty();
  const char* lack =
      some_loads ? " has no code for this GPU in most of its kernels" : " has no code for this GPU";
  Finding finding = about_blocked(
      is_whole ? kNoKernelImage : kPartialCoverage, blocked, unit, context,
      unit.title() + (is_whole ? lack : " has code for this GPU in only some of its kernels"));
  describe_missing_code(blocked, unit, context, finding);
  finding.symptom = blocked.front().choice.is_bare_ptx ? kInvalidPtxError : kNoKernelImageError;
  if (!is_whole) finding.symptom += ", if one of those kernels is called";
  if (context.device.jit == fatbin::JitMode::forced) {
    finding.details.emplace_back("CUDA_FORCE_PTX_JIT=1 makes the driver ignore all SASS");
    finding.help = "unset CUDA_FORCE_PTX_JIT";
    finding.remedies = {Remedy::unset("CUDA_FORCE_PTX_JIT")};
  }
  return finding;
}

Finding too_new(const GroupFits& blocked, const Unit& unit, const Context& context) {
  fatbin::Release isa;
  for (const GroupFit& fit : blocked) isa = std::max(isa, fit.code().isa);
  const Version& driver = context.target.effective_driver();
  const DriverBranch* branch = context.matrix.branch_of(driver);

  Finding finding =
      about_blocked(kPtxTooNew, blocked, unit, context,
                    text("{} needs PTX JIT on this GPU, but driver {} is too old for its PTX",
                         unit.title(), driver.str()));
  if (branch != nullptr && !branch->verified("ptx_isa"))
    finding.doubt_unverified(text("driver {}", branch->branch));
  finding.required.push_back({"ptx_isa", isa.str()});
  finding.found.push_back(per_target("ptx_isa", context.device.newest_isa.value_or(isa).str()));
  finding.details = {text("{} with {}; the PTX is ISA {} and the driver reads up to {}",
                          share_of(blocked, unit), describe_code(blocked), isa.str(),
                          context.device.newest_isa.value_or(isa).str())};
  add_kernels(blocked, finding);
  finding.symptom = "the provided PTX was compiled with an unsupported toolchain (222)";
  const DriverBranch* reader = context.matrix.first_branch_with_isa({isa.major, isa.minor});
  if (reader != nullptr) finding.remedies = {Remedy::newer_driver(std::to_string(reader->branch))};
  finding.help = text("upgrade the driver to {}, or {}",
                      reader != nullptr ? text("{} or later", reader->branch) : "the newest",
                      unit.vendor != nullptr
                          ? text("install a release of it that has sm_{}", context.target.sm)
                          : "rebuild with " + rebuild_setting(unit, context));
  return finding;
}

Finding invalid_text(const GroupFits& blocked, const Unit& unit, const Context& context) {
  const fatbin::CodeTarget& code = blocked.front().code();
  const std::string written_for = "sm_" + code.text_arch.value_or(code.arch).str();
  Finding finding =
      about_blocked(kInvalidPtx, blocked, unit, context,
                    text("{} needs PTX JIT on this GPU, but its PTX is written for {}",
                         unit.title(), written_for));
  finding.found.push_back({"ptx_target", written_for});
  finding.details = {text("{} with {}; the header says {} and the text says .target {}",
                          share_of(blocked, unit), describe_code(blocked), code.name(),
                          written_for)};
  add_kernels(blocked, finding);
  finding.symptom = kInvalidPtxError;
  finding.help = help_for_missing_code(unit, context);
  finding.remedies = {{Remedy::Kind::code_for_gpu}};
  return finding;
}

Finding disabled(const GroupFits& blocked, const Unit& unit, const Context& context) {
  Finding finding = about_blocked(
      kJitDisabled, blocked, unit, context,
      unit.title() + " needs PTX JIT on this GPU, but CUDA_DISABLE_PTX_JIT=1 disables it");
  finding.details = {text("{} with {}", share_of(blocked, unit), describe_code(blocked))};
  finding.symptom = "PTX JIT compilation was disabled (223)";

  finding.remedies = {Remedy::unset("CUDA_DISABLE_PTX_JIT")};
  return finding;
}

void check_blocked(const Unit& unit, const Context& context, Findings& findings) {
  const Fit& fit = unit.fit;

  const GroupFits newer = with_outcome(fit.blocked, Outcome::ptx_too_new);
  const GroupFits forbidden = with_outcome(fit.blocked, Outcome::jit_disabled);
  GroupFits missing = with_outcome(fit.blocked, Outcome::nothing);
  const GroupFits invalid = with_outcome(fit.blocked, Outcome::invalid_ptx);
  if (!invalid.empty()) findings.push_back(invalid_text(invalid, unit, context));
  if (!newer.empty()) findings.push_back(too_new(newer, unit, context));
  if (!forbidden.empty()) findings.push_back(disabled(forbidden, unit, context));
  // When the general code is blocked by its PTX, that is the cause: specialised fatbins with no PTX
  // are not reported beside it.
  if (fit.coverage == Coverage::none && missing.size() < fit.blocked.size()) {
    std::erase_if(missing, [&](const GroupFit& one) { return !has(fit.general, one.group); });
  }
  if (!missing.empty() && unit.component != nullptr)
    findings.push_back(no_code(missing, unit, context));
}

void check_unusual_code(const Unit& unit, const Context& context, Findings& findings) {
  const Fit& fit = unit.fit;
  if (!fit.not_understood.empty()) {
    Finding finding =
        finding_about(unit, kUnreadableFile,
                      text("{} has device code in an unknown format: {}", unit.file->display_path,
                           fit.not_understood.front().code().name()));
    // What is not understood makes the verdict unknown, even in a side library.
    if (unit.mark.is_reached()) finding.mark = {};
    finding.found = {{"code", fit.not_understood.front().code().name()}};
    finding.help = "upgrade imgcheck, or run it on the target GPU";
    finding.blame = Blame::input;
    findings.push_back(std::move(finding));
  }
  if (unit.component == nullptr) return;
  if (const GroupFits borrowed = with_outcome(fit.native, Outcome::unofficial_cubin);
      !borrowed.empty()) {
    Finding finding =
        finding_about(unit, kTegraUnsupported,
                      unit.title() + " has no code built for this Jetson GPU", Certainty::in_doubt);
    finding.details = {
        text("the driver would load {}, which NVIDIA does not support on Tegra, though it has been "
             "seen to work",
             borrowed.front().code().name())};
    set_code_values(unit, context, finding);
    finding.help = "install a build for Jetson, or rebuild with " + rebuild_setting(unit, context);
    findings.push_back(std::move(finding));
  }
  GroupFits for_newer_gpus;
  for (const ExcusedGroup& excused : fit.excused) {
    if (excused.excuse == Excuse::for_newer_gpus) for_newer_gpus.push_back({excused.group});
  }
  if (!for_newer_gpus.empty()) {
    Finding finding =
        finding_about(unit, kPartialCoverage,
                      unit.title() + " has some kernels only for newer GPUs", Certainty::harmless);
    finding.details = {
        text("{} with {}", share_of(for_newer_gpus, unit), describe_code(for_newer_gpus))};
    add_kernels(for_newer_gpus, finding);
    set_code_values(unit, context, finding);
    finding.found.push_back(per_target("for_newer_gpus", describe_code(for_newer_gpus)));
    finding.help = "nothing, unless you need those kernels";
    findings.push_back(std::move(finding));
  }
}

void check_kernel_images(const Context& context, Findings& findings) {
  for (const Unit* unit : context.active_units()) {
    check_blocked(*unit, context, findings);
    check_unusual_code(*unit, context, findings);
  }
}

}  // namespace

RuleFamily kernel_images_rules() {
  return {.for_target = {check_kernel_images},
          .rules = {&kNoKernelImage, &kPartialCoverage, &kPtxTooNew, &kInvalidPtx, &kJitDisabled,
                    &kTegraUnsupported}};
}

}  // namespace imgcheck
