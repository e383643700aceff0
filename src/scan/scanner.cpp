#include "scan/scanner.hpp"

#include <mutex>
#include <set>

#include "scan/code_visitor.hpp"
#include "scan/kernel_caches.hpp"
#include "scan/packages.hpp"
#include "util/path.hpp"

namespace imgcheck {
namespace {

class Collector final : public CodeVisitor {
 public:
  using CodeVisitor::CodeVisitor;

  void add(const Strings& paths, FileRecord record) override {
    const bool is_named = has(source().starts, paths.front());
    for (UncheckedFile& file : record.unchecked) {
      // A file that the user named must not pass unread.
      if (is_named && file.path.empty() && !record.binary.engine)
        record.binary.problem = file.reason;
      file.path.insert(0, source().shown_path(paths.front()));
      const std::lock_guard lock(mutex_);
      unchecked_.push_back(std::move(file));
    }
    const Binary& read = record.binary;
    if (!read.loadable() && read.groups.empty() && !read.engine && read.problem.empty()) return;
    const auto binary = std::make_shared<const Binary>(std::move(record.binary));
    for (const std::string& path : paths) {
      File file{source().shown_path(path),
                path,
                source().tree->resolve(path).value_or(path),
                binary,
                std::nullopt,
                has(source().starts, path)};
      file.is_cached = !file.named && is_in_kernel_cache(path, source());
      const std::lock_guard lock(mutex_);
      files_.push_back(std::move(file));
    }
  }

  void failed(const std::string& path, const Error& error) override {
    add({path}, {.binary = {.problem = error.what(),
                            .is_forbidden = dynamic_cast<const Forbidden*>(&error) != nullptr}});
  }

  void move_into(Inventory& inventory) {
    std::ranges::sort(files_, {}, &File::display_path);
    std::ranges::sort(unchecked_, {}, &UncheckedFile::path);
    inventory.files = std::move(files_);
    inventory.unchecked = std::move(unchecked_);
  }

 private:
  std::mutex mutex_;
  std::vector<File> files_;
  std::vector<UncheckedFile> unchecked_;
};

/// Drops the further names of a hard-linked file, unless they are in other packages.
void drop_second_names(std::vector<File>& files) {
  std::set<std::pair<const Binary*, std::optional<std::size_t>>> seen;
  std::erase_if(files, [&](const File& file) {
    return !seen.emplace(file.binary.get(), file.package).second;
  });
}

/// A root is for the processor of its loader. Any other source is for the processor of most of its
/// programs.
std::optional<Cpu> cpu_of(const Source& source, const std::vector<File>& files) {
  if (source.root_kind == RootKind::root) {
    const bool x86 = source.tree->resolve("/lib64/ld-linux-x86-64.so.2").has_value();
    const bool arm = source.tree->resolve("/lib/ld-linux-aarch64.so.1").has_value();
    if (x86 != arm) return x86 ? Cpu::x86_64 : Cpu::aarch64;
  }
  const auto count = [&](Cpu cpu) {
    return std::count_if(files.begin(), files.end(),
                         [&](const File& file) { return file.binary->cpu == cpu; });
  };
  if (count(Cpu::aarch64) > count(Cpu::x86_64)) return Cpu::aarch64;
  return count(Cpu::x86_64) > 0 ? std::optional(Cpu::x86_64) : std::nullopt;
}

}  // namespace

Inventory scan(Source& source, const FileReader& reader, unsigned jobs) {
  Collector collector(source, reader);
  collector.walk(jobs);
  Inventory inventory{source.name, source.root_kind, source.environment};
  collector.move_into(inventory);
  inventory.is_live = source.is_live;
  inventory.image_id = source.image_id;
  inventory.layers = source.layers;
  inventory.wheels = source.wheels;
  inventory.unchecked.insert(inventory.unchecked.end(), source.unchecked.begin(),
                             source.unchecked.end());
  attribute_packages(*source.tree, reader.classifier(), jobs, inventory);
  drop_second_names(inventory.files);
  inventory.cpu = cpu_of(source, inventory.files);
  return inventory;
}

}  // namespace imgcheck
