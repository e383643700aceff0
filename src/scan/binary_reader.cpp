#include "scan/binary_reader.hpp"

#include <cctype>

#include "elf/dynamic_section.hpp"
#include "fatbin/cubin.hpp"
#include "fatbin/search.hpp"
#include "scan/versions.hpp"
#include "util/path.hpp"

namespace imgcheck {
namespace {

bool is_name_character(char c) {
  return std::isalnum(static_cast<unsigned char>(c)) != 0 || c == '_' || c == '-' || c == '.';
}

/// Collects the C strings, or last parts of paths, that name a library of NVIDIA's and hold `mark`.
void collect_library_names(std::string_view bytes, std::string_view mark,
                           const FileClassifier& classifier, Strings& names) {
  constexpr std::size_t kMostNames = 256;
  std::size_t at = 0;
  for (std::size_t hit = 0;
       (hit = fatbin::find_bytes(bytes.substr(at), mark)) != std::string_view::npos;) {
    std::size_t start = at + hit;
    std::size_t end = start;
    while (start > at && is_name_character(bytes[start - 1])) --start;
    while (end < bytes.size() && is_name_character(bytes[end])) ++end;
    const std::string_view name = bytes.substr(start, end - start);
    const bool whole = end < bytes.size() && bytes[end] == '\0' &&
                       (start == 0 || bytes[start - 1] != ' ') && is_shared_library_name(name) &&
                       name.back() != '.';
    if (whole && name.starts_with("lib") && names.size() < kMostNames &&
        classifier.role_of(name) != Role::own) {
      add_once(names, std::string(name));
    }
    at = end;
  }
}

FileKind kind_of(const ElfFile& elf, const Dynamic& dynamic) {
  if (elf.is_object()) return FileKind::object;
  const bool starts_itself = elf.segment(PT_INTERP) != nullptr && dynamic.soname.empty();
  return elf.is_position_independent() && !starts_itself ? FileKind::shared_library
                                                         : FileKind::executable;
}

bool has_kepler_code(const std::vector<Fatbin>& fatbins) {
  return std::any_of(fatbins.begin(), fatbins.end(), [](const Fatbin& one) {
    return std::any_of(
        one.container.entries.begin(), one.container.entries.end(),
        [](const fatbin::Entry& entry) { return entry.code.arch.generation() == 3; });
  });
}

class BinaryReader {
 public:
  BinaryReader(std::string_view path, const OpenFile& file, const FileClassifier& classifier)
      : name_(base_name(path)),
        file_(file),
        classifier_(classifier),
        role_(classifier.role_of(path)) {}

  Binary read() {
    binary_.size = file_.size();
    try {
      find_in_file(name_, file_, fatbins_, [this](const ElfFile& elf) { read_elf(elf); });
      binary_.groups = summarise(file_, fatbins_, role_);
    } catch (const std::runtime_error& error) {
      binary_.problem = error.what();
    }
    std::sort(binary_.opens.begin(), binary_.opens.end());
    return std::move(binary_);
  }

 private:
  void read_elf(const ElfFile& elf) {
    binary_.cpu = elf.cpu();
    if (elf.is_archive_member()) {
      binary_.kind = FileKind::archive;
    } else {
      binary_.dynamic = DynamicSection(elf).read();
      binary_.kind = kind_of(elf, binary_.dynamic);
      if (role_ == Role::own) role_ = classifier_.role_of(binary_.dynamic.soname);
    }
    if (role_ == Role::tool) return;
    if (binary_.dynamic.soname.starts_with("libcudnn") || name_.starts_with("libcudnn.so"))
      binary_.version = read_cudnn_version(elf);
    const std::size_t before = fatbins_.size();
    find_in_usual_sections(elf, fatbins_);
    mark_linked(elf, std::span(fatbins_).subspan(before));
    // Frameworks linked cuDNN statically in the years when they also built for Kepler.
    if (role_ == Role::own && binary_.loadable() && has_kepler_code(fatbins_))
      binary_.version = read_cudnn_version(elf);
    if (role_ == Role::own) {
      find_in_data(elf, fatbins_, [this](std::string_view bytes) {
        collect_library_names(bytes, ".so.", classifier_, binary_.opens);
      });
    } else if (fatbins_.size() <= 1) {
      // cuFFT keeps all of its code among its data, and cuDNN's dispatcher names its parts there.
      // Other vendor libraries show enough without.
      find_in_data(elf, fatbins_, [this](std::string_view bytes) {
        collect_library_names(bytes, ".so", classifier_, binary_.opens);
      });
    }
    if (const Section* comment = elf.section(".comment");
        comment != nullptr && fatbins_.size() > before) {
      binary_.built_with =
          std::max(binary_.built_with, fatbin::find_toolkit_release(file_.read(comment->range)));
    }
  }

  std::string_view name_;
  const OpenFile& file_;
  const FileClassifier& classifier_;
  Role role_;
  Binary binary_;
  std::vector<Fatbin> fatbins_;
};

}  // namespace

Binary read_binary(std::string_view path, const OpenFile& file, const FileClassifier& classifier) {
  return BinaryReader(path, file, classifier).read();
}

}  // namespace imgcheck
