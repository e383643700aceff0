#include "scan/packages.hpp"

#include <set>
#include <unordered_map>

#include "scan/package_records.hpp"
#include "util/parallel.hpp"
#include "util/path.hpp"

namespace imgcheck {
namespace {

class Attribution {
 public:
  Attribution(const Tree& tree, const ScanHints& hints, unsigned jobs, Inventory& inventory,
              std::size_t first)
      : tree_(tree),
        hints_(hints),
        jobs_(jobs),
        inventory_(inventory),
        files_(std::span(inventory.files).subspan(first)) {
    for (std::size_t index = 0; index < inventory.packages.size(); ++index)
      indexes_.emplace(inventory.packages[index].record, index);
  }

  void run() {
    const std::vector<Manifest> nearby = manifests_above_files();
    // Under conda both claim a Python package's files, and Python's name is the one people know.
    claim(nearby, PackageKind::python);
    claim(nearby, PackageKind::conda);
    if (needs_dpkg()) claim(dpkg_manifests(tree_), PackageKind::dpkg);
    for (File& file : files_) {
      if (!file.package) claim_by_directory(file, nearby);
    }
  }

 private:
  std::vector<Manifest> manifests_above_files() {
    std::set<std::string_view> directories;
    for (const File& file : files_) {
      std::string_view directory = parent_path(file.location);
      while (directories.insert(directory).second) directory = parent_path(directory);
    }
    std::vector<Manifest> manifests;
    for (const std::string_view directory : directories) {
      for (Manifest& manifest : manifests_in(tree_, std::string(directory))) {
        if (manifest.kind == PackageKind::python) sites_.emplace(directory);
        manifests.push_back(std::move(manifest));
      }
    }
    return manifests;
  }

  /// dpkg's lists run to many megabytes, so they are read only for GPU code in its territory.
  bool needs_dpkg() const {
    return std::any_of(files_.begin(), files_.end(), [&](const File& file) {
      const bool gpu =
          file.binary->has_kernels() || hints_.role_of(base_name(file.location)) != Role::own;
      return gpu && !file.package && (is_within(file.real, "/usr") || is_within(file.real, "/opt"));
    });
  }

  void claim(const std::vector<Manifest>& manifests, PackageKind kind) {
    std::unordered_multimap<std::string_view, File*> unowned;
    for (File& file : files_) {
      if (!file.package) unowned.emplace(base_name(file.location), &file);
    }
    if (unowned.empty()) return;
    // With each file, whether it has the size that the record gives.
    std::vector<std::vector<std::pair<File*, bool>>> claimed(manifests.size());
    parallel_for(manifests.size(), jobs_, [&](std::size_t index) {
      const Manifest& manifest = manifests[index];
      if (manifest.kind != kind) return;
      for_each_installed_file(
          tree_, manifest, [&](std::string_view path, std::optional<std::uint64_t> size) {
            for (auto [it, end] = unowned.equal_range(base_name(path)); it != end; ++it) {
              if (is_same_place(join_path(manifest.home, path), *it->second))
                claimed[index].emplace_back(it->second, size == it->second->binary->size);
            }
          });
    });
    for (std::size_t index = 0; index < manifests.size(); ++index) {
      for (const auto& [file, is_its_size] : claimed[index]) {
        give(*file, manifests[index], is_its_size);
      }
    }
  }

  /// Of two Python packages that claim a file, it is the one's whose record gives its size.
  void give(File& file, const Manifest& manifest, bool is_its_size) {
    std::size_t claimant = index_of(manifest);
    if (!file.package) file.package = claimant;
    if (manifest.kind != PackageKind::python || file.package == claimant) return;
    if (is_its_size) std::swap(*file.package, claimant);
    add_once(file.rival_packages, claimant);
  }

  bool is_same_place(const std::string& recorded, const File& file) const {
    return recorded == file.location ||
           tree_.resolve(parent_path(recorded)) == parent_path(file.location);
  }

  /// Falls back on the top directory of the Python package that the file is in.
  void claim_by_directory(File& file, const std::vector<Manifest>& manifests) {
    std::string_view top;
    for (std::string_view directory = parent_path(file.location); directory != "/";
         directory = parent_path(directory)) {
      if (is_site(parent_path(directory))) {
        top = directory;
        break;
      }
      if (tree_.resolve(join_path(directory, "__init__.py"))) top = directory;
    }
    if (top.empty()) return;
    const std::string home(parent_path(top));
    const std::string name(base_name(top));
    for (const Manifest& manifest : manifests) {
      if (manifest.home == home && fold_name(manifest.name) == fold_name(name)) {
        file.package = index_of(manifest);
        return;
      }
    }
    file.package = index_of({PackageKind::directory, name, "", home, "", std::string(top)});
  }

  bool is_site(std::string_view directory) const {
    return sites_.contains(directory) || is_site_directory(directory);
  }

  std::size_t index_of(const Manifest& manifest) {
    const auto [place, is_new] = indexes_.try_emplace(manifest.record, inventory_.packages.size());
    if (is_new) {
      Package package = describe(tree_, manifest);
      if (const std::string file = hints_.build_info_of(package.name); !file.empty()) {
        auto python = tree_.read(join_path(package.home, file), 1 << 16);
        // A wheel that is not installed may have its files aside.
        if (!python)
          python = tree_.read(replace_all(package.record, ".dist-info", ".data/purelib/") + file,
                              1 << 16);
        package.build_info = parse_build_info(python.value_or(""));
      }
      inventory_.packages.push_back(std::move(package));
    }
    return place->second;
  }

  const Tree& tree_;
  const ScanHints& hints_;
  unsigned jobs_;
  Inventory& inventory_;
  std::span<File> files_;
  std::set<std::string, std::less<>> sites_;
  std::map<std::string, std::size_t> indexes_;
};

}  // namespace

void attribute_packages(const Tree& tree, const ScanHints& hints, unsigned jobs,
                        Inventory& inventory, std::size_t first) {
  Attribution(tree, hints, jobs, inventory, first).run();
}

}  // namespace imgcheck
