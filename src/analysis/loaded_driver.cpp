// libcuda must match the host's kernel module, so the host supplies it. But an image can hold
// copies of its own: the toolkit's stub, a driver that was baked in by mistake, or a compat driver
// that is there on purpose. Which one a program gets depends on where the runtime puts the host's,
// so this file walks the program's search path with that place added. /usr/local/cuda/compat on
// LD_LIBRARY_PATH always wins over the host's driver. In ld.so.conf, it wins only under CDI, and
// only if it is listed before the system's directory.

#include "analysis/loaded_driver.hpp"

#include <algorithm>

#include "analysis/runtimes.hpp"
#include "util/path.hpp"

namespace imgcheck {
namespace {

constexpr const char* kDriver = "libcuda.so.1";

/// What a search for `name` finds in one place. ldconfig makes the link of that name itself, to the
/// highest version that is not empty.
const DriverFile* found_in(const SearchPlace& place, const std::string& name,
                           const Linkage& linkage) {
  const bool is_indexed = place.search_step == SearchStep::configuration && name.ends_with(".so.1");
  const DriverFile* best = nullptr;
  for (const DriverFile& file : linkage.driver_files) {
    if (file.directory != place.directory || library_stem(file.name) != library_stem(name))
      continue;
    if (is_indexed ? file.kind == DriverFile::Kind::empty : file.name != name) continue;
    if (best == nullptr || file.version > best->version) best = &file;
  }
  return best;
}

/// The runtime mounts the host's driver beside these and runs ldconfig, which links to the highest
/// version, and leaves alone a libcuda.so.1 that is not a link.
const DriverFile* outranks_mounted(const std::string& directory, const std::string& name,
                                   const Linkage& linkage, const Version& host) {
  for (const DriverFile& file : linkage.driver_files) {
    if (file.directory != directory || library_stem(file.name) != library_stem(name)) continue;
    const bool stays =
        file.name == name && (base_name(file.path) == name ||
                              (name.ends_with(".so") && file.kind == DriverFile::Kind::stub));
    if (stays || (file.kind != DriverFile::Kind::empty && file.version > host)) return &file;
  }
  return nullptr;
}

/// The copy that NVIDIA's container toolkit puts first in the cache.
const DriverFile* activated_compat(const Linkage& linkage, const Target& target) {
  if (!target.runtime.activates_compat) return nullptr;
  std::vector<const DriverFile*> copies;
  for (const DriverFile& file : linkage.driver_files) {
    if (file.is_default_compat && file.kind == DriverFile::Kind::compat && file.version &&
        matches("libcuda.so.*.*", file.name))
      copies.push_back(&file);
  }
  const bool by_major = target.runtime.activates_compat_by_major;
  if (copies.empty() || (copies.size() > 1 && !by_major)) return nullptr;
  const DriverFile* file = std::ranges::max(copies, {}, &DriverFile::version);
  const bool is_used =
      by_major || file->branches.empty()
          ? file->version->major() > target.driver.major()
          : has(file->branches, target.driver.major()) && *file->version > target.driver;
  return is_used ? file : nullptr;
}

LoadedDriver from_image(const DriverFile* file, std::optional<SearchStep> search_step) {
  return {LoadedDriver::From::image, file, search_step};
}

/// Whether the search meets the host's driver in this place, or has met it just before.
bool reaches_host(const SearchPlace& place, const Target& target) {
  if (target.runtime.driver == Runtime::Driver::library_path)
    return place.search_step > SearchStep::library_path;
  return target.runtime.driver == Runtime::Driver::directory &&
         place.directory == target.runtime.directory;
}

std::optional<Version> equivalent_of_jetson_driver(const Target& target, const Matrix& matrix) {
  const Architecture* architecture = matrix.architecture(target.sm);
  const JetsonDriver* jetson = architecture != nullptr && architecture->tegra
                                   ? matrix.jetson_driver(target.driver)
                                   : nullptr;
  const DriverBranch* branch =
      jetson != nullptr ? matrix.first_branch_with_cuda(jetson->cuda) : nullptr;
  if (branch == nullptr) return std::nullopt;
  return branch->latest.shown_as(target.driver.str());
}

void take_driver_from_image(Target& target, const Inventory& inventory) {
  const Linkage& linkage = inventory.linkage(CacheState::as_found);
  std::optional<Version> version =
      inventory.machine ? inventory.machine->module_version : std::nullopt;
  const DriverFile* file = loaded_driver(kDriver, linkage.driver_search, linkage, target).file;
  if (!version && file != nullptr && file->kind == DriverFile::Kind::real) version = file->version;
  if (!version) return;
  target.driver = *version;
  target.driver_assumed = false;
}

}  // namespace

LoadedDriver loaded_driver(const std::string& name, const std::vector<SearchPlace>& places,
                           const Linkage& linkage, const Target& target) {
  const auto system = std::find_if(places.begin(), places.end(), [](const SearchPlace& place) {
    return place.search_step == SearchStep::system;
  });
  const bool mounts = target.runtime.driver == Runtime::Driver::mounted && system != places.end();
  const DriverFile* compat =
      name.starts_with("libcuda") ? activated_compat(linkage, target) : nullptr;
  for (const SearchPlace& place : places) {
    if (reaches_host(place, target)) return {};
    if (compat != nullptr && place.search_step >= SearchStep::configuration)
      return from_image(compat, std::nullopt);
    const bool is_overtaken =
        target.runtime.is_driver_first && place.search_step >= SearchStep::configuration;
    if (mounts && (is_overtaken || place.directory == system->directory)) {
      const DriverFile* file = outranks_mounted(system->directory, name, linkage, target.driver);
      return file != nullptr ? from_image(file, place.search_step) : LoadedDriver();
    }
    if (const DriverFile* file = found_in(place, name, linkage))
      return from_image(file, place.search_step);
  }
  return {places.empty() ? LoadedDriver::From::host : LoadedDriver::From::nowhere};
}

CompatObstacle compat_obstacle(const DriverFile& compat, const Target& target,
                               const Matrix& matrix) {
  if (kind_of(target, matrix).compat == GpuKind::Compat::no) return CompatObstacle::gpu;
  const bool is_listed = compat.branches.empty() || has(compat.branches, target.driver.major());
  return is_listed ? CompatObstacle::none : CompatObstacle::branch;
}

Target effective_target(Target target, const Inventory& inventory, const Matrix& matrix) {
  target.equivalent_driver = equivalent_of_jetson_driver(target, matrix);
  if (inventory.root_kind == RootKind::loose_files || (target.is_this_host && inventory.is_live))
    return target;
  // The source would be a container here, or a machine of its own.
  if (target.is_this_host) target.libcuda.reset();
  settle_runtime(target, inventory, matrix);
  if (!target.runtime.is_container() && inventory.root_kind == RootKind::root)
    take_driver_from_image(target, inventory);

  const Linkage& linkage = inventory.linkage(cache_state_under(target.runtime));
  const auto& places =
      linkage.load_roots.empty() ? linkage.driver_search : linkage.load_roots.front().driver_search;
  const DriverFile* file = loaded_driver(kDriver, places, linkage, target).file;
  if (file != nullptr && file->kind == DriverFile::Kind::compat && file->version > target.driver &&
      compat_obstacle(*file, target, matrix) == CompatObstacle::none) {
    target.libcuda = file->version;
  }
  return target;
}

}  // namespace imgcheck
