#include "loader/jobs/job_tracing.hpp"

#include "scan/packages.hpp"
#include "util/format.hpp"
#include "util/parallel.hpp"

namespace imgcheck {
namespace {

template <typename Base, typename Row>
std::vector<const Base*> pointers_to(const std::vector<Row>& rows) {
  std::vector<const Base*> pointers;
  pointers.reserve(rows.size());
  for (const Row& row : rows) pointers.push_back(&row);
  return pointers;
}

JobFault fault_of(const StartFailure& failure) {
  constexpr std::array kKinds = {JobFault::Kind::no_program, JobFault::Kind::forbidden,
                                 JobFault::Kind::no_user};
  return {.kind = kKinds.at(static_cast<std::size_t>(failure.kind)),
          .subject = failure.subject,
          .detail = failure.where,
          .via = failure.via};
}

/// Packages that have no Python around them are taken as one site.
std::optional<SearchPath> path_for(const JobProcess& process, const Source& source) {
  if (process.entries.empty()) return std::nullopt;
  if (!process.program.empty())
    return search_path_of(*source.tree, process.program, process.environment, process.directory,
                          process.python_options);
  return path_of_loose_packages(source, source.base);
}

/// Most builds of Python export the PyInit_ function of each module that is compiled in.
std::function<Truth(const std::string&)> built_in_modules_of(const std::string& interpreter,
                                                             const SearchPath& path,
                                                             const Tree& tree,
                                                             const FileReader& reader) {
  const std::string library =
      text("{}/lib{}.so.1.0", parent_path(path.standard_library), base_name(path.standard_library));
  for (const std::string& file : {interpreter, library}) {
    const auto real = file.empty() ? std::nullopt : tree.resolve(file);
    auto symbols =
        real ? reader.look_up(tree, *real, RecordPart::symbols).record.symbols : std::nullopt;
    if (!symbols || !symbols->exports({"PyInit_posix", ""})) continue;
    return [symbols = std::move(*symbols)](const std::string& name) {
      static const Strings of_core = {"sys",
                                      "builtins",
                                      "marshal",
                                      "_warnings",
                                      "__main__",
                                      "_frozen_importlib",
                                      "_frozen_importlib_external"};
      return truth_of(has(of_core, name) || symbols.exports({"PyInit_" + name, ""}));
    };
  }
  return [](const std::string& /*any*/) { return Truth::maybe; };
}

class JobTracer {
 public:
  JobTracer(const Source& source, const Matrix& matrix, const FileReader& reader, TracedJob& job)
      : source_(source),
        tree_(*source.tree),
        matrix_(matrix),
        reader_(reader),
        job_(job),
        trace_(job.trace) {}

  void add(const JobProcess& process, std::optional<SearchPath> path) {
    if (process.is_decisive && !process.program.empty())
      trace_.files.emplace(tree_.resolve(process.program).value_or(""), process.via);
    if (process.entries.empty()) return;
    if (!path) return leave_open(text("the standard library of {} was not found", process.program));
    path->directories.insert(path->directories.begin(), process.first_directories.begin(),
                             process.first_directories.end());
    for (const std::string& directory : path->directories) {
      const auto overlaps = [&](const std::string& mount) {
        return is_within(directory, normal_path(mount)) ||
               (has(path->sites, directory) && is_within(normal_path(mount), directory));
      };
      if (std::ranges::none_of(source_.job.mounts, overlaps)) continue;
      job_.may_fetch = true;
      leave_open("a mount lies on Python's search path, at " + directory);
    }
    path->is_incomplete = path->is_incomplete || job_.may_fetch;
    PythonRun run = follow_imports(process, std::move(*path));
    if (process.is_decisive && !job_.may_fetch) check_permissions(run);
    leave_open(run.imports.why_incomplete);
    run.path.is_incomplete = run.path.is_incomplete || !run.imports.why_incomplete.empty();
    add_run(job_.runs.emplace_back(std::move(run)));
  }

 private:
  void leave_open(const std::string& why) {
    if (trace_.is_complete()) trace_.why_incomplete = why;
  }

