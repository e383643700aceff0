// Users know packages, not files: a report should say "torch 2.11.0", and the rules need the
// package's requirements. Nothing in a library names its package, so this file asks the installers'
// records.
//
// They are asked in turn: pip's RECORD, conda-meta, then dpkg. A file that none lists goes to the
// top directory of the Python package that it lies in. Two records may list one file, as the cu11
// and cu12 wheels of NCCL both list nvidia/nccl/lib/libnccl.so.2. The one that gives the file's
// real size is taken to have overwritten the other, which is kept as its rival.

#include "scan/packages.hpp"

#include <set>
#include <unordered_map>

#include <unordered_set>
#include "scan/package_records.hpp"
#include "util/parallel.hpp"
#include "util/path.hpp"

namespace imgcheck {
namespace {

class Attribution {
 public:
  Attribution(const Tree& tree, const FileClassifier& classifier, unsigned jobs,
              Inventory& inventory, std::size_t first)
      : tree_(tree),
        classifier_(classifier),
        jobs_(jobs),
        inventory_(inventory),
        files_(std::span(inventory.files).subspan(first)) {
    for (std::size_t index = 0; index < inventory.packages.size(); ++index)
      indexes_.emplace(inventory.packages[index].record, index);
  }

  void run() {
    const std::vector<PackageRecord> nearby = records_above_files();
    // Under conda both claim a Python package's files, and Python's name is the one people know.
    claim(nearby, PackageKind::python);
    claim(nearby, PackageKind::conda);
    if (needs_dpkg()) claim(dpkg_records(tree_), PackageKind::dpkg);
    for (File& file : files_) {
      if (!file.package) claim_by_directory(file, nearby);
    }
  }

 private:
  std::vector<PackageRecord> records_above_files() {
    std::set<std::string_view> directories;
    for (const File& file : files_) {
      std::string_view directory = parent_path(file.path);
      while (directories.insert(directory).second) directory = parent_path(directory);
    }
    std::vector<PackageRecord> package_records;
    for (const std::string_view directory : directories) {
      for (PackageRecord& package_record : package_records_in(tree_, std::string(directory))) {
        if (package_record.kind == PackageKind::python) sites_.emplace(directory);
        package_records.push_back(std::move(package_record));
      }
    }
    return package_records;
  }

  /// dpkg's lists run to many megabytes, so they are read only for GPU code in its territory.
  bool needs_dpkg() const {
    return std::any_of(files_.begin(), files_.end(), [&](const File& file) {
      const bool gpu =
          file.binary->has_kernels() || classifier_.role_of(base_name(file.path)) != Role::own;
      return gpu && !file.package &&
             (is_within(file.real_path, "/usr") || is_within(file.real_path, "/opt"));
    });
  }

  void claim(const std::vector<PackageRecord>& package_records, PackageKind kind) {
    std::unordered_map<std::string_view, File*> unowned;
    std::unordered_set<std::string_view> their_names;
    for (File& file : files_) {
      if (file.package) continue;
      unowned.emplace(file.path, &file);
      their_names.insert(base_name(file.path));
    }
    if (unowned.empty()) return;
    // For each record: the files that it claims, each with whether it has the size that the record
    // gives.
    std::vector<std::vector<std::pair<File*, bool>>> claimed(package_records.size());
    parallel_for(package_records.size(), jobs_, [&](std::size_t index) {
      const PackageRecord& package_record = package_records[index];
      if (package_record.kind != kind) return;
      for_each_installed_file(
          tree_, package_record, [&](std::string_view path, std::optional<std::uint64_t> size) {
            if (!their_names.contains(base_name(path))) return;
            const std::string recorded = join_path(package_record.home, path);
            auto found = unowned.find(recorded);
            if (found == unowned.end())
              found = unowned.find(
                  join_path(tree_.resolve(parent_path(recorded)).value_or("-"), base_name(path)));
            if (found != unowned.end())
              claimed[index].emplace_back(found->second, size == found->second->binary->size);
          });
    });
    for (std::size_t index = 0; index < package_records.size(); ++index) {
      for (const auto& [file, is_its_size] : claimed[index]) {
        give(*file, package_records[index], is_its_size);
      }
    }
  }

  /// When two Python packages claim a file, it goes to the one whose record gives its real size.
  void give(File& file, const PackageRecord& package_record, bool is_its_size) {
    std::size_t claimant = index_of(package_record);
    if (!file.package) file.package = claimant;
    if (package_record.kind != PackageKind::python || file.package == claimant) return;
    if (is_its_size) std::swap(*file.package, claimant);
    add_once(file.rival_packages, claimant);
  }

  /// Falls back on the top directory of the Python package that the file is in.
  void claim_by_directory(File& file, const std::vector<PackageRecord>& package_records) {
    std::string_view top;
    for (std::string_view directory = parent_path(file.path); directory != "/";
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
    for (const PackageRecord& package_record : package_records) {
      if (package_record.home == home &&
          normal_package_name(package_record.name) == normal_package_name(name)) {
        file.package = index_of(package_record);
        return;
      }
    }
    file.package = index_of({PackageKind::directory, name, "", home, "", std::string(top)});
  }

  bool is_site(std::string_view directory) const {
    return sites_.contains(directory) || is_site_directory(directory);
  }

  std::size_t index_of(const PackageRecord& package_record) {
    const auto [place, is_new] =
        indexes_.try_emplace(package_record.record, inventory_.packages.size());
    if (is_new) {
      Package package = describe(tree_, package_record);
      if (const std::string file = classifier_.build_info_of(package.name); !file.empty()) {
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
  const FileClassifier& classifier_;
  unsigned jobs_;
  Inventory& inventory_;
  std::span<File> files_;
  std::set<std::string, std::less<>> sites_;
  std::map<std::string, std::size_t> indexes_;
};

}  // namespace

void attribute_packages(const Tree& tree, const FileClassifier& classifier, unsigned jobs,
                        Inventory& inventory, std::size_t first) {
  Attribution(tree, classifier, jobs, inventory, first).run();
}

}  // namespace imgcheck
