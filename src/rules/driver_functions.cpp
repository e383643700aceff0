// A file that links libcuda or NVML, and imports a function that came with a later driver. Minor
// version compatibility does not help there: the loader refuses the file.
#include <set>

#include "rules/rules.hpp"
#include "util/format.hpp"
#include "util/path.hpp"
#include "util/phrases.hpp"

namespace imgcheck {

constexpr Rule kDriverLacksFunction{
    "driver-lacks-function", "A library imports a function that only newer drivers have.",
    "Python resolves all of a module's symbols on import, so the import fails even if the function "
    "is never called. For an executable, it is a warning.",
    "Upgrade the driver, or install a build for an older driver."};

namespace {

struct NewerFunctions {
  Strings names;
  int branch = 0;
};

NewerFunctions newer_than_driver(const Strings& imports, const Context& context) {
  NewerFunctions newer;
  for (const std::string& name : imports) {
    const CudaRelease* release = context.matrix.first_release_with_function(name);
    const DriverBranch* first =
        release != nullptr ? context.matrix.first_branch_with_cuda(release->version) : nullptr;
    // A compat driver replaces libcuda, and leaves the host's NVML.
    const Version& driver =
        name.starts_with("nvml") ? context.target.driver : context.target.effective_driver();
    if (first == nullptr || driver.major() >= first->branch) continue;
    newer.names.insert(first->branch > newer.branch ? newer.names.begin() : newer.names.end(),
                       name);
    newer.branch = std::max(newer.branch, first->branch);
  }
  return newer;
}

Finding report(const NewerFunctions& newer, std::size_t importer, const LoadedRoot& root,
               const Context& context) {
  const std::string_view name = base_name(context.file(importer).path);
  Finding finding = finding_about(*root.unit, kDriverLacksFunction,
                                  text("{} imports {}, which needs driver {} or later",
                                       root.unit->title(), newer.names.front(), newer.branch));
  doubt_unless_needed(root.loads.at(importer), finding);
  if (root.unit->file->binary->kind == FileKind::executable)
    finding.doubt("programs usually bind lazily, so it fails only if the function is called");
  finding.details = {text("{} imports {} from the driver", name, listed(newer.names))};
  finding.required = {{"driver", std::to_string(newer.branch)}, {"symbol", newer.names.front()}};
  finding.found = {per_target("driver", context.target.effective_driver().str())};
  finding.symbols = newer.names;
  finding.remedies = {Remedy::newer_driver(std::to_string(newer.branch))};
  finding.symptom = text("{}: undefined symbol: {}", name, newer.names.front());
  finding.help =
      text("upgrade the driver to {} or later, or install a build of {} for an older one",
           newer.branch, finding.package);
  return finding;
}

void check_driver_functions(const Context& context, Findings& findings) {
  for (const DriverImports& imports : context.linkage.driver_imports) {
    const NewerFunctions newer = newer_than_driver(imports.names, context);
    const std::size_t place = findings.size();
    for (const LoadedRoot& root : context.loaded_roots) {
      // A driver that is too old for the whole build is the same cause.
      const auto says_so = [&](const Finding& one) {
        return one.is(kDriverTooOld) && one.path == root.unit->file->display_path;
      };
      if (!newer.names.empty() && root.loads.contains(imports.file) &&
          std::ranges::none_of(findings, says_so))
        keep_most_severe(report(newer, imports.file, root, context), place, findings);
    }
  }
}

}  // namespace

RuleFamily driver_functions_rules() {
  return {.for_target = {check_driver_functions},
          .rules = {&kDriverLacksFunction},
          .rests_on_gpu = false};
}

}  // namespace imgcheck
