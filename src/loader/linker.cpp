// Which copy of a library gets loaded depends on who asks for it. If libtorch_cuda.so needs
// libcudnn.so.9, the answer may come from its own RPATH, from LD_LIBRARY_PATH, or from a copy that
// `import torch` has already opened by its path. So no table of names to files can be right for a
// whole image.
//
// Instead, each file of GPU code is a load root. For each one, Startup builds the process in which
// it would really be loaded, and this file records every dependency of that process with the step
// of the search that found it. For a name that is not found, it also looks for copies elsewhere, so
// that a finding can say "it is at X, and nothing puts that on the path".

#include "loader/linker.hpp"

#include "loader/compilers.hpp"
#include "loader/driver_files.hpp"
#include "loader/entries.hpp"
#include "loader/installs.hpp"
#include "loader/jobs/job_demands.hpp"
#include "loader/jobs/package_imports.hpp"
#include "loader/needs.hpp"
#include "loader/symbol_check.hpp"
#include "scan/packages.hpp"
#include "util/parallel.hpp"
#include "util/path.hpp"

namespace imgcheck {
namespace {

/// "libcudnn.so" of "libcudnn.so.9"
std::string up_to_so(std::string_view name) {
  return std::string(name.substr(0, name.find(".so"))) + ".so";
}

class Linker {
 public:
  Linker(System& system, InstalledWheels& installed, const Inventory& inventory,
         const Matrix& matrix)
      : system_(system),
        installed_(installed),
        inventory_(inventory),
        matrix_(matrix),
        startup_(system, installed, inventory, matrix),
        symbols_(system, inventory, matrix) {
    for (const File& file : inventory.files) {
      if (const auto name = base_name(file.path); contains(name, ".so"))
        paths_by_stem_[up_to_so(name)].push_back(file.path);
    }
  }

  Linkage run(const Catalog& catalog) {
    read_likely_symbols(catalog);
    for (const Component& component : catalog.components) {
      const std::size_t first = linkage_.load_roots.size();
      const std::vector<const File*> entries = entries_of(component, catalog, matrix_);
      for (const File* file : entries)
        add_load_root(*file, &component, features_opened_by(*file, entries, component, catalog));
      add_compilers(component, first);
    }
    const bool on_their_own = linkage_.load_roots.empty();
    add_job_roots(catalog);
    for (const VendorCopy& copy : catalog.vendors) {
      for (const File* file : copy.files) {
        if (file->named || (on_their_own && file == copy.files.front()))
          add_load_root(*file, nullptr, {});
      }
    }
    if (!system_.is_loose_files()) {
      Process bare(system_, {.is_supplied = [](const std::string&) { return false; }});
      bare.start("");
      linkage_.driver_search = driver_search(system_, bare, std::nullopt);
      linkage_.driver_files = find_driver_files(system_, inventory_, linkage_, matrix_);
    }

    linkage_.needs = look_up_needs(catalog, matrix_, system_, startup_, installed_);
    return std::move(linkage_);
  }

 private:
  /// The roots are linked one by one, but most of what they load can be read side by side first.
  void read_likely_symbols(const Catalog& catalog) {
    std::vector<std::size_t> likely;
    for (const File& file : inventory_.files) {
      if (file.binary->kind == FileKind::shared_library &&
          (catalog.owner_of(file) != nullptr || catalog.copy_by_file.contains(&file)))
        likely.push_back(inventory_.index_of(file));
    }
    system_.read_symbols(likely);
  }

  /// The job loads its native modules whether or not they have to do with the GPU.
  void add_job_roots(const Catalog& catalog) {
    std::set<std::size_t> done;
    for (const LoadRoot& root : linkage_.load_roots) done.insert(root.entry);
    for (std::size_t index = 0; index < inventory_.files.size(); ++index) {
      const File& file = inventory_.files[index];
      if (inventory_.is_imported(file) && !done.contains(index) &&
          catalog.owner_of(file) != nullptr)
        add_load_root(file, catalog.owner_of(file), {});
    }
  }

  /// The files that go by that name or another version of it: scanned, in a wheel, or on a search
  /// path.
  Strings copies_of(const std::string& name, const Strings& sites, const Strings& searched) const {
    const std::string stem = up_to_so(name);
    Strings paths;
    if (const auto scanned = paths_by_stem_.find(stem); scanned != paths_by_stem_.end())
      paths = scanned->second;
    Strings directories = searched;
    for (const std::string& pattern : matrix_.wheel_directories) {
      for (std::string& directory : startup_.sites().find(sites, pattern))
        directories.push_back(std::move(directory));
    }
    for (const SearchPlace& place : system_.system_places(name))
      directories.push_back(place.directory);
    if (!system_.is_loose_files()) directories.emplace_back("/usr/local/cuda/lib64");
    for (const std::string& directory : directories) {
      for (const std::string& entry : system_.tree().list(directory)) {
        const auto real = entry.starts_with(stem)
                              ? system_.tree().resolve(join_path(directory, entry))
                              : std::nullopt;
        if (real && system_.is_visible(*real)) add_once(paths, *real);
      }
    }
    return paths;
  }

