// Which packages a job gets to. Those that hold a module which it is certain to import are
// `imported`. But "not seen" is no proof of "not used", so a package also counts, as it would with
// no job, if:
//
//   - the job's own code imports it anywhere
//   - a package that counts requires it
//   - a library may import it, it builds on the job's framework, and nothing requires it
//
// unless every import of it is in a `try` that swallows its failure.
#include "loader/discovery.hpp"
#include "loader/jobs/import_faults.hpp"
#include "loader/jobs/job_tracing.hpp"
#include "loader/jobs/package_imports.hpp"
#include "loader/jobs/requirement_faults.hpp"
#include "scan/package_records.hpp"
#include "util/format.hpp"
#include "util/parallel.hpp"

namespace imgcheck {
namespace {

using Level = PackageUse::Level;

class PackageMarker {
 public:
  PackageMarker(const Source& source, const Matrix& matrix, const FileReader& reader,
                const ModuleOwners& owners, const Inventory& inventory, unsigned threads)
      : source_(source), matrix_(matrix), reader_(reader), owners_(owners), threads_(threads) {
    for (const File& file : inventory.files) {
      const Package* package = inventory.package_of(file);
      if (package != nullptr && file.binary->has_kernels() &&
          matrix.library_of(file.path) == nullptr)
        with_kernels_.insert(normal_package_name(package->name));
    }
    for (const auto& [name, package] : owners.all()) {
      if (with_kernels_.contains(name) || matrix.profile_of(name) != nullptr ||
          !features_of(*package).empty())
        gpu_packages_.insert(package);
    }
  }

  void add_certain(const PythonRun& run) {
    for (const ImportedModule& module : run.imports.certain) {
      if (const Package* package = owners_.of_file(module.path);
          package != nullptr && level_of(*package) < Level::imported)
        raise(*package, Level::imported, module.via);
    }
  }

  void add_possible(const PythonRun& run) {
    for (const auto& [name, import] : run.imports.possible) {
      for (const Package* package : owners_.of_top_module(name)) {
        if (!import.is_guarded) is_unguarded_.insert(package);
        raise(*package,
              import.is_by_own_code && !import.is_guarded ? Level::assumed : Level::possible,
              import.via);
      }
    }
    // Such a variable names a package, as KERAS_BACKEND=jax does.
    for (const auto& [name, value] : run.process.environment) {
      for (const Package* package : name.ends_with("_BACKEND") ? owners_.of_top_module(lower(value))
                                                               : std::vector<const Package*>())
        raise(*package, Level::assumed, {name});
    }
  }

  /// Raises the requirements of what counts. With `reads_imports`, also what it may import later.
  void spread(bool reads_imports) {
    while (!pending_.empty()) {
      const Package& package = *pending_.back();
      pending_.pop_back();
      const bool is_new_library = level_of(package) >= Level::assumed &&
                                  works_with_gpu_packages(package) &&
                                  libraries_.insert(&package).second;
      if (is_new_library && reads_imports) read_imports(package);
      for (const Package* required : requirements_of(package)) {
        const bool is_swallowed =
            is_guarded_.contains({&package, required}) && !is_unguarded_.contains(required);
        raise(*required,
              is_swallowed ? Level::possible : std::min(level_of(package), Level::assumed),
              {package.name + " requires it"});
      }
    }
  }

  /// Decides about the GPU packages that only libraries may import.
  void settle_possible() {
    for (auto& [package, use] : uses_) {
      if (use.level != Level::possible || !is_for_gpu(*package)) continue;
      const bool is_add_on = builds_on_framework(*package);
      if (is_add_on && is_unguarded_.contains(package) && !owners_.is_required(*package) &&
          !is_by_argument(*package))
        use.level = Level::assumed;
      if (!is_add_on && is_primary(*package)) use.level = Level::unreached;
    }
  }

  /// Whether the package could come to count once its files are known. That takes what
  /// read_imports() may find: an import of a GPU package, or of one that builds on a framework.
  bool may_count(const Package& package) const {
    if (level_of(package) > Level::unreached) return true;
    return !libraries_.empty() &&
           (builds_on_framework(package) || (is_for_gpu(package) && !is_primary(package)));
  }

  /// The top modules of the GPU packages that count, though their import is not certain.
  std::vector<std::pair<std::string, Strings>> modules_assumed() const {
    std::vector<std::pair<std::string, Strings>> modules;
    for (const auto& [name, package] : owners_.all()) {
      const bool has_core =
          features_of(*package).empty()
              ? with_kernels_.contains(name)
              : std::ranges::any_of(features_of(*package), [](const Feature* one) {
                  return one->use == Feature::Use::core;
                });
      const std::string module = replace_all(name, "-", "_");
      if (level_of(*package) == Level::assumed && has_core && is_unguarded_.contains(package) &&
          has(owners_.of_top_module(module), package))
        modules.emplace_back(module, uses_.at(package).via);
    }
    return modules;
  }

