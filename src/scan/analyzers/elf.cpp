// Programs, shared libraries, objects and static libraries. nvcc puts their fatbins in sections of
// its own; other compilers leave them among the data, which has to be searched. That search also
// finds the names of the libraries that the file may open at run time.

#include <cctype>

#include "elf/dynamic_section.hpp"
#include "fatbin/cubin.hpp"
#include "fatbin/search.hpp"
#include "scan/analyzer.hpp"
#include "scan/bare_code_finder.hpp"
#include "scan/signs.hpp"
#include "scan/versions.hpp"
#include "stream/archive.hpp"

namespace imgcheck {
namespace {

bool is_name_character(char c) {
  return std::isalnum(static_cast<unsigned char>(c)) != 0 || c == '_' || c == '-' || c == '.';
}

/// Collects the C strings, or last parts of paths, that name a library of NVIDIA's. The driver's
/// name counts even without a version.
void collect_library_names(std::string_view bytes, bool needs_version,
                           const FileClassifier& classifier, Strings& names) {
  constexpr std::size_t kMostNames = 256;
  std::size_t at = 0;
  for (std::size_t hit = 0;
       (hit = fatbin::find_bytes(bytes.substr(at), ".so")) != std::string_view::npos;) {
    std::size_t start = at + hit;
    std::size_t end = start;
    while (start > at && is_name_character(bytes[start - 1])) --start;
    while (end < bytes.size() && is_name_character(bytes[end])) ++end;
    const std::string_view name = bytes.substr(start, end - start);
    const bool whole = end < bytes.size() && bytes[end] == '\0' &&
                       (start == 0 || bytes[start - 1] != ' ') && is_shared_library_name(name) &&
                       name.back() != '.' &&
                       (!needs_version || contains(name, ".so.") || name == "libcuda.so");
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

bool has_code_up_to(int sm, const std::vector<Fatbin>& fatbins) {
  return std::any_of(fatbins.begin(), fatbins.end(), [&](const Fatbin& one) {
    return std::any_of(one.container.entries.begin(), one.container.entries.end(),
                       [&](const fatbin::Entry& entry) { return entry.code.arch.sm <= sm; });
  });
}

bool names_driver(const Strings& libraries) {
  return std::ranges::any_of(
      libraries, [](const std::string& name) { return name.starts_with("libcuda.so"); });
}

bool is_built_for_rocm(const ElfFile& elf, const Dynamic& dynamic) {
  return elf.section(".hip_fatbin") != nullptr || elf.section(".rocm_kpack_ref") != nullptr ||
         std::ranges::any_of(dynamic.needed, [](const std::string& name) {
           return name.starts_with("libamdhip64");
         });
}

void read_for_listing(const ElfFile& elf, FileRecord& record) {
  bool opens_driver = false;
  find_in_usual_sections(elf, record.fatbins);
  find_in_data(elf, record.fatbins, [&](std::string_view bytes) {
    opens_driver =
        opens_driver || (record.fatbins.empty() &&
                         fatbin::find_bytes(bytes, "libcuda.so") != std::string_view::npos);
  });
  if (record.fatbins.empty() && !elf.is_object() &&
      (opens_driver || names_driver(DynamicSection(elf).read().needed)))
    find_bare_code(elf, record.fatbins);
}

void read_for_verdict(const ElfFile& elf, const AnalyzedFile& file, FileRecord& record) {
  const FileClassifier& classifier = file.classifier;
  Binary& binary = record.binary;
  binary.cpu = elf.cpu();
  if (!elf.is_archive_member()) binary.dynamic = DynamicSection(elf).read();
  binary.kind = elf.is_archive_member() ? FileKind::archive : kind_of(elf, binary.dynamic);
  const Role role = classifier.role_of_file(file.path, binary.dynamic.soname);
  if (role == Role::tool) return;

  const std::size_t before = record.fatbins.size();
  find_in_usual_sections(elf, record.fatbins);
  mark_linked(elf, std::span(record.fatbins).subspan(before));
  const bool may_hold_cudnn =
      role == Role::own
          ? has_code_up_to(classifier.static_cudnn_until, record.fatbins)
          : matches_any(classifier.cudnn_names, binary.dynamic.soname) ||
                matches_any(classifier.cudnn_names, std::string(base_name(file.path)));
  if (binary.loadable() && may_hold_cudnn)
    binary.version = read_cudnn_version(elf, classifier.cudnn_version_symbols);
  // cuFFT keeps all of its code among its data, and cuDNN's dispatcher names its parts there.
  // NVIDIA's other libraries show enough without that search.
  if ((role == Role::own || record.fatbins.size() <= 1) &&
      !matches_any(classifier.host_only_names, binary.dynamic.soname)) {
    find_in_data(elf, record.fatbins, [&](std::string_view bytes) {
      collect_library_names(bytes, role == Role::own, classifier, binary.opens);
      if (role == Role::own) collect_signs(bytes, std::string(base_name(file.path)), binary.signs);
    });
    std::sort(binary.opens.begin(), binary.opens.end());
  }
  if (role == Role::own && binary.loadable() && record.fatbins.empty() &&
      (names_driver(binary.dynamic.needed) || names_driver(binary.opens)))
    find_bare_code(elf, record.fatbins);
  if (binary.loadable()) collect_signs(elf, std::string(base_name(file.path)), binary.signs);
  binary.is_for_rocm = binary.is_for_rocm || is_built_for_rocm(elf, binary.dynamic);
  if (const Section* comment = elf.section(".comment");
      comment != nullptr && record.fatbins.size() > before)
    binary.built_with =
        std::max(binary.built_with, fatbin::find_toolkit_release(file.bytes.read(comment->range)));
}

void analyze_elf(const AnalyzedFile& file, FileRecord& record) {
  ElfFile::for_each(file.bytes, [&](const ElfFile& elf) {
    if (file.purpose == Purpose::verdict) return read_for_verdict(elf, file, record);
    read_for_listing(elf, record);
  });
}

bool is_elf_or_archive(std::string_view /*name*/, std::string_view head) {
  return is_host_elf(head) || (is_static_archive(head) && !starts_deb(head));
}

}  // namespace

Analyzer elf_analyzer() { return {RecordPart::code, analyze_elf, is_elf_or_archive}; }

}  // namespace imgcheck
