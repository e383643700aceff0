#include "loader/driver_files.hpp"

#include <elf.h>
#include <set>

#include "util/path.hpp"

namespace imgcheck {
namespace {

std::optional<DriverFile> describe(const System& system, const std::string& directory,
                                   const std::string& name) {
  const auto real = system.tree().resolve(join_path(directory, name));
  if (!real || system.tree().node(*real).kind != NodeKind::file) return std::nullopt;
  DriverFile driver{name, *real, directory};
  const auto version = soname_version(base_name(*real));
  if (version && version->major() >= 100) driver.version = version;
  const Lookup header = system.analyze(*real, RecordPart::elf_header);
  if (header.status == Lookup::Status::unreadable ||
      system.tree().node(*real).size < sizeof(Elf64_Ehdr)) {
    driver.kind = DriverFile::Kind::empty;
    return driver;
  }
  if (header.record.elf_header.value_or(ElfHeader()).cpu != system.cpu()) return std::nullopt;
  const bool is_compat = is_compat_directory(parent_path(*real)) || is_compat_directory(directory);
  if (driver.version && !is_compat) return driver;
  const FileRecord record = system.analyze(*real, RecordPart::driver_library).record;
  if (!driver.version && (contains(*real, "/stubs/") || record.driver_library.is_stub)) {
    driver.kind = DriverFile::Kind::stub;
  } else if (!record.binary.problem.empty()) {
    driver.kind = DriverFile::Kind::empty;  // The loader could do nothing with it either.
  } else if (is_compat) {
    driver.kind = DriverFile::Kind::compat;
    driver.branches = record.driver_library.branches;
  }
  return driver;
}

}  // namespace

std::vector<SearchPlace> driver_search(System& system, const Process& process,
                                       std::optional<std::size_t> object) {
  std::vector<SearchPlace> places;
  for (const std::string& path : process.preloaded_paths()) {
    if (base_name(path).starts_with("libcuda.so"))
      places.push_back({std::string(parent_path(path)), SearchStep::preload});
  }
  for (SearchPlace& place : process.search_path(object)) places.push_back(std::move(place));
  for (SearchPlace& place : system.system_places("libcuda.so.1"))
    places.push_back(std::move(place));
  for (SearchPlace& place : places)
    place.directory = system.tree().resolve(place.directory).value_or(normal_path(place.directory));
  return places;
}

std::vector<DriverFile> find_driver_files(const System& system, const Inventory& inventory,
                                          const Linkage& linkage, const Matrix& matrix) {
  std::set<std::string> directories;
  for (const SearchPlace& place : linkage.driver_search) directories.insert(place.directory);
  for (const LoadRoot& load_root : linkage.load_roots) {
    for (const SearchPlace& place : load_root.driver_search) directories.insert(place.directory);
  }
  for (const File& file : inventory.files) {
    if (is_core_driver_name(base_name(file.path))) directories.emplace(parent_path(file.path));
  }
  const Library* driver = matrix.library_of("libcuda.so.1");
  const std::string compat = driver != nullptr && !driver->compat_directory.empty()
                                 ? system.tree().resolve(driver->compat_directory).value_or("")
                                 : "";
  if (!compat.empty()) directories.insert(compat);
  std::vector<DriverFile> files;
  for (const std::string& directory : directories) {
    for (const std::string& name : system.tree().list(directory)) {
      auto file = is_core_driver_name(name) ? describe(system, directory, name) : std::nullopt;
      if (!file) continue;
      file->is_default_compat = directory == compat;
      files.push_back(std::move(*file));
    }
  }
  return files;
}

}  // namespace imgcheck