  /// A strict umask closes whole packages. No `except ImportError` catches what a closed file
  /// raises, so it stops the job even where the import is optional. A closed directory is imported
  /// as an empty namespace, which an optional import may survive.
  void add_closed_package(const PythonRun& run, std::vector<JobFault>& faults) const {
    const auto is_forbidden = [](const JobFault& one) {
      return one.kind == JobFault::Kind::forbidden && one.doubt.empty();
    };
    if (run.process.user.id == 0 || std::ranges::any_of(faults, is_forbidden)) return;
    for (const auto& [name, package] : owners_.all()) {
      if (level_of(*package) != Level::assumed) continue;
      for (const std::string& top : owners_.top_modules_of(*package)) {
        const std::string file = join_path(package->home, top + "/__init__.py");
        const std::string obstacle =
            source_.tree->resolve(file)
                ? run.process.user.obstacle_to(User::Access::read, file, *source_.tree)
                : "";
        if (obstacle.empty()) continue;
        faults.push_back({.kind = JobFault::Kind::forbidden,
                          .subject = file,
                          .detail = obstacle,
                          .via = uses_.at(package).via});
        if (obstacle != source_.tree->resolve(file))
          faults.back().doubt = "the job may run without this package";
        return;
      }
    }
  }

  bool reaches_gpu_package() const {
    return std::ranges::any_of(uses_, [&](const auto& one) {
      return one.second.level == Level::imported && is_for_gpu(*one.first);
    });
  }

  PackageUse use_of(const Package& package) const {
    const auto found = uses_.find(owners_.named(package.name));
    return found != uses_.end() ? found->second : PackageUse();
  }

 private:
  Level level_of(const Package& package) const {
    const auto found = uses_.find(&package);
    return found != uses_.end() ? found->second.level : Level::unreached;
  }

  void raise(const Package& package, Level level, const Strings& via) {
    if (level <= level_of(package)) return;
    uses_[&package] = {level, via};
    pending_.push_back(&package);
  }

  std::vector<const Feature*> features_of(const Package& package) const {
    return matrix_.features_of(package.name, package.version);
  }
  bool is_primary(const Package& package) const {
    return std::ranges::any_of(features_of(package), &Feature::is_primary);
  }
  bool builds_on_framework(const Package& package) const {
    return std::ranges::any_of(requirements_of(package), [&](const Package* required) {
      return level_of(*required) >= Level::assumed && is_primary(*required);
    });
  }

  bool is_by_argument(const Package& package) const {
    return std::ranges::any_of(features_of(package), &Feature::is_chosen_by_argument);
  }
  bool is_for_gpu(const Package& package) const { return gpu_packages_.contains(&package); }

  std::vector<const Package*> requirements_of(const Package& package) const {
    std::vector<const Package*> required;
    for (const std::string& line : package.requirements) {
      const auto requirement =
          contains(line, "extra ==") ? std::nullopt : PackageRequirement::parse(line);
      const Package* other = requirement && requirement->applies(linux_markers()) != false
                                 ? owners_.named(requirement->name)
                                 : nullptr;
      if (other != nullptr) required.push_back(other);
    }
    return required;
  }

  /// The top modules of the GPU packages that nothing is yet known to import outside a `try`.
  Strings undecided_gpu_modules() const {
    Strings undecided;
    for (const auto& [name, other] : owners_.all()) {
      if (level_of(*other) == Level::imported || is_unguarded_.contains(other) ||
          !gpu_packages_.contains(other))
        continue;
      for (std::string& top : owners_.top_modules_of(*other)) add_once(undecided, std::move(top));
    }
    return undecided;
  }

  /// A framework does not count as such, since its profile already says what it needs.
  bool works_with_gpu_packages(const Package& package) const {
    const auto names_gpu_package = [&](const std::string& line) {
      const Package* other = owners_.named(line.substr(0, line.find_first_of(" <>=!~[;(")));
      return other != nullptr && is_for_gpu(*other);
    };
    return !is_primary(package) && std::ranges::any_of(package.requirements, names_gpu_package);
  }

  /// Reads all of a library, for the imports in files that the job may come to later.
  void read_imports(const Package& package) {
    const Strings undecided = undecided_gpu_modules();
    if (undecided.empty()) return;
    for (const auto& [path, statements] :
         imports_anywhere_in(package, undecided, owners_, source_, reader_, threads_)) {
      for (const ImportStatement& statement : statements) {
        for (const Package* other :
             owners_.of_top_module(statement.module.substr(0, statement.module.find('.')))) {
          if (statement.is_guarded) is_guarded_.emplace(&package, other);
          if (!statement.is_guarded && other != &package) is_unguarded_.insert(other);
          if (level_of(*other) == Level::unreached)
            raise(*other, Level::possible,
                  {text("{}:{}", relative_to(path, package.home), statement.line)});
        }
      }
    }
  }

