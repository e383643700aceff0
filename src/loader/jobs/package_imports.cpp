#include "loader/jobs/package_imports.hpp"

#include "catalog/catalog.hpp"
#include "loader/jobs/import_faults.hpp"
#include "loader/jobs/requirement_faults.hpp"
#include "loader/sites/environments.hpp"
#include "util/parallel.hpp"
#include "util/path.hpp"

namespace imgcheck {

namespace {

/// Searching a file's text is far faster than parsing it. An image has only outlines.
bool may_import_any(const std::string& path, const Strings& modules, const Source& source) {
  const bool has_text = source.directory || source.root_kind == RootKind::running_system;
  const std::string python = has_text ? source.tree->read(path).value_or("") : "";
  for (const std::string_view keyword : {"import ", "from "}) {
    for (std::size_t at = 0; (at = python.find(keyword, at)) != std::string::npos;) {
      const std::string_view rest = std::string_view(python).substr(at += keyword.size());
      if (std::ranges::any_of(modules,
                              [&](const std::string& module) { return rest.starts_with(module); }))
        return true;
    }
  }
  return !has_text;
}

/// The module that people import for a package: the one of its name, or else its only public one.
std::string main_module_of(const Package& package, const ModuleOwners& owners) {
  Strings tops = owners.top_modules_of(package);
  std::erase_if(tops, [](const std::string& top) {
    return top.starts_with('_') || !is_variable_name(top) ||
           matches_any({"test*", "example*", "bench*", "docs", "scripts", "tools", "build"}, top);
  });
  std::string named;
  for (const std::string& top : tops) {
    if (fold_name(package.name).starts_with(fold_name(top)) && top.size() > named.size())
      named = top;
  }
  return named.empty() && tops.size() == 1 ? tops.front() : named;
}

bool is_framework(const Package& package, const Matrix& matrix) {
  return std::ranges::any_of(matrix.features_of(package.name, package.version),
                             &Feature::is_primary);
}

/// A Python process for a site, which has imported nothing yet.
PythonRun idle_run_in(const std::string& site, const Source& source, const Matrix& matrix,
                      const FileReader& reader) {
  const Tree& tree = *source.tree;
  JobProcess process{.environment = source.environment, .directory = "/", .is_decisive = true};
  std::optional<SearchPath> path;
  if (source.root_kind == RootKind::loose_files) {
    path = path_of_loose_packages(source, site);
  } else {
    process.program =
        is_on_python_path(tree, source.environment, site) ? "" : interpreter_of(tree, site);
    if (process.program.empty())
      process.program = interpreter_on_path(tree, source.environment, site);
    if (!process.program.empty())
      path = search_path_of(tree, process.program, source.environment, "/", {});
  }
  if (!path || !has(path->sites, site)) {
    // Its Python is not known, so any site of the system may supply a module.
    process.program.clear();
    path = SearchPath{.python = python_of_site(site).value_or(Version())};
    path->add_site(tree, site);
    for (const std::string& other : find_python_sites(tree, source.environment)) {
      if (sees_system_sites(tree, site) || is_on_python_path(tree, source.environment, other))
        path->add_site(tree, other);
    }
  }
  return {process, *path, {}, tracer_for(process, *path, tree, matrix, reader)};
}

/// Follows the imports of one site's packages, in one process.
class SiteImports {
 public:
  SiteImports(PythonRun run, const Source& source, const Matrix& matrix, const FileReader& reader,
              Inventory& inventory)
      : run_(std::move(run)),
        source_(source),
        matrix_(matrix),
        reader_(reader),
        inventory_(inventory),
        owners_(*source.tree, run_.path.sites, reader.threads()),
        requirements_(source, matrix, reader, owners_),
        faults_(inventory.job ? inventory.job->faults : std::vector<JobFault>()) {
    run_.process.via.clear();
  }