  PythonRun follow_imports(const JobProcess& process, SearchPath path) const {
    ImportTracer tracer = tracer_for(process, path, tree_, matrix_, reader_);
    ImportTrace imports = tracer.run(process.entries);
    return {process, std::move(path), std::move(imports), std::move(tracer)};
  }

  /// Python does not open a source file whose cached bytecode it can read.
  bool has_readable_bytecode(const ImportedModule& module, const PythonRun& run) const {
    const std::string cached = text("{}/__pycache__/{}.cpython-{}.pyc", parent_path(module.path),
                                    split(base_name(module.path), ".").front(), run.path.tag);
    return tree_.resolve(cached) &&
           run.process.user.obstacle_to(User::Access::read, cached, tree_).empty();
  }

  /// Python imports a closed directory as an empty namespace. Gives the run that follows from that,
  /// if it is a library's subpackage from which nothing is then missed.
  std::optional<PythonRun> run_without(const ImportedModule& module, const std::string& obstacle,
                                       const PythonRun& run) const {
    const auto names_it = [&](const auto& use) {
      return (use.first + ".").starts_with(module.name + ".");
    };
    if (!contains(module.name, ".") || !is_library_path(module.path) ||
        tree_.resolve(parent_path(module.path)) != obstacle ||
        std::ranges::any_of(run.imports.uses, names_it))
      return std::nullopt;
    SearchPath path = run.path;
    path.closed_directory = parent_path(module.path);
    PythonRun without = follow_imports(run.process, std::move(path));
    if (without.imports.failures.size() > run.imports.failures.size()) return std::nullopt;
    return without;
  }

  /// The first module that the job's user may not read, or null.
  const ImportedModule* first_closed_module(const PythonRun& run) const {
    const auto closed =
        std::ranges::find_if(run.imports.certain, [&](const ImportedModule& module) {
          return !run.process.user.obstacle_to(User::Access::read, module.path, tree_).empty() &&
                 !has_readable_bytecode(module, run);
        });
    return closed != run.imports.certain.end() ? &*closed : nullptr;
  }

  JobFault fault_for_closed(const ImportedModule& module, const PythonRun& run) const {
    return {.kind = JobFault::Kind::forbidden,
            .subject = module.path,
            .detail = run.process.user.obstacle_to(User::Access::read, module.path, tree_),
            .via = run.chain_to(module.via)};
  }

  /// Where the job may survive a closed module, `run` becomes the run without it.
  void check_permissions(PythonRun& run) {
    const ImportedModule* closed = first_closed_module(run);
    if (closed == nullptr) return;
    JobFault fault = fault_for_closed(*closed, run);
    if (auto without = run_without(*closed, fault.detail, run)) {
      fault.doubt = "the job may run without " + closed->name;
      run = std::move(*without);
      if (const ImportedModule* next = first_closed_module(run))
        fault = fault_for_closed(*next, run);
    }
    trace_.faults.push_back(std::move(fault));
  }

  void add_run(const PythonRun& run) {
    trace_.interpreter = run.process.program;
    trace_.directory = run.process.directory;
    if (!run.process.is_decisive) return;
    trace_.statements.insert(trace_.statements.end(), run.imports.statements.begin(),
                             run.imports.statements.end());
    for (const ImportedModule& module : run.imports.certain) {
      if (!module.name.empty()) trace_.modules.push_back(module.name);
      if (module.kind == FoundModule::Kind::native)
        trace_.files.emplace(tree_.resolve(module.path).value_or(""), run.chain_to(module.via));
    }
    for (const Feature& feature : matrix_.features) {
      for (const auto& [name, file] : run.imports.uses) {
        if (matches_any(feature.used_as, name)) trace_.features.emplace(feature.id, file);
      }
    }
  }

