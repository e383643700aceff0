// Finds the load roots that matter on a target, and how much it matters when one cannot be loaded.
// For a file with kernels that is mostly settled already. The others are extension modules, and
// programs that call NVIDIA's libraries.

#include <algorithm>
#include <functional>
#include <set>

#include "reach/marking.hpp"
#include "util/path.hpp"

namespace imgcheck {
namespace {

std::map<std::size_t, DependencyKind> loads_of(const LoadRoot& load_root) {
  std::map<std::size_t, DependencyKind> loads = {{load_root.entry, DependencyKind::linked}};
  for (bool changed = true; changed;) {
    changed = false;
    for (const Dependency& dependency : load_root.dependencies) {
      const auto from = loads.find(dependency.from);
      if (!dependency.to || from == loads.end()) continue;
      const DependencyKind kind = std::max(dependency.kind, from->second);
      const auto [place, is_new] = loads.try_emplace(*dependency.to, kind);
      changed = changed || is_new || kind < place->second;
      place->second = std::min(place->second, kind);
    }
  }
  return loads;
}

/// Whether an import loads the file: by the job, by its package's `__init__.py` or by the matrix.
bool is_loaded_by_import(const File& file, const Component& component, const Context& context) {
  if (context.job.loads(file)) return true;
  if (component.package == nullptr) return false;
  const std::string path = path_in_package(file, *component.package);
  return component.package->imports(path) ||
         (component.profile != nullptr && matches_any(component.profile->startup, path));
}

/// Gives false when neither a feature nor the package's import says how much the file matters.
bool mark_by_profile(Unit& caller, const Context& context) {
  const bool is_imported = is_loaded_by_import(*caller.file, *caller.component, context);
  const FeatureUse* use =
      is_imported ? context.core_feature_of(caller.component->package) : nullptr;
  if (use == nullptr) use = context.feature_of(*caller.file);
  if (use != nullptr) caller.assign_to(*use, context.features());
  if (use != nullptr && use->feature->picks_files)
    caller.mark.limit_to(Mark::unreached("the package skips files that fail to load"));
  return use != nullptr || is_imported;
}

/// A module that has nothing to do with the GPU matters as much as the package that imports it.
bool mark_by_importer(Unit& caller, const Context& context) {
  const auto found = context.inventory.imported_files.find(caller.file->real_path);
  if (found == context.inventory.imported_files.end() || context.job.loads(*caller.file))
    return false;
  const auto importer =
      std::ranges::find(context.inventory.packages, found->second.importer, &Package::record);
  if (importer == context.inventory.packages.end()) return false;
  caller.mark = context.mark_of(*importer);
  caller.mark.via = found->second.via;
  return true;
}

/// A package may ship a back end for each vendor's GPUs, and load the one for the machine.
bool is_for_another_vendor(const Unit& caller) {
  return caller.component->has_loadable_kernels() &&
         (caller.file->binary->is_for_rocm ||
          std::ranges::any_of(words(caller.file->path, "/_."), [](std::string_view word) {
            return has(Strings{"hip", "rocm", "xpu", "sycl", "npu", "musa"}, word);
          }));
}

namespace {

bool uses_gpu(const Unit& unit, const Matrix& matrix) {
  return unit.file->binary->has_kernels() || links_nvidia(*unit.file->binary, matrix);
}

/// The last resort, for a file that neither an import nor a profile explains.
void limit_by_kind(Unit& caller, bool has_other_working_part, bool has_own_code,
                   const Context& context) {
  const Package* package = caller.component->package;
  if (package != nullptr && is_test_file(path_in_package(*caller.file, *package))) {
    caller.mark.limit_to(Mark::unreached("only the package's tests use it"));
  } else if (is_for_another_vendor(caller)) {
    caller.mark.limit_to(Mark::unreached("it is the back end for another vendor's GPUs"));
  } else if (!uses_gpu(caller, context.matrix)) {
    if (!context.matrix.is_core_module(caller.file->path))
      caller.mark.limit_to(Mark::possible("the job may not import this module"));
  } else if (has_other_working_part) {
    caller.mark.limit_to(
        Mark::unreached("it has no kernels, and other parts of its package do load"));
  } else if (has_own_code &&
             (caller.component->profile == nullptr || caller.component->has_loadable_kernels())) {
    caller.mark.limit_to(Mark::possible("it has no kernels of its own"));
  }
}

}  // namespace

/// A file with no kernels that links NVIDIA's libraries is often a plug-in, one of several, for
/// hardware that may not be there.
void mark_callers(Context& context) {
  const bool has_own_code =
      std::ranges::any_of(context.catalog.components, &Component::has_loadable_kernels);
  std::map<const Component*, std::set<const Unit*>> working;
  for (const LoadedRoot& root : context.loaded_roots) {
    if (!is_broken(*root.load_root) && uses_gpu(*root.unit, context.matrix))
      working[root.unit->component].insert(root.unit);
  }
  const auto has_other_working_part = [&](const Unit& caller) {
    const std::set<const Unit*>& parts = working[caller.component];
    return parts.size() > parts.count(&caller);
  };
  for (Unit& caller : context.callers) {
    if (caller.file->named) continue;
    if (mark_by_importer(caller, context)) continue;
    const bool is_by_profile = mark_by_profile(caller, context);
    if (caller.feature == nullptr) caller.mark.limit_to(context.job.of(*caller.file));
    if (auto mark = context.job.loads(*caller.file)) caller.mark = std::move(*mark);
    if (is_by_profile) continue;
    const Package* package = caller.component->package;
    limit_by_kind(caller, has_other_working_part(caller), has_own_code, context);
    if (const FeatureUse* core = context.core_feature_of(package)) caller.mark.limit_to(core->mark);
  }
}

}  // namespace

bool is_broken(const LoadRoot& load_root) {
  return std::any_of(load_root.dependencies.begin(), load_root.dependencies.end(),
                     [](const Dependency& dependency) {
                       return dependency.kind == DependencyKind::linked && !dependency.to;
                     });
}

void find_loaded_roots(Context& context) {
  std::map<const File*, const Unit*> units;
  for (const Unit& unit : context.units) {
    for (const File* file : unit.vendor != nullptr ? unit.vendor->files : std::vector{unit.file})
      units.emplace(file, &unit);
  }
  for (const LoadRoot& load_root : context.linkage.load_roots) {
    const File* entry = &context.file(load_root.entry);
    const Unit*& unit = units[entry];
    // A side library need not have code for the GPU, but it must load if the import loads it.
    if (unit != nullptr && unit->component != nullptr && unit->in_use() &&
        (unit->feature != nullptr ? !unit->feature->is_core : !unit->is_main) &&
        is_loaded_by_import(*entry, *unit->component, context))
      unit = nullptr;
    if (unit == nullptr && context.catalog.owner_of(*entry) != nullptr)
      unit = &context.callers.emplace_back(Unit{entry, context.catalog.owner_of(*entry)});
    if (unit != nullptr && unit->in_use() && entry->binary->cpu == context.cpu)
      context.loaded_roots.push_back({&load_root, unit, loads_of(load_root)});
  }
  mark_callers(context);
}

}  // namespace imgcheck