  /// `gpu_packages` are all that are imported for their own sake. Gives false when nothing came of
  /// it.
  bool follow(Package& package, const std::set<std::string>& gpu_packages, bool may_fetch) {
    const Package* wheel = owners_.named(package.name);
    const std::string module = wheel != nullptr ? main_module_of(*wheel, owners_) : "";
    if (module.empty()) return false;
    run_.imports = run_.tracer.run({{PythonEntry::Kind::imported_module, module}});
    if (!is_framework(package, matrix_)) note_asked_features(run_.imports, matrix_, inventory_);
    const std::size_t files = inventory_.imported_files.size();
    for (const ImportedModule& one : run_.imports.certain) {
      if (one.kind != FoundModule::Kind::native) continue;
      const Package* owner = owners_.of_file(one.path);
      if (owner == nullptr || !gpu_packages.contains(owner->record)) {
        inventory_.imported_files.try_emplace(source_.tree->resolve(one.path).value_or(""),
                                              ImportedFile{package.record, package.home, one.via});
      } else if (owner == wheel) {
        package.imported_modules.push_back(replace_all(one.name, ".", "/"));
      }
    }
    if (!may_fetch) add_faults(package);
    return !package.import_faults.empty() || inventory_.imported_files.size() > files;
  }

  /// Whether each of the packages that require `package` imports it, and only inside a `try` that
  /// swallows the failure.
  bool is_caught_by_requirers(const Package& package, unsigned threads) const {
    const Package* wheel = owners_.named(package.name);
    const Strings tops = wheel != nullptr ? owners_.top_modules_of(*wheel) : Strings();
    return !package.required_by.empty() &&
           std::ranges::all_of(package.required_by, [&](const std::string& name) {
             const Package* requirer = owners_.named(name);
             // A profile says itself what its package needs.
             if (requirer == nullptr || matrix_.profile_of(name) != nullptr ||
                 !matrix_.features_of(name, requirer->version).empty())
               return false;
             bool is_imported = false;
             for (const auto& [path, statements] :
                  imports_anywhere_in(*requirer, tops, owners_, source_, reader_, threads)) {
               for (const ImportStatement& statement : statements) {
                 if (!has(tops, split(statement.module, ".").front())) continue;
                 if (!statement.is_guarded) return false;
                 is_imported = true;
               }
             }
             return is_imported;
           });
  }

 private:
  void add_faults(Package& package) {
    const std::size_t first = faults_.size();
    add_import_faults(run_, source_, owners_, matrix_, faults_);
    requirements_.add_faults(run_, faults_);
    for (const JobFault& fault : std::span(faults_).subspan(first)) {
      // The rule missing-file reports a lost library, and only has to know that the import loads
      // it.
      const std::string place = replace_all(fault.subject, ".", "/");
      const auto is_it = [&](const std::string& lost) { return lost.starts_with(place + "."); };
      // Without its Python, only the records say what a package needs.
      const bool is_in_records = !fault.requirement.empty();
      // With no job, a requirement that nothing is seen to import may have been left out on
      // purpose.
      if (fault.kind == JobFault::Kind::unmet_requirement && fault.detail.empty()) continue;
      if (std::ranges::any_of(package.missing_files, is_it)) {
        package.imported_modules.push_back(place);
      } else if (is_in_records || !run_.process.program.empty()) {
        package.import_faults.push_back(fault);
      }
    }
  }

