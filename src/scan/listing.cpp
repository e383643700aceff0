#include "scan/listing.hpp"

#include <mutex>

#include "inventory/inventory_fields.hpp"
#include "scan/sniff.hpp"
#include "util/path.hpp"

namespace imgcheck {

template <typename Io>
void fields(Io& io, Fatbin& v) {
  io("placement", v.placement);
  io("place", v.place);
  io("container", v.container);
}

template <typename Io>
void fields(Io& io, ListedFile& v) {
  io("fatbins", v.fatbins);
  io("problem", v.problem);
}

namespace {

std::string save_listing(const ListedFile& file) { return dump(to_json_value(file), -1); }

ListedFile load_listing(std::string_view document) {
  ListedFile file;
  from_json_value(parse_json(document), file);
  return file;
}

class Lister final : public BinaryVisitor {
 public:
  explicit Lister(const Source& source) : source_(source) {}

  void visit(const Strings& paths, const std::string& real) override {
    const Tree& tree = *source_.tree;
    ListedFile listed = tree.has_bytes() ? list_file(paths.front(), tree.open(real))
                                         : load_listing(tree.note(real, Note::main).value_or(""));
    listed.path = source_.shown_path(paths.front());
    if (!listed.fatbins.empty() || !listed.problem.empty()) add(std::move(listed));
  }

  void failed(const std::string& path, const std::string& cause) override {
    add({source_.shown_path(path), {}, cause});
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

class ListingExaminer final : public Examiner {
 public:
  std::string identity() const override { return "listing"; }
  bool wants_path(const std::string& path) const override {
    return may_hold_gpu_code(base_name(path));
  }
  bool wants_content(const std::string& path, std::string_view head,
                     std::uint64_t /*size*/) const override {
    return sniff(base_name(path), head) != Format::foreign;
  }
  Notes examine(const std::string& path, const OpenFile& file) const override {
    return {{Note::main, save_listing(list_file(path, file))}};
  }
};

}  // namespace

ListedFile list_file(const std::string& path, const OpenFile& file) {
  ListedFile listed{path, {}, ""};
  try {
    find_in_file(base_name(path), file, listed.fatbins, [&](const ElfFile& elf) {
      find_in_usual_sections(elf, listed.fatbins);
      find_in_data(elf, listed.fatbins);
    });
  } catch (const std::runtime_error& error) {
    listed.problem = error.what();
  }
  return listed;
}

std::unique_ptr<Examiner> make_listing_examiner() { return std::make_unique<ListingExaminer>(); }

std::vector<ListedFile> list_device_code(const Source& source, unsigned jobs) {
  Lister lister(source);
  source.tree->walk(source.starts, lister, jobs);
  return lister.take();
}

}  // namespace imgcheck
