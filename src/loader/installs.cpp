#include "loader/installs.hpp"

#include <set>
#include "loader/library_cache.hpp"
#include "loader/sites/environments.hpp"
#include "scan/package_records.hpp"
#include "util/parallel.hpp"
#include "util/path.hpp"

namespace imgcheck {
namespace {

/// conda keeps the RECORD of the wheel that it built, and may have moved those files to other
/// packages.
bool has_true_record(const Tree& tree, const Package& package) {
  if (package.kind != PackageKind::python) return package.kind == PackageKind::conda;
  return !is_from_conda(tree, package);
}

Strings lost_files_of(const Tree& tree, const Package& package, const Matrix& matrix) {
  Strings missing;
  if (!has_true_record(tree, package)) return missing;
  Strings feature_files;
  for (const Feature* feature : matrix.features_of(package.name, package.version)) {
    // A pattern for libraries adds nothing, and a store of kernels may be thinned out.
    for (const std::string& pattern : feature->picks_files ? Strings() : feature->files) {
      if (!contains(pattern, ".so")) feature_files.push_back(pattern);
    }
  }
  for_each_installed_file(tree, package, [&](std::string_view path, std::optional<std::uint64_t>) {
    const bool is_library = is_shared_library_name(base_name(path));
    if ((is_library ||
         (!feature_files.empty() && !path.ends_with(".py") && !path.ends_with(".pyc") &&
          matches_any(feature_files, std::string(path)))) &&
        !tree.resolve(join_path(package.home, path)))
      missing.emplace_back(path);
  });
  return missing;
}

/// A virtual environment that is copied to another image keeps its link to the first one's Python.
std::optional<BrokenInterpreter> find_broken_interpreter(const Source& source,
                                                         const std::string& site) {
  const Tree& tree = *source.tree;
  const std::string prefix = prefix_of_site(site);
  if (source.root_kind == RootKind::loose_files || prefix.empty() ||
      !tree.resolve(join_path(prefix, "pyvenv.cfg")) ||
      is_on_python_path(tree, source.environment, site))
    return std::nullopt;
  const std::string programs = join_path(prefix, "bin");
  if (!has(tree.list(programs), "python")) return std::nullopt;
  const std::string python = join_path(programs, "python");
  const auto real = tree.resolve(python);
  if (!real) return BrokenInterpreter{python, ""};
  // Only a name with the minor version in it, such as python3.12, shows which Python it is.
  const auto found = python_version_in(base_name(*real));
  const auto wanted = python_of_site(site);
  if (found && wanted && found != wanted) return BrokenInterpreter{python, *real};
  return std::nullopt;
}

/// The sites that the scan went through whole. A package that lies beside a directory which was
/// named is not in the source.
Strings scanned_sites(const Source& source, const Inventory& inventory) {
  const Tree& tree = *source.tree;
  Strings sites = source.starts;
  for (const Package& package : inventory.packages) add_once(sites, package.home);
  for (const std::string& start : source.starts) {
    for (const std::string& site :
         expand_pattern(tree, join_path(start, "lib*/python*/*-packages")))
      add_once(sites, tree.resolve(site).value_or(site));
  }
  if (source.root_kind != RootKind::loose_files) {
    for (std::string& site : find_python_sites(tree, source.environment))
      add_once(sites, std::move(site));
  }
  std::erase_if(sites, [&](const std::string& site) {
    return std::ranges::none_of(source.starts,
                                [&](const std::string& start) { return is_within(site, start); });
  });
  return sites;
}

bool has_features(const Package& package, const Matrix& matrix) {
  return !matrix.features_of(package.name, package.version).empty();
}

/// The normalised names of the wheels that are frameworks, or that require one which they would be
/// built against.
std::set<std::string> frameworks_and_extensions(const InstalledWheels::Wheels& wheels,
                                                InstalledWheels& installed, const Matrix& matrix) {
  std::set<std::string> names;
  for (const auto& [name, wheel] : wheels) {
    const Profile* profile = matrix.profile_of(name);
    if (profile != nullptr) names.insert(name);
    if (profile == nullptr || profile->linked_by.empty()) continue;
    for (std::string& requirer : installed.requirers_of(wheel)) names.insert(std::move(requirer));
  }
  return names;
}

void add_packages_without_libraries(const Source& source, const Matrix& matrix,
                                    InstalledWheels& installed, Inventory& inventory) {
  std::set<std::string> known;
  for (const Package& package : inventory.packages) known.insert(package.record);
  for (const std::string& site : scanned_sites(source, inventory)) {
    const InstalledWheels::Wheels& wheels = installed.in(site);
    const std::set<std::string> suspects = frameworks_and_extensions(wheels, installed, matrix);
    for (const auto& [name, wheel] : wheels) {
      if (known.contains(wheel.record)) continue;
      // One of NVIDIA's wheels is not in the inventory yet if it has lost all of its libraries.
      const bool is_suspect = suspects.contains(name) || matrix.is_vendor_wheel(name);
      if (has_features(wheel, matrix) ||
          (is_suspect && !lost_files_of(*source.tree, wheel, matrix).empty()))
        inventory.packages.push_back(wheel);
    }
  }
}

/// With `--libs site-packages/torch`, Triton lies outside what was named. It holds no kernels to
/// scan, so its needs can be judged all the same.
void add_compilers_beside(const Matrix& matrix, InstalledWheels& installed, Inventory& inventory) {
  std::set<std::string> known;
  std::set<std::pair<std::string, std::string>> wanted;
  for (const Package& package : inventory.packages) {
    known.insert(package.record);
    for (const Feature* feature : matrix.features_of(package.name, package.version)) {
      for (const std::string& id : feature->features) wanted.emplace(package.home, id);
    }
  }
  for (const auto& [site, id] : wanted) {
    for (const auto& [name, wheel] : installed.in(site)) {
      const Profile* profile = matrix.profile_of(name);
      if (profile == nullptr || !profile->compiles) continue;
      for (const Feature* feature : matrix.features_of(name, wheel.version)) {
        if (feature->id == id && known.insert(wheel.record).second)
          inventory.packages.push_back(wheel);
      }
    }
  }
}

void examine_files_of(Package& package, const Source& source, const Matrix& matrix) {
  const Tree& tree = *source.tree;
  package.missing_files = lost_files_of(tree, package, matrix);
  package.broken_interpreter = find_broken_interpreter(source, package.home);
  package.conda_program = conda_program_in(
      tree.read(join_path(package.environment(), "conda-meta/history"), 4096).value_or(""));
  if (package.kind == PackageKind::python) package.installer = installer_of(tree, package);
}

}  // namespace

void examine_installs(const Source& source, const Matrix& matrix, InstalledWheels& installed,
                      unsigned threads, Inventory& inventory) {
  const std::size_t scanned = inventory.packages.size();
  add_packages_without_libraries(source, matrix, installed, inventory);
  if (source.root_kind != RootKind::loose_files) add_compilers_beside(matrix, installed, inventory);
  std::set<std::size_t> with_gpu_files;
  for (const File& file : inventory.files) {
    const Binary& binary = *file.binary;
    if (file.package && !file.is_cached &&
        (binary.has_kernels() || !binary.opens.empty() || links_nvidia(binary, matrix) ||
         library_of(file, matrix) != nullptr))
      with_gpu_files.insert(*file.package);
  }
  std::vector<Package*> examined;
  for (std::size_t index = 0; index < inventory.packages.size(); ++index) {
    Package& package = inventory.packages[index];
    const bool concerns_gpu = with_gpu_files.contains(index) || has_features(package, matrix) ||
                              matrix.profile_of(package.name) != nullptr;
    if (index < scanned && !concerns_gpu) continue;
    examined.push_back(&package);
    if (package.kind != PackageKind::python) continue;
    package.required_by = installed.requirers_of(package);
    package.pinned_by = installed.pins_on(package);
  }
  parallel_for(examined.size(), threads,
               [&](std::size_t index) { examine_files_of(*examined[index], source, matrix); });
}

}  // namespace imgcheck
