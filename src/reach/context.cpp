#include "reach/context.hpp"

#include "analysis/loaded_driver.hpp"
#include "analysis/runtimes.hpp"
#include "reach/marking.hpp"
#include "util/path.hpp"
#include "util/phrases.hpp"

namespace imgcheck {

std::string title_of(const Component& component) {
  return package_title(component.name, component.version);
}

std::vector<const File*> Unit::files() const {
  if (vendor != nullptr) return vendor->files;
  std::vector<const File*> all = {file};
  if (own != nullptr) all.insert(all.end(), own->alike.begin(), own->alike.end());
  return all;
}

std::string Unit::title() const {
  if (vendor != nullptr) return vendor->title();
  std::string name(own != nullptr && own->alike_paths ? "a set of similar files"
                                                      : base_name(file->path));
  if (component->package == nullptr) return name;
  return is_main ? title_of(*component) : name + " of " + title_of(*component);
}

void Unit::assign_to(const FeatureUse& use, const FeatureUses& all) {
  feature = &use;
  features = &all;
  mark = use.mark;
}

std::vector<const FeatureUse*> Context::features_of(const Package* package) const {
  std::vector<const FeatureUse*> found;
  for (const std::size_t index : catalog.features_of(package)) found.push_back(&features()[index]);
  return found;
}

const FeatureUse* Context::feature_of(const File& file) const {
  return most_important(features_of(inventory.package_of(file)),
                        [&](const FeatureUse& use) { return use.files->contains(&file); });
}

std::optional<Version> Context::cuda_asked_of(const Component& component) const {
  if (component.profile == nullptr) return std::nullopt;
  const std::string setting = inventory.environment.get(component.profile->cuda_variable);
  if (setting.empty()) return std::nullopt;
  // "118" stands for 11.8. Any other form names no variant.
  const auto number =
      static_cast<int>(setting.size() == 3 ? parse_unsigned(setting).value_or(0) : 0);
  return Version(number / 10, number % 10);
}

bool Context::has_no_file_that_fits(const FeatureUse& use) const {
  // A feature that compiles does not depend on the kernels that it ships.
  if (!use.feature->needs.empty()) return false;
  bool has_any = false;
  for (const Unit& unit : units) {
    if (!use.files->contains(unit.file)) continue;
    if (unit.fit.coverage != Coverage::none) return false;
    has_any = true;
  }
  return has_any;
}

const FeatureUse* Context::core_feature_of(const Package* package) const {
  return most_important(features_of(package), [&](const FeatureUse& use) {
    return use.feature->use == Feature::Use::core;
  });
}

Mark Context::mark_of(const Package& package) const {
  const FeatureUse* use = core_feature_of(&package);
  if (use == nullptr)
    use = most_important(features_of(&package), [](const FeatureUse&) { return true; });
  if (use != nullptr) return use->mark;
  const Component* component = catalog.component_of(package);
  Mark mark = job.of(&package);
  if (!job.imports(package) &&
      (component == nullptr || component->is_cpu_build ||
       (component->profile == nullptr && !component->has_loadable_kernels())))
    mark.limit_to(Mark::possible("the job may not import " + package.name));
  return mark;
}

std::vector<const Unit*> Context::active_units() const {
  std::vector<const Unit*> active;
  for (const Unit& unit : units) {
    if (unit.in_use() && !unit.wrong_cpu) active.push_back(&unit);
  }
  return active;
}

const VendorCopy* Context::copy_of(std::size_t file) const {
  const auto found = catalog.copy_by_file.find(&inventory.files[file]);
  return found == catalog.copy_by_file.end() ? nullptr : &catalog.vendors[found->second];
}

Context make_context(const SourceContext& source, const Target& named) {
  const Target target = effective_target(named, source.inventory, source.matrix);
  Context context{
      source.inventory,
      source.matrix,
      source.catalog,
      target,
      source.inventory.linkage(cache_state_under(target.runtime)),
      target.cpu.value_or(source.inventory.cpu.value_or(Cpu::x86_64)),
      device_of(target, source.matrix, source.inventory.environment),
      source.uses,
      source.job,
      std::make_unique<FeatureUses>(mark_features(source.inventory, source.catalog, source.matrix,
                                                  source.uses, source.job, target.sm))};
  const auto add = [&](Unit unit) {
    const auto& cpu = unit.file->binary->cpu;
    unit.wrong_cpu = cpu && *cpu != context.cpu;
    context.units.push_back(std::move(unit));
  };
  for (const Component& component : source.catalog.components) {
    for (const OwnFile& own : component.gpu_files) {
      add({own.file, &component, nullptr, own.cuda, fit_own_code(*own.file->binary, context.device),
           &own});
    }
  }
  for (const VendorCopy& copy : source.catalog.vendors) {
    std::vector<const Binary*> binaries;
    binaries.reserve(copy.files.size());
    for (const File* file : copy.files) binaries.push_back(file->binary.get());
    add({copy.files.front(), nullptr, &copy, copy.cuda, fit_vendor_code(binaries, context.device)});
  }
  mark_own_code(context);
  find_loaded_roots(context);
  mark_vendor_libraries(context);
  // A missing library is reported once, against the first root that needs it. Of equals, the root
  // with the fewest dependencies comes first, since that file is closest to the cause.
  const auto rank = [](const LoadedRoot& one) {
    return std::tuple(one.unit->mark.reach, one.unit->is_main,
                      -static_cast<std::ptrdiff_t>(one.loads.size()));
  };
  std::stable_sort(context.loaded_roots.begin(), context.loaded_roots.end(),
                   [&](const LoadedRoot& a, const LoadedRoot& b) { return rank(a) > rank(b); });
  return context;
}

}  // namespace imgcheck