  void explain_miss(Dependency& dependency, const File& entry, const Component* component,
                    const Strings& sites) {
    for (const std::string& path : copies_of(dependency.name, sites, dependency.searched)) {
      dependency.elsewhere.push_back(system_.shown_path(path));
      if (const std::string closed = system_.closed_part_of(path);
          !closed.empty() && base_name(path).starts_with(dependency.name)) {
        dependency.obstacle = closed;
        dependency.obstacle_cause = Dependency::kForbidden;
      }
    }
    if (!startup_.in_wheels(sites, dependency.name).empty()) {
      dependency.remedy = startup_.preload_call(component, entry);
      dependency.remedy_is_call = !dependency.remedy.empty();
      // By the time that a library is opened by name, a job has often imported another framework.
      if (dependency.remedy.empty() && dependency.kind != DependencyKind::linked)
        dependency.remedy = startup_.preloading_import(sites, dependency.name);
    }
    const Profile* profile = component != nullptr ? component->profile : nullptr;
    if (profile != nullptr && matches_any(profile->optional_libraries, dependency.name))
      dependency.kind = DependencyKind::optional;
  }

  void add_driver_imports(std::size_t file) {
    if (!seen_for_driver_imports_.insert(file).second) return;
    const auto is_driver = [&](const std::string& name) { return is_core_driver_name(name); };
    const Symbols* symbols =
        std::ranges::any_of(system_.file(file).binary->dynamic.needed, is_driver)
            ? system_.symbols(file)
            : nullptr;
    if (symbols == nullptr) return;
    DriverImports imports{file};
    for (const Import& symbol : symbols->imports()) {
      if ((symbol.name.starts_with("cu") || symbol.name.starts_with("nvml")) &&
          matrix_.is_driver_symbol(symbol.name, true))
        imports.names.push_back(symbol.name);
    }
    if (!imports.names.empty()) linkage_.driver_imports.push_back(std::move(imports));
  }

  void add_load_root(const File& file, const Component* component,
                     const std::vector<const Feature*>& features) {
    const Binary& binary = *file.binary;
    if (!binary.loadable() || !binary.problem.empty() || binary.cpu != system_.cpu()) return;
    LoadRoot load_root{inventory_.index_of(file)};
    Process process = startup_.load(load_root.entry, component);
    startup_.open_at_run_time(process, load_root.entry, component, features);
    const auto object = process.object_of(load_root.entry);
    if (!object) return;
    std::vector<std::size_t> loaded;
    for (const Process::Object& one : process.objects()) loaded.push_back(one.file);
    system_.read_symbols(loaded);
    const Strings sites = startup_.sites().of(file);
    for (const std::size_t other : process.closure(*object)) {
      add_driver_imports(process.objects()[other].file);
      for (Dependency dependency : process.objects()[other].dependencies) {
        if (!dependency.to && !system_.is_loose_files())
          explain_miss(dependency, file, component, sites);
        load_root.dependencies.push_back(std::move(dependency));
      }
    }
    Strings searched;
    for (const SearchPlace& place : process.search_path(object))
      searched.push_back(place.directory);
    std::map<std::string, Strings> copies;
    load_root.missing_symbols = symbols_.run(process, *object, [&](const std::string& name) {
      const auto [place, is_new] = copies.try_emplace(name);
      if (is_new) place->second = copies_of(name, sites, searched);
      return place->second;
    });
    load_root.refuses_executable_stack = binary.kind == FileKind::shared_library &&
                                         !sites.empty() && process.refuses_executable_stack();
    if (!system_.is_loose_files())
      load_root.driver_search = driver_search(system_, process, object);
    linkage_.load_roots.push_back(std::move(load_root));
  }

  void add_compilers(const Component& component, std::size_t first_root) {
    const File& file = *component.all_files.front();
    if (component.profile == nullptr || !file.package) return;
    // A CPU build compiles nothing for a GPU.
    if (!component.profile->compiles && !component.has_loadable_kernels()) return;
    std::vector<const LoadRoot*> load_roots;
    for (std::size_t index = first_root; index < linkage_.load_roots.size(); ++index)
      load_roots.push_back(&linkage_.load_roots[index]);
    for (const Compiler& compiler : matrix_.compilers) {
      if (!has(component.profile->compilers, compiler.key)) continue;
      linkage_.compilers.emplace(
          *file.package, find_compiler(compiler, system_, startup_.sites().of(file), load_roots));
    }
  }