  const Source& source_;
  const Tree& tree_;
  const Matrix& matrix_;
  const FileReader& reader_;
  TracedJob& job_;
  JobTrace& trace_;
};

}  // namespace

Strings PythonRun::chain_to(const Strings& via_imports) const {
  Strings via = process.via;
  via.insert(via.end(), via_imports.begin(), via_imports.end());
  return via;
}

ImportTracer tracer_for(const JobProcess& process, const SearchPath& path, const Tree& tree,
                        const Matrix& matrix, const FileReader& reader) {
  ModuleFinder finder(tree, path);
  const auto is_installed = [&](const PackageRequirement& one) {
    const auto version = finder.version_of(one.name);
    return version && one.allows(*version);
  };
  std::vector<const ModuleFacts*> facts;
  for (const ModuleRow& row : matrix.modules) {
    if (row.only_beside.empty() || std::ranges::any_of(row.only_beside, is_installed))
      facts.push_back(&row);
  }
  return ImportTracer(
      {std::move(finder),
       [&tree, &reader](const std::string& file) { return read_outline(tree, reader, file); },
       std::move(facts), process.environment,
       built_in_modules_of(process.program, path, tree, reader), reader.threads()});
}

void note_asked_features(const ImportTrace& imports, const Matrix& matrix, Inventory& inventory) {
  for (const Feature& feature : matrix.features) {
    for (const std::string& pattern : feature.used_as) {
      const auto first =
          imports.library_uses.lower_bound(pattern.substr(0, pattern.find_first_of("*[")));
      if (first != imports.library_uses.end() && matches(pattern, *first))
        add_once(inventory.asked_features, feature.id);
    }
  }
}

SearchPath path_of_loose_packages(const Source& source, const std::string& site) {
  const auto is_package = [](const UncheckedFile& file) {
    return file.kind == UncheckedFile::kPackage;
  };
  SearchPath path{
      .python = source.wheels ? source.wheels->python : Version(),
      .is_incomplete = !source.wheels || std::ranges::any_of(source.unchecked, is_package)};
  path.add_site(*source.tree, site);
  return path;
}

std::optional<Outline> read_outline(const Tree& tree, const FileReader& reader,
                                    const std::string& path) {
  const auto real = tree.resolve(path);
  if (!real) return std::nullopt;
  if (tree.node(*real).size == 0) return Outline();
  return std::move(reader.look_up(tree, *real, RecordPart::python_outline, path).record.outline);
}

std::optional<TracedJob> trace_job(Source& source, const Matrix& matrix, const FileReader& reader) {
  const FollowedJob followed = follow_job(source, pointers_to<Launcher>(matrix.launchers));
  if (followed.shown_command.empty()) return std::nullopt;
  TracedJob job{
      {followed.shown_command, source.job.origin, source.job.user, followed.why_incomplete},
      {},
      followed.may_fetch,
      followed.commands};
  for (const StartFailure& failure : followed.failures)
    job.trace.faults.push_back(fault_of(failure));
  std::vector<std::optional<SearchPath>> paths;
  for (const JobProcess& process : followed.processes) {
    const auto& path = paths.emplace_back(path_for(process, source));
    for (const std::string& site : path ? path->sites : Strings()) add_once(job.trace.sites, site);
  }
  auto owners = start_beside([&, sites = job.trace.sites] {
    return std::make_unique<ModuleOwners>(*source.tree, sites, reader.threads());
  });
  JobTracer tracer(source, matrix, reader, job);
  for (std::size_t index = 0; index < paths.size(); ++index)
    tracer.add(followed.processes[index], std::move(paths[index]));
  job.owners = owners.get();
  if (!followed.processes.empty()) source.environment = followed.processes.back().environment;
  return job;
}

void add_imported_files(const Source& source, const FileReader& reader, Inventory& inventory) {
  const std::size_t first = inventory.files.size();
  std::set<std::string> missing;
  if (inventory.job) {
    for (const auto& [path, via] : inventory.job->files) missing.insert(path);
  }
  for (const auto& [path, import] : inventory.imported_files) missing.insert(path);
  for (const File& file : inventory.files) missing.erase(file.real_path);
  for (const std::string& path : missing) {
    // A part of a package that was left out with --libs would look like a broken package.
    const auto holds_it = [&](const std::string& directory) { return is_within(path, directory); };
    if (contains(path, "-packages/") && std::ranges::none_of(source.skipped, holds_it)) continue;
    Binary binary = reader.look_up(*source.tree, path, RecordPart::code).record.binary;
    if (binary.loadable())
      inventory.files.push_back(
          {source.shown_path(path), path, path, std::make_shared<const Binary>(std::move(binary))});
  }
  if (inventory.files.size() > first)
    attribute_packages(*source.tree, reader.classifier(), 1, inventory, first);
}

}  // namespace imgcheck
