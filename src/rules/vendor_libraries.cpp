// NVIDIA's libraries, judged by their version where the matrix has it (cuDNN), and otherwise by
// their fatbins. cuDNN is judged even when it is only named.
#include "rules/rules.hpp"
#include "rules/support/advice.hpp"
#include "util/format.hpp"

namespace imgcheck {

constexpr Rule kGpuUnsupportedByLibrary{
    "gpu-unsupported-by-library", "One of NVIDIA's libraries does not support the GPU.",
    "cuDNN is checked by version, even if a framework only refers to it by name: before version 9, "
    "it fails on newer GPU generations even with PTX. Other libraries are checked by their "
    "fatbins.",
    "Install a release that supports the GPU, or a framework build that includes one."};

namespace {

bool is_cudnn(const Unit& unit) {
  return unit.vendor != nullptr && unit.vendor->library->has_builds;
}

bool supports(const CudnnBuild& build, int sm) {
  return sm >= build.min_sm && (build.forward_compatible || sm / 10 <= build.max_sm / 10);
}

/// The builds of cuDNN that `version` may stand for. A version that is newer than the matrix stands
/// for the last.
std::vector<const CudnnBuild*> candidates(const Version& version,
                                          const std::optional<VersionEvidence>& cuda,
                                          const Matrix& matrix) {
  std::vector<const CudnnBuild*> found;
  const CudnnBuild* nearest_older = nullptr;
  for (const CudnnBuild& build : matrix.cudnn_builds) {
    if (build.version.major() != version.major() ||
        (cuda && build.cuda_major != cuda->version.major()))
      continue;
    if (version.size() == 1 || build.version.minor() == version.minor()) found.push_back(&build);
    if (build.version < version) nearest_older = &build;
  }
  if (found.empty() && nearest_older != nullptr) found.push_back(nearest_older);
  return found.empty() && cuda ? candidates(version, std::nullopt, matrix) : found;
}

struct Gap {
  bool gpu_is_older = false;
  bool verified = false;
  std::string range;
  /// The compute capability at which support starts or ends.
  Value limit;
  bool is_reported_to_work = false;
};

std::optional<Gap> find_gap(const std::vector<const CudnnBuild*>& builds, int sm) {
  if (builds.empty() || std::any_of(builds.begin(), builds.end(),
                                    [&](const auto* build) { return supports(*build, sm); })) {
    return std::nullopt;
  }
  Gap gap{sm < builds.front()->min_sm};
  int lowest = builds.front()->min_sm;
  int highest = 0;
  for (const CudnnBuild* build : builds) {
    lowest = std::min(lowest, build->min_sm);
    highest = std::max(highest, build->max_sm);
    gap.is_reported_to_work = gap.is_reported_to_work || build->reported_on.holds(sm);
  }
  for (const CudnnBuild* build : builds) {
    gap.verified =
        gap.verified ||
        (gap.gpu_is_older ? build->min_sm == lowest && build->verified("min_capability")
                          : build->max_sm == highest && build->verified("max_capability"));
  }
  gap.range =
      gap.gpu_is_older
          ? text("needs compute capability {} or later", capability_name(lowest))
          : text("supports compute capability {} to {}.x, and no later generation, even with PTX",
                 capability_name(lowest), highest / 10);
  gap.limit = gap.gpu_is_older ? Value{"min_capability", capability_name(lowest)}
                               : Value{"max_capability", capability_name(highest)};
  return gap;
}

/// Names the cuDNN nearest to the gap that has the GPU: the last one for an old GPU, the first for
/// a new.
std::string help_for_gap(const Gap& gap, const Context& context) {
  const int sm = context.target.sm;
  const CudnnBuild* best = nullptr;
  for (const CudnnBuild& build : context.matrix.cudnn_builds) {
    const bool fits = sm >= build.min_sm && sm / 10 <= build.max_sm / 10;
    const bool is_nearer =
        best == nullptr || (gap.gpu_is_older && std::pair(build.version, build.cuda_major) >
                                                    std::pair(best->version, best->cuda_major));
    if (fits && is_nearer) best = &build;
  }
  if (best == nullptr) return "install the newest cuDNN, and a build of the framework for it";
  if (gap.gpu_is_older)
    return text(
        "install cuDNN {} for CUDA {}, the last that supports this GPU, with a build of the "
        "framework for it",
        best->version.str(), best->cuda_major);

  const Architecture* architecture = context.matrix.architecture(sm);
  const std::string cuda = architecture != nullptr && architecture->first_cuda
                               ? architecture->first_cuda->str()
                               : std::to_string(best->cuda_major);
  return text("install a build for CUDA {} or later and cuDNN {} or later", cuda,
              best->version.str());
}

void complete(Finding& finding, const Gap& gap, const Context& context) {
  finding.required = {per_target("compute_capability", capability_name(context.target.sm))};
  finding.found.push_back(gap.limit);
  finding.symptom = context.matrix.cudnn()->symptom;
  finding.help = help_for_gap(gap, context);
  finding.remedies = {{Remedy::Kind::code_for_gpu}};
  if (gap.is_reported_to_work) finding.doubt("users report that it works on this GPU anyway");
}

/// Judges an installed cuDNN by the matrix. Gives false when the matrix says that it supports the
/// GPU.
bool check_cudnn_version(const Unit& unit, const Context& context, Findings& findings) {
  if (!unit.vendor->version) return false;
  const Version& version = *unit.vendor->version;
  const auto builds = candidates(version, unit.cuda, context.matrix);
  const auto gap = find_gap(builds, context.target.sm);
  if (!gap) {
    const CudnnBuild* build = builds.size() == 1 ? builds.front() : nullptr;
    const auto toolkit_floor = unit.oldest_driver(context.matrix);
    const Version& driver = context.target.effective_driver();
    if (build != nullptr && build->min_driver && driver < *build->min_driver &&
        !(toolkit_floor && driver < *toolkit_floor)) {
      Finding finding = finding_about(unit, kDriverTooOld,
                                      text("{} is documented to need driver {} or later",
                                           unit.title(), build->min_driver->str()));
      if (!build->verified("min_driver"))
        finding.doubt("that minimum is unconfirmed, and it may work on this driver",
                      toolkit_floor ? Certainty::harmless : Certainty::in_doubt);
      finding.required = {{"driver", build->min_driver->str()}};
      finding.remedies = {Remedy::newer_driver(build->min_driver->str())};
      finding.found = {per_target("driver", driver.str())};
      finding.help = text("upgrade the driver to {} or later, or install an older cuDNN",
                          build->min_driver->str());
      findings.push_back(std::move(finding));
    }
    return false;
  }
  // The library's own fatbins confirm what the matrix has not had checked, or overrule it.
  const bool has_code = unit.fit.coverage != Coverage::unknown;

  Finding finding =
      finding_about(unit, kGpuUnsupportedByLibrary, unit.title() + " does not support this GPU");
  if (!gap->verified && !has_code) finding.doubt_unverified(unit.title());
  if (!gap->verified && unit.fit.coverage == Coverage::native)
    finding.excuse("it has code for this GPU, and the matrix's entry for it is unverified");
  finding.found = {{"cudnn", version.str()}};
  const bool another_build_would_do =
      unit.cuda && !find_gap(candidates(version, std::nullopt, context.matrix), context.target.sm);
  finding.details = {text(
      "{} {}",
      another_build_would_do ? text("its build for CUDA {}", unit.cuda->version.major()) : "it",
      gap->range)};
  complete(finding, *gap, context);
  findings.push_back(std::move(finding));
  return true;
}

void check_fatbins(const Unit& unit, const Context& context, Findings& findings) {
  const auto& blocked = unit.fit.blocked;
  const auto has_no_way = [](const GroupFit& fit) {
    return fit.choice.outcome == fatbin::Outcome::nothing;
  };
  if (blocked.empty() || !std::all_of(blocked.begin(), blocked.end(), has_no_way)) return;
  Finding finding =
      finding_about(unit, kGpuUnsupportedByLibrary, unit.title() + " does not support this GPU");
  finding.details = {
      text("has {}; needs sm_{}", describe_code(unit.fit.general), context.target.sm)};
  set_code_values(unit, context, finding);
  finding.symptom =
      "an ARCH_MISMATCH status, or no kernel image is available for execution on the device (209)";
  const Architecture* architecture = context.matrix.architecture(context.target.sm);
  finding.remedies = {{Remedy::Kind::code_for_gpu}};
  if (context.device.jit == fatbin::JitMode::forced) {
    finding.help = "unset CUDA_FORCE_PTX_JIT";
    finding.remedies = {Remedy::unset("CUDA_FORCE_PTX_JIT")};
  } else if (architecture != nullptr && architecture->last_cuda) {
    finding.help =
        text("install an older release, for CUDA {} or earlier", architecture->last_cuda->str());
  } else {
    finding.help = text("install a release that has sm_{}", context.target.sm);
  }
  findings.push_back(std::move(finding));
}

void check_named_cudnn(const Component& component, const Context& context, Findings& findings) {
  if (!component.cudnn) return;
  const VersionEvidence& need = *component.cudnn;
  const Unit* main = nullptr;
  for (const Unit& unit : context.units) {
    if (unit.component == &component && unit.is_main) main = &unit;
    const bool is_there = is_cudnn(unit) && unit.mark.is_reached() && unit.vendor->version &&
                          unit.vendor->version->major() == need.version.major();
    if (is_there && !need.is_linked_in) return;
  }
  if (main == nullptr && !context.units.empty()) return;
  // Any later minor of that cuDNN would serve the package, so only the major is looked up.
  const auto cuda = main != nullptr ? main->cuda : std::nullopt;
  const auto gap =
      find_gap(candidates(need.version.first(1), cuda, context.matrix), context.target.sm);
  if (!gap) return;

  const std::string title = text("{} needs cuDNN {}, which does not support this GPU",
                                 title_of(component), need.version.major());
  Finding finding = main != nullptr ? finding_about(*main, kGpuUnsupportedByLibrary, title)
                                    : finding_about(component, kGpuUnsupportedByLibrary, title);
  if (!gap->verified) finding.doubt_unverified(text("cuDNN {}", need.version.major()));
  if (!need.verified) finding.doubt("it is not certain that a job loads that cuDNN");
  finding.found = {{"cudnn", need.version.first(1).str()}};
  finding.details = {need.evidence, text("cuDNN {} {}", need.version.major(), gap->range)};
  complete(finding, *gap, context);
  findings.push_back(std::move(finding));
}

/// A program with no kernels has only those of the libraries and compilers of its CUDA.
void check_named_cuda(const Component& component, const Context& context, Findings& findings) {
  const Architecture* architecture = context.matrix.architecture(context.target.sm);
  if (architecture == nullptr || !architecture->last_cuda) return;
  const auto cuda = cuda_version_of(component.all_files, nullptr, context.matrix);
  if (!cuda || cuda->version.major() <= architecture->last_cuda->major()) return;
  Finding finding =
      finding_about(component, kGpuUnsupportedByLibrary,
                    text("{} is built for CUDA {}, whose libraries no longer support this GPU",
                         title_of(component), cuda->version.major()));
  finding.details = {cuda->evidence};
  if (!cuda->verified || !architecture->verified("last_cuda"))
    finding.doubt_unverified(text("CUDA {}", cuda->version.major()));
  finding.required = {per_target("last_cuda", architecture->last_cuda->str())};
  finding.found = {{"cuda", cuda->version.str()}};
  finding.remedies = {{Remedy::Kind::code_for_gpu}};
  finding.help = text("install a build for CUDA {} or earlier", architecture->last_cuda->str());
  findings.push_back(std::move(finding));
}

/// TensorRT refuses a GPU that it does not know, whatever PTX it holds. Gives false when the matrix
/// knows of no such limit.
bool check_range(const Unit& unit, const Context& context, Findings& findings) {
  const std::optional<Version>& version = unit.vendor->version;
  for (const LibraryRange& range : context.matrix.library_ranges) {
    if (!version || range.library != unit.vendor->library->key ||
        !range.gpus.holds(context.target.sm))
      continue;
    // A soname may give only the major.
    const bool is_too_old = range.first && *version < range.first->first(version->size());
    if (!is_too_old && !(range.dropped_in && *version >= *range.dropped_in)) continue;
    Finding finding =
        finding_about(unit, kGpuUnsupportedByLibrary, unit.title() + " does not support this GPU");
    const std::string limit =
        (is_too_old ? range.first : range.dropped_in).value_or(Version()).str();
    finding.details = {text("{} {} {}",
                            is_too_old
                                ? "it rejects unknown GPUs, and support for this one was added in"
                                : "support for this GPU was removed in",
                            range.library, limit)};
    if (!range.verified(is_too_old ? "first" : "dropped_in"))
      finding.doubt_unverified(range.library);
    finding.required = {per_target("compute_capability", capability_name(context.target.sm))};
    finding.found = {{"version", version->str()}};
    finding.symptom = unit.vendor->library->symptom;
    finding.help = is_too_old ? text("install {} {} or later", range.library, limit)
                              : text("install a release of {} before {}", range.library, limit);
    findings.push_back(std::move(finding));
    return true;
  }
  return false;
}

void check_vendor_libraries(const Context& context, Findings& findings) {
  for (const Unit* unit : context.active_units()) {
    if (unit->vendor == nullptr || check_range(*unit, context, findings)) continue;
    if (!is_cudnn(*unit) || !check_cudnn_version(*unit, context, findings))
      check_fatbins(*unit, context, findings);
  }
  for (const Component& component : context.catalog.components) {
    check_named_cudnn(component, context, findings);
    if (context.units.empty()) check_named_cuda(component, context, findings);
  }
}

}  // namespace

RuleFamily vendor_libraries_rules() {
  return {.for_target = {check_vendor_libraries}, .rules = {&kGpuUnsupportedByLibrary}};
}

}  // namespace imgcheck
