#include "loader/jobs/requirement_faults.hpp"

#include "scan/package_records.hpp"
#include "util/path.hpp"

namespace imgcheck {

namespace {

JobFault unmet(const Package& package, const PackageRequirement& requirement,
               const Package* installed) {
  return {.kind = JobFault::Kind::unmet_requirement,
          .subject = requirement.name,
          .detail = installed != nullptr ? installed->version : "",
          .package = package.name,
          .version = package.version,
          .requirement = requirement.text,
          .site = package.home,
          .doubt = "it may work all the same"};
}

template <typename Test>
bool has_node(const Syntax& node, const Test& test) {
  return test(node) ||
         std::ranges::any_of(node.parts, [&](const Syntax& part) { return has_node(part, test); });
}

/// Whether a module has `if x.__version__ ...: raise` for one of the top modules.
bool raises_by_version_of(const Strings& tops, const Outline& outline) {
  Strings names;
  for (const Syntax& node : outline.body.parts) {
    if (node.is(Syntax::Kind::import) && has(tops, node.text))
      names.push_back(node.parts.empty() ? node.text : node.parts[0].text);
  }
  names.insert(names.end(), tops.begin(), tops.end());
  const auto is_version = [&](const Syntax& node) {
    return node.is(Syntax::Kind::attribute) && node.text == "__version__" &&
           has(names, node.parts[0].text);
  };
  return std::ranges::any_of(outline.body.parts, [&](const Syntax& node) {
    return node.is(Syntax::Kind::choice) && has_node(node.parts[0], is_version) &&
           !node.parts[1].parts.empty() && node.parts[1].parts.back().is(Syntax::Kind::raising);
  });
}

/// The requirements that a package's row in the matrix says that it tests, whatever their markers.
std::vector<PackageRequirement> tested_requirements(const Package& package, const ModuleRow& row) {
  std::vector<PackageRequirement> tested;
  for (const std::string& name : row.same_version) {
    if (auto same = PackageRequirement::parse(
            name + "==" + std::string(split(package.version, "+").front())))
      tested.push_back(std::move(*same));
  }
  for (PackageRequirement& one : package.parsed_requirements()) {
    if (has(row.tests_versions_of, one.name) &&
        std::ranges::count(tested, one.name, &PackageRequirement::name) == 0)
      tested.push_back(std::move(one));
  }
  return tested;
}

}  // namespace

/// opencv-python-headless stands in for opencv-python, and a distribution's package may have no
/// record.
bool RequirementCheck::has_stand_in(const std::string& name, const PythonRun& run) const {
  const auto is_same_project = [&](const std::string& other) {
    return std::ranges::any_of(matrix_.modules, [&](const ModuleRow& row) {
      return matches_any(row.suppliers, name) && matches_any(row.suppliers, other);
    });
  };
  const auto is_variant = [&](const auto& entry) {
    return entry.first.starts_with(name + "-") || name.starts_with(entry.first + "-") ||
           is_same_project(entry.first);
  };
  return std::ranges::any_of(owners_.all(), is_variant) ||
         ModuleFinder(*source_.tree, run.path).find(replace_all(name, "-", "_")).kind !=
             FoundModule::Kind::absent;
}

bool RequirementCheck::tests_version_of(const Package& required, const Modules& modules) const {
  const Strings tops = owners_.top_modules_of(required);
  return std::ranges::any_of(modules, [&](const ImportedModule* module) {
    const auto outline = module->kind == FoundModule::Kind::source
                             ? read_outline(*source_.tree, reader_, module->path)
                             : std::nullopt;
    return outline && raises_by_version_of(tops, *outline);
  });
}

std::vector<JobFault> RequirementCheck::failed_version_tests(const Package& package,
                                                             const Modules& modules,
                                                             const PythonRun& run) const {
  std::vector<JobFault> faults;
  for (const ModuleRow& row : matrix_.modules) {
    const auto is_its = [&](const ImportedModule* module) { return has(row.names, module->name); };
    if ((row.same_version.empty() && row.tests_versions_of.empty()) ||
        std::ranges::none_of(modules, is_its) ||
        !run.process.environment.get(row.untested_if).empty())
      continue;
    for (const PackageRequirement& one : tested_requirements(package, row)) {
      if (const Package* other = owners_.named(one.name);
          other != nullptr && !one.allows(other->version))
        faults.emplace_back(unmet(package, one, other)).doubt.clear();
    }
  }
  return faults;
}

std::vector<JobFault> RequirementCheck::unmet_by_pip(const Package& package, const Modules& modules,
                                                     const PythonRun& run) const {
  std::vector<JobFault> faults = failed_version_tests(package, modules, run);
  MarkerValues markers = linux_markers();
  if (run.path.python.size() > 1) markers["python_version"] = run.path.python.str();
  for (const std::string& line : package.requirements) {
    const auto one = contains(line, "extra ==") ? std::nullopt : PackageRequirement::parse(line);
    if (!one || one->applies(markers) != true || matrix_.is_vendor_wheel(one->name)) continue;
    const Package* other = owners_.named(one->name);
    // The rules about features and pins know better what a GPU package needs of another.
    const bool has_profile = matrix_.profile_of(one->name) != nullptr;
    if (other == nullptr) {
      if (!has_profile && !run.path.is_incomplete && !has_stand_in(one->name, run))
        faults.push_back(unmet(package, *one, nullptr));
    } else if (imported_.contains(other) && !one->allows(other->version) &&
               !(has_profile && one->exact_version())) {
      faults.push_back(unmet(package, *one, other));
      if (tests_version_of(*other, modules)) faults.back().doubt.clear();
    }
  }
  return faults;
}

namespace {

/// conda's alternatives, and versions with letters, are not compared.
bool surely_refuses(const PackageRequirement& requirement, const std::string& version) {
  return Version::parse(version) && !contains(requirement.text, "|") &&
         !contains(requirement.text, " * ") && !requirement.allows(version);
}

}  // namespace

const std::map<std::string, Package>& RequirementCheck::conda_records_in(
    const std::string& prefix) {
  const auto [place, is_new] = conda_.try_emplace(prefix);
  if (!is_new) return place->second;
  for (PackageRecord& record : package_records_in(*source_.tree, prefix)) {
    if (record.kind == PackageKind::conda)
      place->second.emplace(normal_package_name(record.name), std::move(record));
  }
  return place->second;
}

/// Gives the names of the conda packages that it depends on.
Strings RequirementCheck::add_unmet_dependencies(const Package& user,
                                                 std::vector<JobFault>& faults) {
  const std::map<std::string, Package>& records = conda_records_in(user.home);
  Strings names;
  for (const PackageRequirement& one : user.parsed_requirements()) {
    // A virtual package, such as __cuda, stands for the machine.
    if (one.text.starts_with('_')) continue;
    const auto other = records.find(one.name);
    const Package* wheel = owners_.named(one.name);
    if (other == records.end()) {
      if (wheel == nullptr && !has(Strings{"pip", "setuptools", "wheel"}, one.name))
        faults.push_back(unmet(user, one, nullptr));
      continue;
    }
    // pip may have replaced conda's copy, whose record then stays.
    const bool is_replaced = wheel != nullptr && !is_from_conda(*source_.tree, *wheel);
    const Package& installed = is_replaced ? *wheel : other->second;
    if (surely_refuses(one, installed.version)) faults.push_back(unmet(user, one, &installed));
    if (!is_replaced) names.push_back(one.name);
  }
  return names;
}

/// Checks the conda package of that name, and all that it depends on.
std::vector<JobFault> RequirementCheck::unmet_by_conda(const Package& package) {
  const std::map<std::string, Package>& records = conda_records_in(package.environment());
  std::vector<JobFault> faults;
  // conda names a few packages after their project, as in pytorch, or after their language.
  const std::string name = normal_package_name(package.name);
  for (Strings pending = {name, "py" + name, "py-" + name, "python-" + name}; !pending.empty();) {
    const auto found = records.find(pending.back());
    pending.pop_back();
    if (found == records.end() || !checked_conda_records_.insert(found->second.record).second)
      continue;
    std::ranges::move(add_unmet_dependencies(describe(*source_.tree, found->second), faults),
                      std::back_inserter(pending));
  }
  return faults;
}

void RequirementCheck::add_faults(const PythonRun& run, std::vector<JobFault>& faults) {
  std::vector<const Package*> fresh;
  std::map<const Package*, Modules> modules;
  for (const ImportedModule& module : run.imports.certain) {
    const Package* package = owners_.of_file(module.path);
    if (package == nullptr) continue;
    if (imported_.insert(package).second) fresh.push_back(package);
    modules[package].push_back(&module);
  }
  for (const Package* package : fresh) {
    for (JobFault& fault : is_from_conda(*source_.tree, *package)
                               ? unmet_by_conda(*package)
                               : unmet_by_pip(*package, modules[package], run)) {
      fault.via = run.chain_to(modules[package].front()->via);
      if (!run.process.is_decisive && fault.doubt.empty())
        fault.doubt = "it is not certain that the job runs this code";
      // An import that fails, or another package's requirement, may show the same cause.
      const auto same = std::ranges::find_if(faults, [&](const JobFault& other) {
        const auto wanted = PackageRequirement::parse(other.requirement);
        return (wanted && wanted->name == fault.subject) ||
               fold_name(split(other.subject, ".").front()) == fold_name(fault.subject) ||
               (other.kind == JobFault::Kind::raises && other.package == fault.package);
      });
      if (same == faults.end()) {
        faults.push_back(std::move(fault));
      } else if (same->kind == JobFault::Kind::raises) {
        (*same = std::move(fault)).doubt.clear();
      } else if (!same->doubt.empty() && fault.doubt.empty()) {
        *same = std::move(fault);
      } else if (same->requirement.empty()) {
        same->requirement = fault.requirement;
      }
    }
  }
}

}  // namespace imgcheck
