#include "scan/listing.hpp"

#include <mutex>

namespace imgcheck {

namespace {

class Lister final : public CodeVisitor {
 public:
  Lister(const Source& source, const FileReader& reader) : CodeVisitor(reader), source_(source) {}

  void visit(const Strings& paths, const std::string& real) override {
    FileRecord record =
        reader().look_up(*source_.tree, real, RecordPart::code, paths.front()).record;
    if (!record.fatbins.empty() || !record.binary.problem.empty())
      add({source_.shown_path(paths.front()), std::move(record.fatbins), record.binary.problem});
  }

  void failed(const std::string& path, const Error& error) override {
    add({source_.shown_path(path), {}, error.what()});
  }

  std::vector<ListedFile> take() {
    std::sort(files_.begin(), files_.end(),
              [](const auto& a, const auto& b) { return a.path < b.path; });
    return std::move(files_);
  }

 private:
  void add(ListedFile file) {
    const std::lock_guard lock(mutex_);
    files_.push_back(std::move(file));
  }

  const Source& source_;
  std::mutex mutex_;
  std::vector<ListedFile> files_;
};

}  // namespace

std::vector<ListedFile> list_device_code(const Source& source, const FileReader& reader,
                                         unsigned jobs) {
  Lister lister(source, reader);
  source.tree->walk(source.starts, lister, jobs);
  return lister.take();
}

}  // namespace imgcheck