  const Source& source_;
  const Matrix& matrix_;
  const FileReader& reader_;
  const ModuleOwners& owners_;
  unsigned threads_;
  std::set<std::string> with_kernels_;
  std::set<const Package*> gpu_packages_;
  std::map<const Package*, PackageUse> uses_;
  std::vector<const Package*> pending_;
  /// The packages that count, and that work with GPU packages.
  std::set<const Package*> libraries_;
  /// A package, and another that it imports in a `try` that swallows the failure.
  std::set<std::pair<const Package*, const Package*>> is_guarded_;
  /// The packages that some other code imports outside such a `try`.
  std::set<const Package*> is_unguarded_;
};

void save_uses(const PackageMarker& marker, const std::vector<Package>& packages, JobTrace& trace) {
  for (const Package& package : packages) {
    const bool is_in_its_sites = has(trace.sites, package.home);
    if (package.kind == PackageKind::python) {
      if (const PackageUse use = is_in_its_sites ? marker.use_of(package) : PackageUse();
          use.level > Level::unreached)
        trace.packages[package.record] = use;
    } else if (package.kind != PackageKind::dpkg) {
      // No record of pip's tells what uses such a package, so it counts if the job's Python could.
      const auto is_beside = [&](const std::string& site) { return is_within(site, package.home); };
      if (!is_site_directory(package.home) && package.kind == PackageKind::directory)
        trace.packages[package.record] = {Level::assumed};
      if (std::ranges::any_of(trace.sites, is_beside))
        trace.packages[package.record] = {Level::assumed};
    }
  }
}

}  // namespace

std::set<std::string> directories_beyond(const TracedJob& job, const Source& source,
                                         const Matrix& matrix, const FileReader& reader) {
  if (!job.trace.is_complete()) return {};
  const ModuleOwners& owners = *job.owners;
  PackageMarker marker(source, matrix, reader, owners, Inventory(), 1);
  for (const PythonRun& run : job.runs) {
    if (run.process.is_decisive) marker.add_certain(run);
  }
  if (!marker.reaches_gpu_package()) return {};
  for (const PythonRun& run : job.runs) marker.add_possible(run);
  marker.spread(false);
  marker.settle_possible();

  const auto may_count = [&](const Package* package) { return marker.may_count(*package); };
  std::set<std::string> beyond;
  for (const std::string& site : job.trace.sites) {
    for (const std::string& name : source.tree->list(site)) {
      const auto& packages = owners.of_entry(name);
      if (!packages.empty() && std::ranges::none_of(packages, may_count))
        beyond.insert(join_path(site, name));
    }
  }
  const bool has_vendor_wheels = std::ranges::any_of(owners.all(), [&](const auto& one) {
    return matrix.is_vendor_wheel(one.first) && marker.use_of(*one.second).level >= Level::assumed;
  });
  for (const std::string& toolkit :
       has_vendor_wheels ? find_toolkits(*source.tree, source.environment) : Strings())
    beyond.insert(toolkit);
  return beyond;
}

void add_job_packages(const TracedJob& job, const Source& source, const Matrix& matrix,
                      const FileReader& reader, unsigned threads, Inventory& inventory) {
  JobTrace& trace = inventory.job.emplace(job.trace);
  const ModuleOwners& owners = *job.owners;
  RequirementCheck requirements(source, matrix, reader, owners);
  PackageMarker marker(source, matrix, reader, owners, inventory, threads);
  for (const PythonRun& run : job.runs) {
    if (!job.may_fetch) add_import_faults(run, source, owners, matrix, trace.faults);
    if (!job.may_fetch) requirements.add_faults(run, trace.faults);
    if (run.process.is_decisive) marker.add_certain(run);
    note_asked_features(run.imports, matrix, inventory);
  }
  if (trace.is_complete() && !marker.reaches_gpu_package())
    trace.why_incomplete = "the job may not import any GPU package";
  if (trace.is_complete()) {
    for (const PythonRun& run : job.runs) marker.add_possible(run);
    marker.spread(true);
    marker.settle_possible();
    marker.add_closed_package(job.runs.back(), trace.faults);
    for (const auto& [module, via] : marker.modules_assumed()) {
      const PythonRun& last = job.runs.back();
      PythonRun more{last.process, last.path,
                     ImportTracer(last.tracer).run({{PythonEntry::Kind::imported_module, module}}),
                     last.tracer};
      more.process.via = via;
      add_import_faults(more, source, owners, matrix, trace.faults);
      requirements.add_faults(more, trace.faults);
      for (const ImportedModule& one : more.imports.certain) {
        if (one.kind == FoundModule::Kind::native)
          trace.files.emplace(source.tree->resolve(one.path).value_or(""), via);
      }
    }
  }
  save_uses(marker, inventory.packages, trace);
}

}  // namespace imgcheck
