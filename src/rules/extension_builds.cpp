// Extension modules that were built for something else than what is installed beside them.
#include "rules/rules.hpp"
#include "rules/support/subjects.hpp"
#include "util/format.hpp"
#include "util/path.hpp"
#include "util/phrases.hpp"

namespace imgcheck {

constexpr Rule kNumpyAbi{"numpy-abi", "A module built for NumPy 1 would be loaded with NumPy 2.",
                         "The C ABI changed in NumPy 2. Most such modules fail to import; some, "
                         "such as PyTorch before 2.3, fail when they first use an array.",
                         "Install numpy<2, or a release of the package built with NumPy 2."};

namespace {

void check_numpy_abi(const Context& context, Findings& findings) {
  std::map<const Package*, std::size_t> reported;
  for (const LoadedRoot& root : context.loaded_roots) {
    for (const auto& [index, kind] : root.loads) {
      const File& file = context.file(index);
      const Package* package = context.inventory.package_of(file);
      if (package == nullptr || !file.binary->is_built_for_numpy_1() ||
          Version::parse_prefix(package->numpy_beside).value_or(Version()).major() < 2)
        continue;
      Finding finding = finding_about(
          *root.unit, kNumpyAbi,
          text("{} is built for NumPy 1, but numpy {} is installed",
               package_title(package->name, package->version), package->numpy_beside));
      finding.path = file.display_path;
      finding.cause = "NumPy";
      finding.required = {{"numpy", "<2"}};
      finding.found = {{"numpy", package->numpy_beside}};
      finding.remedies = {{Remedy::Kind::install, "numpy<2", package->home}};
      finding.symptom = "ImportError: numpy.core.multiarray failed to import";
      if (!has(file.binary->signs, Sign::insists_on_numpy)) {
        finding.symptom = "RuntimeError: Numpy is not available";
        finding.doubt("the import succeeds; it fails only when it is given a NumPy array");
      }
      keep_most_severe(std::move(finding),
                       reported.try_emplace(package, findings.size()).first->second, findings);
    }
  }
}

/// An extension that is compiled where no CUDA is seen, as in `docker build`, silently gets only
/// its CPU half.
void check_cpu_only_extensions(const SourceContext& source, Findings& findings) {
  std::set<const Package*> seen;
  for (const File& file : source.inventory.files) {
    const Package* package = has(file.binary->signs, Sign::built_without_cuda)
                                 ? source.inventory.package_of(file)
                                 : nullptr;
    if (package == nullptr || source.catalog.component_of(*package) != nullptr ||
        !seen.insert(package).second)
      continue;
    const auto framework =
        std::ranges::find_if(source.catalog.components, [&](const Component& one) {
          return one.profile != nullptr && one.has_loadable_kernels() &&
                 one.package->environment() == package->environment() &&
                 std::ranges::find_first_of(file.binary->dynamic.needed, one.profile->linked_by) !=
                     file.binary->dynamic.needed.end();
        });
    if (framework == source.catalog.components.end()) continue;
    findings.push_back(
        {.rule = &kNoGpuCode,
         .package = package->name,
         .version = package->version,
         .path = file.display_path,
         .title = text("{} was built without CUDA, and {} is a CUDA build",
                       package_title(package->name, package->version), title_of(*framework)),
         .symptom = "RuntimeError: Not compiled with CUDA support",
         .help =
             text("install a CUDA build of {}, or rebuild it with nvcc installed and FORCE_CUDA=1",
                  package->name),
         .required = {{"build", "cuda"}},
         .found = {{"build", "cpu"}},
         .owner = package});
    findings.back().doubt("the job may use it only with CPU tensors");
  }
}

}  // namespace

RuleFamily extension_builds_rules() {
  return {.for_source = {check_cpu_only_extensions},
          .for_target = {check_numpy_abi},
          .rules = {&kNumpyAbi},
          .rests_on_gpu = false};
}

}  // namespace imgcheck
