// What frameworks compile with while they run. A finding matters as much as the feature that runs
// the compiler. With no such feature it is a warning, since a job may never compile anything.
#include <set>

#include "rules/rules.hpp"
#include "rules/support/needs.hpp"
#include "util/format.hpp"

namespace imgcheck {

constexpr Rule kCompilerTooOld{
    "compiler-too-old", "A run-time compiler is too old for the GPU.",
    "Triton, XLA and CuPy compile kernels with ptxas, NVRTC or nvJitLink. It is a warning unless "
    "the job is known to need that compiler.",
    "Install a newer compiler, or point the framework at one."};

constexpr Rule kCompilerTooNew{
    "compiler-too-new",
    "A run-time compiler no longer supports the GPU, or is too new for the driver.",
    "The kernels that it compiles would not load.",
    "Install the compiler from an older CUDA, or upgrade the driver."};

constexpr Rule kCompilerMissing{
    "compiler-missing", "XLA would not find libdevice.",
    "XLA needs libdevice to compile most math functions.",
    "Install the nvidia-cuda-nvcc wheel, or set XLA_FLAGS=--xla_gpu_cuda_data_dir."};

namespace {

/// The run-time compilers that a package would use on the target's GPU.
std::map<const Compiler*, const CompilerUse*> compilers_of(const Component& component,
                                                           const Context& context) {
  std::map<const Compiler*, const CompilerUse*> used;
  Strings replaced;
  const auto [first, last] = context.linkage.compilers.equal_range(
      static_cast<std::size_t>(component.package - context.inventory.packages.data()));
  for (auto it = first; it != last; ++it) {
    const Compiler* compiler = context.matrix.compiler(it->second.compiler);
    if (compiler == nullptr ||
        ((compiler->only_for_features || context.target.sm < compiler->from_sm.value_or(0)) &&
         feature_that_runs(*compiler, *component.package, context) == nullptr))
      continue;
    used.emplace(compiler, &it->second);
    if (!it->second.path.empty()) replaced.push_back(compiler->replaces);
  }
  std::erase_if(used, [&](const auto& entry) { return has(replaced, entry.first->key); });
  return used;
}

/// Fills in what is wrong with a compiler of that version. False when nothing is.
bool judge_version(const Compiler& compiler, const Version& version, const Context& context,
                   Finding& finding) {
  const Architecture* architecture = context.matrix.architecture(context.target.sm);
  const std::string name = text("{} is from CUDA {}", compiler.title, version.str());
  const std::string gpu = text("sm_{}", context.target.sm);
  const auto floor = driver_floor(version, context.matrix);
  const Version& driver = context.target.effective_driver();
  finding.symptom = text(
      "'{}' is not defined for option 'gpu-name', or an invalid value for --gpu-architecture", gpu);
  finding.found = {{"compiler", compiler.key}, {"cuda", version.str()}};
  finding.remedies = {{Remedy::Kind::code_for_gpu}};
  if (architecture != nullptr && architecture->first_cuda &&
      version < architecture->first_cuda->first(2)) {
    finding.rule = &kCompilerTooOld;
    finding.required = {per_target("first_cuda", architecture->first_cuda->str())};
    finding.title = text("{}, which is too old for {}", name, gpu);
    finding.help = text("{} from CUDA {} or later", compiler.help, architecture->first_cuda->str());
  } else if (architecture != nullptr && architecture->last_cuda &&
             version.major() > architecture->last_cuda->major()) {
    finding.required = {per_target("last_cuda", architecture->last_cuda->str())};
    finding.title = text("{}, which no longer supports {}", name, gpu);
    finding.help =
        text("{} from CUDA {} or earlier", compiler.help, architecture->last_cuda->str());
  } else if (floor && driver < *floor) {
    finding.required = {{"driver", floor->str()}};
    finding.remedies = {Remedy::newer_driver(floor->str())};
    finding.found.push_back(per_target("driver", driver.str()));
    finding.title = text("{}, whose output needs driver {} or later", name, floor->str());
    finding.symptom = "device kernel image is invalid (200)";
    const DriverBranch* branch = context.matrix.branch_of(driver);
    finding.help = "upgrade the driver" +
                   (branch != nullptr
                        ? text(", or {} from CUDA {} or earlier", compiler.help, branch->cuda.str())
                        : "");
  } else {
    return false;
  }
  return true;
}

/// A package may link its loose fatbins at run time, and a linker cannot read what a later CUDA
/// wrote.
bool judge_against_own_code(const Compiler& compiler, const Version& version,
                            const Component& component, const Matrix& matrix, Finding& finding) {
  const CudaRelease* needed = nullptr;
  for (const OwnFile& own :
       compiler.reads_loose_code ? component.gpu_files : std::vector<OwnFile>()) {
    for (const FatbinGroup& group :
         own.file->binary->loadable() ? std::vector<FatbinGroup>() : own.file->binary->groups) {
      for (const fatbin::CodeTarget& code : group.codes) {
        const CudaRelease* release =
            code.kind == fatbin::Kind::ptx
                ? matrix.first_release_with_isa({code.isa.major, code.isa.minor})
                : nullptr;
        if (release != nullptr && (needed == nullptr || release->version > needed->version))
          needed = release;
      }
    }
  }
  if (needed == nullptr || version >= needed->version) return false;
  finding.rule = &kCompilerTooOld;
  finding.title = text("{} is from CUDA {}, but {} uses it to link code from CUDA {}",
                       compiler.title, version.str(), title_of(component), needed->version.str());
  finding.required = {{"first_cuda", needed->version.str()}};
  finding.symptom = "may need newer version of nvJitLink library";
  finding.help = text("{} from CUDA {} or later, with packages that allow it", compiler.help,
                      needed->version.str());
  finding.remedies.clear();
  return true;
}

void describe_absence(const Compiler& compiler, const Component& component, Finding& finding) {
  finding.rule = &kCompilerMissing;
  finding.required = {{"compiler", compiler.key}};
  if (matches_any(compiler.unused_by, title_of(component)))
    finding.excuse("this release uses it only when asked to compile");
  finding.title = text("{} is not where {} looks for it", compiler.title, component.profile->title);
  finding.symptom = compiler.symptom;
  finding.help = compiler.help;
  if (component.cuda && component.package->kind == PackageKind::python &&
      component.cuda->version.major() >= 12)
    finding.remedies = {{Remedy::Kind::install,
                         text("cuda-toolkit[nvcc]=={}.*", component.cuda->version.major()),
                         component.package->home}};
}

void check_compilers(const Context& context, Findings& findings) {
  std::set<std::string> seen;
  for (const Component& component : context.catalog.components) {
    if (component.profile == nullptr) continue;
    for (const auto& [compiler, use] : compilers_of(component, context)) {
      if (!seen.insert(compiler->key + (use->path.empty() ? component.package->home : use->path))
               .second)
        continue;
      const FeatureUse* feature = feature_that_runs(*compiler, *component.package, context);
      const bool is_fatal = feature != nullptr && !compiler->falls_back;
      Finding finding = finding_about(component, kCompilerTooNew, "",
                                      is_fatal ? Certainty::sure : Certainty::in_doubt);
      if (feature != nullptr) attribute_to(*feature, context.features(), finding);
      finding.path = use->path;
      if (compiler->is_data && use->path.empty() &&
          context.inventory.root_kind != RootKind::loose_files) {
        describe_absence(*compiler, component, finding);
      } else if (!use->version || (!judge_version(*compiler, *use->version, context, finding) &&
                                   !judge_against_own_code(*compiler, *use->version, component,
                                                           context.matrix, finding))) {
        continue;
      }
      findings.push_back(std::move(finding));
    }
  }
}

}  // namespace

RuleFamily compilers_rules() {
  return {.for_target = {check_compilers},
          .rules = {&kCompilerTooOld, &kCompilerTooNew, &kCompilerMissing}};
}

}  // namespace imgcheck
