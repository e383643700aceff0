// Finds the load roots that matter on a target, and limits the severity for those that have no
// kernels and only call NVIDIA's libraries.

#include <algorithm>
#include <functional>
#include <set>

#include "analysis/severity_limits.hpp"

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

/// A file with no kernels is often a plug-in, one of several, for hardware that may not be there.
void limit_callers(Context& context) {
  const bool has_own_code =
      std::any_of(context.catalog.components.begin(), context.catalog.components.end(),
                  std::mem_fn(&Component::has_loadable_kernels));
  std::set<const Component*> working;
  for (const LoadedRoot& root : context.loaded_roots) {
    if (!is_broken(*root.load_root)) working.insert(root.unit->component);
  }
  for (Unit& caller : context.callers) {
    if (caller.file->named) continue;
    if (working.contains(caller.component)) {
      caller.max_severity = Severity::note;
      caller.downgrade_reason = "it has no kernels, and other parts of its package do load";
    } else if (has_own_code && caller.component->framework == nullptr) {
      caller.max_severity = Severity::warning;
      caller.downgrade_reason = "it has no kernels of its own";
    }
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
    if (const auto owner = context.catalog.component_by_file.find(entry);
        unit == nullptr && owner != context.catalog.component_by_file.end()) {
      unit = &context.callers.emplace_back(Unit{entry, &context.catalog.components[owner->second]});
    }
    if (unit != nullptr && unit->in_use() && entry->binary->cpu == context.cpu)
      context.loaded_roots.push_back({&load_root, unit, loads_of(load_root)});
  }
  limit_callers(context);
}

}  // namespace imgcheck