  System& system_;
  InstalledWheels& installed_;
  const Inventory& inventory_;
  const Matrix& matrix_;
  Startup startup_;
  SymbolCheck symbols_;
  Linkage linkage_;
  std::map<std::string, Strings> paths_by_stem_;
  std::set<std::size_t> seen_for_driver_imports_;
};

/// Some packages were scanned only in case the job reached them. The loader still finds such a file
/// if something that the job loads links it.
void drop_unreached_files(const JobTrace& job, const Matrix& matrix, Inventory& inventory) {
  std::erase_if(inventory.files, [&](const File& file) {
    const Package* package = inventory.package_of(file);
    return package != nullptr && package->kind == PackageKind::python &&
           !job.packages.contains(package->record) && !inventory.is_imported(file) &&
           file.rival_packages.empty() && library_of(file, matrix) == nullptr;
  });
}

void note_numpy(InstalledWheels& installed, Inventory& inventory) {
  for (const File& file : inventory.files) {
    if (!file.package || !file.binary->is_built_for_numpy_1()) continue;
    Package& package = inventory.packages[*file.package];
    const InstalledWheels::Wheels& wheels = installed.in(package.home);
    if (const auto numpy = wheels.find("numpy"); numpy != wheels.end())
      package.numpy_beside = numpy->second.version;
  }
}

void list_not_captured(const Source& source, Inventory& inventory) {
  for (const auto& [path, part] : source.tree->not_captured()) {
    inventory.unchecked.push_back(
        {source.shown_path(path),
         part == RecordPart::loader_configuration ? UncheckedFile::kLoaderConfiguration
                                                  : "not-captured",
         "it had passed in the archive before it was known to matter; check the unpacked files"});
  }
}

/// Notes the layer of every path that a finding may name.
void note_layers(const Tree& tree, Inventory& inventory) {
  const auto note = [&](const std::string& path) {
    const auto real = path.empty() ? std::nullopt : tree.resolve(path);
    if (const auto layer = real ? tree.layer_of(*real) : std::nullopt)
      inventory.layer_by_path[path] = *layer;
  };
  for (const File& file : inventory.files) note(file.display_path);
  for (const auto& [state, linkage] : inventory.linkages) {
    for (const DriverFile& file : linkage.driver_files) note(file.path);
    for (const auto& [package, use] : linkage.compilers) note(use.path);
  }
  if (!inventory.machine) return;
  note(inventory.machine->module_path);
  note(inventory.machine->fabric_manager_path);
}

}  // namespace

void link(Inventory& inventory, const Source& source, const Matrix& matrix,
          const FileReader& reader, std::set<CacheState> states, unsigned jobs,
          std::optional<TracedJob> job) {
  if (job) inventory.environment = source.environment;
  if (inventory.root_kind == RootKind::root)
    inventory.machine = find_machine_image(*source.tree, reader);
  if (inventory.root_kind == RootKind::loose_files) states.clear();
  if (states.empty() || inventory.machine) states.insert(CacheState::as_found);
  InstalledWheels installed(*source.tree, jobs);
  examine_installs(source, matrix, installed, jobs, inventory);
  if (job) add_job_packages(*job, source, matrix, reader, jobs, inventory);
  if (!inventory.job || !inventory.job->is_complete())
    follow_package_imports(job, source, matrix, reader, installed, jobs, inventory);

  if (inventory.job && !source.skipped.empty())
    drop_unreached_files(*inventory.job, matrix, inventory);
  add_imported_files(source, reader, inventory);
  note_numpy(installed, inventory);
  add_demands(job, source, matrix, reader, installed, inventory);
  // Freeing the outlines of a thousand modules takes as long as linking a framework.
  const auto freeing = start_beside([&] { job.reset(); });
  const Catalog catalog = make_catalog(inventory, matrix);
  System system(source, inventory, reader, jobs);
  if (states.contains(CacheState::driver_first)) states.insert(CacheState::rebuilt);
  for (const CacheState state : states) {
    if (state == CacheState::driver_first && !system.would_driver_first_differ()) continue;
    system.assume(state);
    inventory.linkages[state] = Linker(system, installed, inventory, matrix).run(catalog);
  }
  const std::size_t first_new = inventory.files.size();
  for (File& file : system.take_new_files()) inventory.files.push_back(std::move(file));
  attribute_packages(*source.tree, reader.classifier(), jobs, inventory, first_new);
  list_not_captured(source, inventory);
  inventory.overlaid_scan_fields = matrix.overlaid_scan_fields;
  if (!inventory.layers.empty()) note_layers(*source.tree, inventory);
}

}  // namespace imgcheck
