#include "reach/job_marks.hpp"
#include "util/phrases.hpp"

namespace imgcheck {

JobMarks::JobMarks(const Inventory& inventory, const Catalog& catalog) : inventory_(inventory) {
  if (!is_complete()) return;
  for (const VendorCopy& copy : catalog.vendors) {
    if (copy.package != nullptr && catalog.features_of(copy.package).empty() &&
        catalog.component_of(*copy.package) == nullptr)
      vendor_packages_.insert(copy.package);
  }
  for (const auto& [state, linkage] : inventory.linkages) {
    for (const LoadRoot& root : linkage.load_roots) {
      const File& entry = inventory.files[root.entry];
      const Package* package = inventory.package_of(entry);
      if (!loads(entry) &&
          (package == nullptr || use_of(*package).level < PackageUse::Level::assumed))
        continue;
      for (const Dependency& dependency : root.dependencies) {
        if (dependency.to) loaded_.insert(&inventory.files[*dependency.to]);
      }
    }
  }
}

PackageUse JobMarks::use_of(const Package& package) const {
  if (!inventory_.job) return {};
  const auto found = inventory_.job->packages.find(package.record);
  return found != inventory_.job->packages.end() ? found->second : PackageUse();
}

Mark JobMarks::of(const Package* package) const {
  if (package == nullptr) return {};
  PackageUse use = use_of(*package);
  if (!package->caught_by.empty() && use.level < PackageUse::Level::imported)
    return Mark::possible(listed(package->caught_by) + " works without " + package->name);
  if (!is_complete() || use.level >= PackageUse::Level::assumed ||
      vendor_packages_.contains(package))
    return {.via = std::move(use.via)};
  if (use.level == PackageUse::Level::possible)
    return {Reach::possible, "the job may not import " + package->name, std::move(use.via)};
  return Mark::unreached(kNotImported);
}

Mark JobMarks::of(const File& file) const {
  if (auto mark = loads(file)) return std::move(*mark);
  const bool is_beside_job = inventory_.job && inventory_.job->directory != "/" &&
                             is_within(file.path, inventory_.job->directory);
  if (loaded_.contains(&file) || file.named) return {};
  if (file.package) return of(inventory_.package_of(file));
  return is_complete() && !is_beside_job ? Mark::unreached(kNotImported) : Mark();
}

std::optional<Mark> JobMarks::loads(const File& file) const {
  if (!inventory_.job) return std::nullopt;
  const auto found = inventory_.job->files.find(file.real_path);
  return found != inventory_.job->files.end() ? std::optional(Mark{.via = found->second})
                                              : std::nullopt;
}

std::optional<Mark> JobMarks::imports(const Package& package) const {
  PackageUse use = use_of(package);
  return use.level == PackageUse::Level::imported ? std::optional(Mark{.via = std::move(use.via)})
                                                  : std::nullopt;
}

std::optional<Mark> JobMarks::uses(const std::string& feature) const {
  if (!inventory_.job || !inventory_.job->features.contains(feature)) return std::nullopt;
  return Mark{.via = {inventory_.job->features.at(feature)}};
}

}  // namespace imgcheck
