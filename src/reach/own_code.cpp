// A package may hold dozens of files of kernels, and the job may load only one. If every file that
// does not fit were an error, PyTorch would fail on a T4 for a linear algebra library that few jobs
// open. So one variant of each file is picked, one file is taken for the package's main one, and
// any other is only possible or unreached. Where the package has a profile, its
// features say which file matters how much. Otherwise these are heuristics, from size and span
// alone.

#include <numeric>

#include "reach/marking.hpp"
#include "util/format.hpp"
#include "util/path.hpp"

namespace imgcheck {
namespace {

using Units = std::vector<Unit*>;

bool driver_is_too_old(const Unit& unit, const Context& context) {
  const auto floor = unit.oldest_driver(context.matrix);
  return floor && context.target.effective_driver() < *floor;
}

bool lacks_libraries(const Unit& unit, const Context& context) {
  const auto& load_roots = context.linkage.load_roots;
  return context.inventory.root_kind != RootKind::loose_files &&
         std::any_of(load_roots.begin(), load_roots.end(), [&](const LoadRoot& load_root) {
           return &context.file(load_root.entry) == unit.file && is_broken(load_root);
         });
}

/// Leaves one of each set of variants in use: the one for the CUDA that it is told to use or that
/// its framework has, or else the one that fits best. Of equals, the one for the newest CUDA wins.
void pick_variants(const Units& units, const Component& component, const Context& context) {
  const Component* leader =
      component.profile != nullptr
          ? context.catalog.framework_beside(component, component.profile->same_cuda_as)
          : nullptr;
  std::optional<Version> wanted = context.cuda_asked_of(component);
  if (!wanted && leader != nullptr && leader->cuda) wanted = leader->cuda->version;
  const auto differs = [&](const Unit& s, std::size_t fields) {
    return wanted && s.cuda && s.cuda->version.first(fields) != wanted->first(fields);
  };
  const auto is_better = [&](const Unit& a, const Unit& b) {
    const auto rank = [&](const Unit& s) {
      return std::tuple(!context.job.loads(*s.file), s.wrong_cpu, differs(s, 1), differs(s, 2),
                        lacks_libraries(s, context), driver_is_too_old(s, context), s.fit.coverage);
    };
    if (rank(a) != rank(b)) return rank(a) < rank(b);
    return a.cuda && b.cuda && a.cuda->version > b.cuda->version;
  };
  std::map<std::string_view, const Unit*> best;
  for (const Unit* unit : units) {
    const Unit*& holder = best[unit->own->variant];
    if (holder == nullptr || is_better(*unit, *holder)) holder = unit;
  }
  for (Unit* unit : units) {
    if (const Unit* picked = best[unit->own->variant];
        picked != unit && !unit->file->named && !context.job.loads(*unit->file))
      unit->picked_instead = picked;
  }
}

/// Wheels often ship their build's test and benchmark programs, which cannot even start.
bool is_stray_program(const Unit& unit, const Unit& main) {
  const Package* package = unit.component->package;
  return unit.file->binary->kind == FileKind::executable &&
         main.file->binary->kind == FileKind::shared_library && package != nullptr &&
         package->kind == PackageKind::python && is_within(unit.file->path, package->home);
}

/// A file that no feature lists matters at most as much as the core of its package.
void assign_feature(Unit& unit, bool is_main, const Context& context) {
  const FeatureUse* core = context.core_feature_of(unit.component->package);
  const FeatureUse* use = context.feature_of(*unit.file);
  if (use == nullptr && is_main) use = core;
  if (use != nullptr) unit.assign_to(*use, context.features());
  if (use == nullptr && core != nullptr) unit.mark.limit_to(core->mark);
  if (use != nullptr && use->feature->picks_files && unit.fit.coverage != Coverage::native &&
      !(use->is_named && context.has_no_file_that_fits(*use))) {
    unit.feature = nullptr;
    unit.mark.limit_to(Mark::unreached("the package loads only the files that match the GPU"));
  }
}

void pick_main(const Units& units, const Component& component, const Context& context) {
  // A small helper may be built for more GPUs than the framework that ships it.
  constexpr std::uint64_t kLargeCode = 64 << 20;
  std::uint64_t most = 0;
  for (const Unit* unit : units) most = std::max(most, unit->file->binary->code_size());
  const std::uint64_t least = most > kLargeCode ? most / 50 : 0;
  const auto rank = [&](const Unit* unit) {
    const Binary& binary = *unit->file->binary;
    const bool listed =
        component.profile != nullptr &&
        matches_any(component.profile->main, std::string(base_name(unit->file->path)));
    const FeatureUse* use = context.feature_of(*unit->file);
    const int by_profile =
        use == nullptr ? 1 : 2 * static_cast<int>(use->feature->use == Feature::Use::core);
    return std::tuple(unit->in_use(), binary.loadable(), by_profile, listed,
                      binary.code_size() >= least, span_of(binary, context.device),
                      binary.code_size());
  };
  Unit* main = *std::max_element(units.begin(), units.end(),
                                 [&](const Unit* a, const Unit* b) { return rank(a) < rank(b); });
  main->is_main = true;
  for (Unit* unit : units) {
    if (unit->file->named) continue;
    assign_feature(*unit, unit == main, context);
    if (unit != main && unit->feature == nullptr)
      unit->mark.limit_to(Mark::possible("it is not the package's main library"));
    if (is_stray_program(*unit, *main))
      unit->mark.limit_to(Mark::unreached("importing the package does not run this program"));
    if (component.damaged)
      unit->mark.limit_to(Mark::possible("other files of the package could not be read"));
  }
}

bool runs(const Unit& unit) {
  return unit.is_main && !unit.wrong_cpu && unit.fit.coverage <= Coverage::partial;
}

/// Kernels that are only for single GPUs (sm_90a) are fast paths, where the package requires
/// another that has general ones.
const Component* fallback_for(const Unit& unit, const Context& context) {
  const auto is_for_single_gpus = [](const FatbinGroup& group) {
    return group.kernels == 0 ||
           std::ranges::all_of(group.codes, [](const fatbin::CodeTarget& code) {
             return !is_digit(code.arch.str().back());
           });
  };
  const Package* package = unit.package();
  if (package == nullptr || unit.component->profile != nullptr ||
      !std::ranges::all_of(unit.file->binary->groups, is_for_single_gpus))
    return nullptr;
  const auto found = std::ranges::find_if(context.catalog.components, [&](const Component& other) {
    return other.package != nullptr && other.profile == nullptr && other.has_loadable_kernels() &&
           other.package->home == package->home &&
           has(other.package->required_by, normal_package_name(package->name));
  });
  return found != context.catalog.components.end() ? &*found : nullptr;
}

/// A loose file matters less beside programs, and an accelerator less beside a framework that runs
/// without it.
void limit_by_the_rest_of_the_source(Unit& unit, const Context& context, bool has_programs,
                                     bool framework_runs) {
  if (unit.file->named || unit.feature != nullptr) return;
  if (!unit.file->binary->loadable() && has_programs) {
    unit.mark.limit_to(Mark::unreached("nothing is known to load this file"));
  }
  const Profile* profile = unit.component->profile;
  if (profile != nullptr && framework_runs && profile->optional_below > context.target.sm) {
    unit.mark.limit_to(
        Mark::possible(text("frameworks work without {} on this GPU", profile->title)));
  }
}

}  // namespace

void mark_own_code(Context& context) {
  Units all;
  for (Unit& unit : context.units) {
    if (unit.component != nullptr) all.push_back(&unit);
  }
  // The units of a component follow each other, in the order of its files.
  for (auto first = all.begin(); first != all.end();) {
    const Component& component = *(*first)->component;
    const Units units(first, first + static_cast<std::ptrdiff_t>(component.gpu_files.size()));
    pick_variants(units, component, context);
    pick_main(units, component, context);
    first += static_cast<std::ptrdiff_t>(units.size());
  }
  const auto& components = context.catalog.components;
  const bool has_programs = std::any_of(context.units.begin(), context.units.end(),
                                        [](const Unit& s) { return s.file->binary->loadable(); }) ||
                            std::any_of(components.begin(), components.end(),
                                        [](const Component& c) { return c.profile != nullptr; });
  const bool framework_runs = std::any_of(all.begin(), all.end(), [](const Unit* unit) {
    const Profile* profile = unit->component->profile;
    return profile != nullptr && !profile->optional_below && runs(*unit);
  });
  for (Unit* unit : all) {
    limit_by_the_rest_of_the_source(*unit, context, has_programs, framework_runs);
    if (unit->feature == nullptr) unit->mark.limit_to(context.job.of(*unit->file));
    // Where a profile does not say what a file's kernels are for, importing it shows that they are
    // used.
    if (auto mark = context.job.loads(*unit->file);
        mark && context.features_of(unit->package()).empty())
      unit->mark = std::move(*mark);
    if (const Component* fallback = unit->fit.coverage == Coverage::native || unit->file->named
                                        ? nullptr
                                        : fallback_for(*unit, context))
      unit->mark = Mark::unreached(
          text("it has only fast paths for specific GPUs, and {} has kernels for the others",
               fallback->name));
  }
}

}  // namespace imgcheck
