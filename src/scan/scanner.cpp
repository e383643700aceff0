#include "scan/scanner.hpp"

#include <mutex>
#include <set>

#include "scan/packages.hpp"
#include "util/path.hpp"

namespace imgcheck {
namespace {

class Collector final : public CodeVisitor {
 public:
  Collector(const Source& source, const FileReader& reader)
      : CodeVisitor(reader), source_(source) {}

  void visit(const Strings& paths, const std::string& real) override {
    if (reader().is_toolkit_archive(paths.front()) && !has(source_.starts, paths.front())) return;
    FileRecord record =
        reader().look_up(*source_.tree, real, RecordPart::code, paths.front()).record;
    add(paths, std::move(record.binary));
    for (MemberFile& member : record.members)
      add({paths.front() + kMemberSeparator + member.name}, std::move(member.binary));
  }

  void failed(const std::string& path, const Error& error) override {
    add({path}, {.problem = error.what(),
                 .is_forbidden = dynamic_cast<const Forbidden*>(&error) != nullptr});
  }

  std::vector<File> take() {
    std::sort(files_.begin(), files_.end(),
              [](const File& a, const File& b) { return a.display_path < b.display_path; });
    return std::move(files_);
  }

 private:
  void add(const Strings& paths, Binary read) {
    if (!read.loadable() && read.groups.empty() && read.problem.empty()) return;
    const auto binary = std::make_shared<const Binary>(std::move(read));
    for (const std::string& path : paths) {
      File file{source_.shown_path(path),
                path,
                source_.tree->resolve(path).value_or(path),
                binary,
                std::nullopt,
                has(source_.starts, path.substr(0, path.find(kMemberSeparator))) ||
                    has(source_.starts, path)};
      const std::lock_guard lock(mutex_);
      files_.push_back(std::move(file));
    }
  }

  const Source& source_;

  std::mutex mutex_;
  std::vector<File> files_;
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

Inventory scan(const Source& source, const FileReader& reader, unsigned jobs) {
  Collector collector(source, reader);
  source.tree->walk(source.starts, collector, jobs);
  Inventory inventory{source.name, source.root_kind, source.environment, std::nullopt,
                      collector.take()};
  inventory.is_live = source.is_live;
  inventory.image_id = source.image_id;
  inventory.layers = source.layers;
  attribute_packages(*source.tree, reader.classifier(), jobs, inventory);
  drop_second_names(inventory.files);
  inventory.cpu = cpu_of(source, inventory.files);
  return inventory;
}

}  // namespace imgcheck
