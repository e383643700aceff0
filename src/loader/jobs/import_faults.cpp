#include "loader/jobs/import_faults.hpp"

namespace imgcheck {
namespace {

/// What `package` always requires, and is not installed.
std::vector<PackageRequirement> absent_requirements(const Package* package,
                                                    const ModuleOwners& owners,
                                                    const Version& python) {
  MarkerValues markers = linux_markers();
  markers["python_version"] = python.str();
  std::vector<PackageRequirement> absent =
      package != nullptr ? package->parsed_requirements() : std::vector<PackageRequirement>();
  std::erase_if(absent, [&](const PackageRequirement& one) {
    return one.applies(markers) != true || owners.named(one.name) != nullptr;
  });
  return absent;
}

std::string requirement_for(const std::string& module,
                            const std::vector<PackageRequirement>& absent, const Matrix& matrix,
                            bool may_guess) {
  const auto known = std::ranges::find(matrix.modules, module, &ModuleRow::key);
  const std::string usual = known != matrix.modules.end() ? known->package : "";
  for (const PackageRequirement& one : absent) {
    if (fold_name(one.name) == fold_name(module)) return one.text;
  }
  for (const PackageRequirement& one : absent) {
    if (contains(fold_name(one.name), fold_name(module)) ||
        (!usual.empty() && fold_name(usual).starts_with(fold_name(one.name))))
      return one.text;
  }
  return may_guess && absent.size() == 1 && usual.empty() ? absent.front().text : usual;
}

/// Many packages share a namespace such as google, so the submodule tells which one is meant.
std::optional<std::string> requirement_in_namespace(const std::string& module,
                                                    const std::string& submodule,
                                                    const std::vector<PackageRequirement>& absent) {
  const Strings names = {fold_name(submodule), fold_name(module) + fold_name(submodule)};
  for (const PackageRequirement& one : absent) {
    if (!submodule.empty() && has(names, fold_name(one.name))) return one.text;
  }
  return std::nullopt;
}

/// A module that a package's record lists, and that is gone.
struct LostModule {
  const Package* package = nullptr;
  std::string name;
};

LostModule find_lost_module(const std::string& module, const ImportFailure& failure,
                            const Tree& tree, const PythonRun& run, const ModuleOwners& owners) {
  const Package* loser = failure.place.empty() ? nullptr : owners.of_place(failure.place);
  for (const std::string& site : contains(module, ".") ? Strings() : run.path.sites) {
    if (loser == nullptr) loser = owners.of_place(join_path(site, module));
  }
  // A package that has lost its __init__.py is imported as an empty namespace.
  const std::string package(parent_path(failure.place));
  if (loser == nullptr && !failure.place.empty() && !tree.resolve(package + "/__init__.py") &&
      !tree.resolve(package + "/__init__.pyc"))
    return {owners.of_file(package + "/__init__.py"),
            module.substr(0, module.rfind('.')) + ".__init__"};
  return {loser, module};
}

void note_unmet_range(const Package& importer, const Package& supplier, const ModuleOwners& owners,
                      JobFault& fault) {
  for (const PackageRequirement& one : importer.parsed_requirements()) {
    if (one.marker.empty() && owners.named(one.name) == &supplier && !one.allows(supplier.version))
      fault.requirement = one.text;
  }
}

/// Gives false when the module may be there after all.
bool explain_absence(const ImportFailure& failure, const Tree& tree, const PythonRun& run,
                     const ModuleOwners& owners, const Matrix& matrix, JobFault& fault) {
  const std::string module = failure.name.empty()
                                 ? failure.module
                                 : failure.module + "." + std::string(trim(failure.name, "."));
  const std::string package(parent_path(failure.place));
  const auto [loser, lost] = find_lost_module(module, failure, tree, run, owners);
  if (loser != nullptr) {
    fault = {.kind = JobFault::Kind::lost_module,
             .subject = lost,
             .path = fault.path,
             .package = loser->name,
             .version = loser->version,
             .requirement = loser->name + "==" + loser->version,
             .site = loser->home,
             .via = fault.via};
    return true;
  }
  if (failure.may_be_supplied && failure.name.starts_with('.')) return false;
  const Package* importer = owners.of_file(failure.importer);
  const auto absent = absent_requirements(importer, owners, run.path.python);
  if (failure.kind == ImportFailure::Kind::no_name &&
      (!failure.may_be_supplied || failure.is_never_written)) {
    const auto& suppliers = owners.of_top_module(std::string(split(module, ".").front()));
    if (importer != nullptr && !suppliers.empty())
      note_unmet_range(*importer, *suppliers.front(), owners, fault);
    if (suppliers.empty() && !failure.place.empty() && !tree.resolve(package + "/__init__.py"))
      fault.requirement = requirement_for(failure.module, absent, matrix, false);
    // A name that may be made at run time is missing after all if the package is outside the
    // importer's range.
    if (!failure.may_be_supplied || !fault.requirement.empty()) return true;
    if (failure.place.empty()) return false;
  }
  if (failure.kind == ImportFailure::Kind::no_name && tree.resolve(package + "/__init__.py"))
    return false;
  fault.requirement = requirement_in_namespace(module, failure.wanted_part, absent)
                          .value_or(requirement_for(std::string(split(module, ".").back()), absent,
                                                    matrix, !failure.may_be_supplied));
  // A package with that name and without such a file is installed through an import hook.
  if (owners.named(module) != nullptr) return false;
  return !failure.may_be_supplied ||
         (!absent.empty() && !fault.requirement.empty() && !run.path.is_incomplete);
}

}  // namespace

void add_import_faults(const PythonRun& run, const Source& source, const ModuleOwners& owners,
                       const Matrix& matrix, std::vector<JobFault>& faults) {
  constexpr std::size_t kMostFaults = 50;
  constexpr std::array kKinds = {JobFault::Kind::no_module, JobFault::Kind::no_name,
                                 JobFault::Kind::raises};
  for (const ImportFailure& failure : run.imports.failures) {
    JobFault fault{.kind = kKinds.at(static_cast<std::size_t>(failure.kind)),
                   .subject = failure.module,
                   .detail = failure.name,
                   .path = source.shown_path(failure.importer),
                   .site = run.path.sites.empty() ? run.path.standard_library + "/site-packages"
                                                  : run.path.sites.front(),
                   .via = run.chain_to(failure.via)};
    if (const Package* importer = owners.of_file(failure.importer)) {
      fault.package = importer->name;
      fault.version = importer->version;
      fault.site = importer->home;
    }
    if (failure.kind == ImportFailure::Kind::raises) {
      fault.doubt = "a variable that is set when the job starts may change that";
    } else if (!explain_absence(failure, *source.tree, run, owners, matrix, fault)) {
      continue;
    }
    if (!run.process.is_decisive)
      fault.doubt = "it is not certain that the job runs this code, or with this Python";
    // The names that one module lacks have one cause.
    const auto is_same = [&](const JobFault& other) {
      return other.subject == fault.subject ||
             (fault.kind == JobFault::Kind::lost_module && other.requirement == fault.requirement);
    };
    if (faults.size() < kMostFaults && std::ranges::none_of(faults, is_same))
      faults.push_back(std::move(fault));
  }
}

}  // namespace imgcheck