  PythonRun run_;
  const Source& source_;
  const Matrix& matrix_;
  const FileReader& reader_;
  Inventory& inventory_;
  ModuleOwners owners_;
  RequirementCheck requirements_;
  /// The faults so far. Each is reported for the first import that meets it.
  std::vector<JobFault> faults_;
};

/// The indexes of the Python packages that are for the GPU, by site. A module is charged to the
/// first import that loads it, so the packages that matter most come first.
std::map<std::string, std::vector<std::size_t>> gpu_packages_by_site(const Inventory& inventory,
                                                                     const Matrix& matrix) {
  std::set<std::size_t> with_gpu_code;
  for (const File& file : inventory.files) {
    if (file.package && library_of(file, matrix) == nullptr &&
        (file.binary->has_kernels() || links_nvidia(*file.binary, matrix)))
      with_gpu_code.insert(*file.package);
  }
  std::multimap<std::tuple<bool, bool, bool>, std::size_t> ranked;
  for (std::size_t index = 0; index < inventory.packages.size(); ++index) {
    const Package& package = inventory.packages[index];
    const auto features = matrix.features_of(package.name, package.version);
    const bool has_core = std::ranges::any_of(
        features, [](const Feature* one) { return one->use == Feature::Use::core; });
    const bool is_for_gpu =
        with_gpu_code.contains(index) || has_core || matrix.profile_of(package.name) != nullptr;
    if (package.kind == PackageKind::python && is_for_gpu && !package.broken_interpreter)
      ranked.emplace(std::tuple(!is_framework(package, matrix), !features.empty() && !has_core,
                                package.required_by.empty()),
                     index);
  }
  std::map<std::string, std::vector<std::size_t>> by_site;
  for (const auto& [rank, index] : ranked) by_site[inventory.packages[index].home].push_back(index);
  return by_site;
}

void follow_dependents(const Strings& names, const std::string& site,
                       const std::set<std::string>& gpu_packages, SiteImports& imports,
                       InstalledWheels& installed, Inventory& inventory) {
  for (const std::string& name : names) {
    Package wheel = installed.in(site).at(name);
    if (gpu_packages.contains(wheel.record)) continue;
    const auto known = std::ranges::find(inventory.packages, wheel.record, &Package::record);
    if (known != inventory.packages.end()) {
      imports.follow(*known, gpu_packages, false);
    } else if (imports.follow(wheel, gpu_packages, false)) {
      inventory.packages.push_back(std::move(wheel));
    }
  }
}

}  // namespace

std::map<std::string, std::vector<ImportStatement>> imports_anywhere_in(
    const Package& package, const Strings& modules, const ModuleOwners& owners,
    const Source& source, const FileReader& reader, unsigned threads) {
  const Strings paths = owners.sources_of(package);
  std::map<std::string, std::vector<ImportStatement>> imports;
  for (const std::string& path : paths) imports[path];
  parallel_for(paths.size(), threads, [&](std::size_t index) {
    if (!may_import_any(paths[index], modules, source)) return;
    if (auto outline = read_outline(*source.tree, reader, paths[index]))
      imports.at(paths[index]) = std::move(outline->imports);
  });
  return imports;
}

void follow_package_imports(const std::optional<TracedJob>& job, const Source& source,
                            const Matrix& matrix, const FileReader& reader,
                            InstalledWheels& installed, unsigned threads, Inventory& inventory) {
  const bool may_fetch = job && job->may_fetch;
  for (const auto& [site, indexes] : gpu_packages_by_site(inventory, matrix)) {
    const bool is_jobs_site = job && !job->runs.empty() && job->runs.back().process.is_decisive &&
                              has(job->runs.back().path.sites, site);
    SiteImports imports(is_jobs_site ? job->runs.back() : idle_run_in(site, source, matrix, reader),
                        source, matrix, reader, inventory);
    std::set<std::string> records;
    for (const std::size_t index : indexes) records.insert(inventory.packages[index].record);
    Strings dependents;
    for (const std::size_t index : indexes) {
      Package& package = inventory.packages[index];
      imports.follow(package, records, may_fetch);
      if (!is_framework(package, matrix) && imports.is_caught_by_requirers(package, threads))
        package.caught_by = package.required_by;
      for (const std::string& name : package.required_by) add_once(dependents, name);
    }
    const bool is_scanned_whole = std::ranges::any_of(
        source.starts,
        [&, &home = site](const std::string& start) { return is_within(home, start); });
    if (is_scanned_whole && !may_fetch)
      follow_dependents(dependents, site, records, imports, installed, inventory);
  }
}

}  // namespace imgcheck
