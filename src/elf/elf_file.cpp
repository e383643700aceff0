#include "elf/elf_file.hpp"

#include <ar.h>

#include "fatbin/libelf.hpp"
#include "util/format.hpp"
#include "util/phrases.hpp"

namespace imgcheck {
namespace {

[[noreturn]] void fail_in_libelf(std::string_view part) {
  throw FormatError(text("its {} cannot be read: {}", part, elf_errmsg(-1)));
}

}  // namespace

bool is_host_elf(std::string_view head) {
  if (!head.starts_with(ELFMAG) || head.size() < sizeof(Elf32_Ehdr)) return false;
  const auto machine = load<std::uint16_t>(head, offsetof(Elf64_Ehdr, e_machine));
  return head[EI_CLASS] != ELFCLASS32 && (machine == EM_X86_64 || machine == EM_AARCH64) &&
         load<std::uint16_t>(head, offsetof(Elf64_Ehdr, e_type)) != ET_CORE;
}

void ElfFile::for_each(const OpenFile& file, const Reader& reader) {
  fatbin::start_libelf();
  const fatbin::ElfHandle elf(elf_begin(file.fd(), ELF_C_READ, nullptr));
  if (elf && elf_kind(elf.get()) == ELF_K_AR) {
    for_each_member(file, elf.get(), reader);
  } else {
    reader(ElfFile(file, elf.get(), {0, file.size()}));
  }
}

void ElfFile::for_each_member(const OpenFile& file, Elf* archive, const Reader& reader) {
  std::uint64_t end = SARMAG;
  for (Elf_Cmd command = ELF_C_READ; command != ELF_C_NULL;) {
    const fatbin::ElfHandle member(elf_begin(file.fd(), command, archive));
    const Elf_Arhdr* header = member ? elf_getarhdr(member.get()) : nullptr;
    if (header == nullptr) break;
    const Range extent{static_cast<std::uint64_t>(elf_getbase(member.get())),
                       static_cast<std::uint64_t>(header->ar_size)};
    // libelf shortens a member that runs past the end of the file, so ask the header itself.
    const std::string size_field = file.read(
        {extent.offset - sizeof(ar_hdr) + offsetof(ar_hdr, ar_size), sizeof(ar_hdr::ar_size)});
    try {
      if (parse_unsigned(trim(size_field)) > file.size() - extent.offset) {
        throw FormatError("the archive is cut short inside it");
      }
      if (is_host_elf(file.read({extent.offset, std::min<std::uint64_t>(extent.size, 64)}))) {
        reader(ElfFile(file, member.get(), extent));
      }
    } catch (const FormatError& error) {
      throw FormatError(text("member {}: {}", header->ar_name, error.what()));
    }
    end = extent.end();
    command = elf_next(member.get());
  }
  if (end + 1 < file.size()) throw FormatError("the archive is cut short or damaged", end);
}

ElfFile::ElfFile(const OpenFile& file, Elf* elf, Range extent) : file_(file), extent_(extent) {
  inside("ELF header", 0, sizeof header_);
  file.read(extent.offset, {reinterpret_cast<char*>(&header_), sizeof header_});
  inside("program headers", header_.e_phoff, std::uint64_t{header_.e_phnum} * sizeof(Elf64_Phdr));
  inside("section headers", header_.e_shoff, std::uint64_t{header_.e_shnum} * sizeof(Elf64_Shdr));
  if (elf == nullptr || elf_kind(elf) != ELF_K_ELF) throw FormatError("its ELF header is damaged");
  read_sections(elf);
  if (is_debug_information()) {
    sections_.clear();
  } else {
    read_segments(elf);
  }
}

Range ElfFile::inside(std::string_view what, std::uint64_t offset, std::uint64_t size) const {
  if (size > 0 && !Range{0, extent_.size}.contains({offset, size})) {
    throw FormatError(
        text("the file is cut short or damaged: it has {} bytes, and its {} should end at {}",
             with_commas(extent_.size), what, with_commas(offset + size)));
  }
  return {extent_.offset + offset, size};
}

void ElfFile::read_sections(Elf* elf) {
  if (header_.e_shoff == 0) return;
  std::size_t names = 0;
  if (elf_getshdrstrndx(elf, &names) != 0) fail_in_libelf("section headers");
  for (Elf_Scn* scn = nullptr; (scn = elf_nextscn(elf, scn)) != nullptr;) {
    GElf_Shdr header;
    if (gelf_getshdr(scn, &header) == nullptr) fail_in_libelf("section headers");
    const char* name = elf_strptr(elf, names, header.sh_name);
    if (name == nullptr) fail_in_libelf("section names");
    const bool stored = header.sh_type != SHT_NOBITS && header.sh_type != SHT_NULL;
    sections_.push_back(
        {name, header.sh_type, header.sh_flags,
         inside(std::string("section ") + name, header.sh_offset, stored ? header.sh_size : 0)});
  }
}

void ElfFile::read_segments(Elf* elf) {
  for (int index = 0; index < header_.e_phnum; ++index) {
    GElf_Phdr header;
    if (gelf_getphdr(elf, index, &header) == nullptr) fail_in_libelf("program headers");
    if (header.p_type == PT_LOAD || header.p_type == PT_DYNAMIC || header.p_type == PT_INTERP) {
      segments_.push_back(
          {header.p_type, header.p_vaddr, inside("segment", header.p_offset, header.p_filesz)});
    }
  }
}

bool ElfFile::is_debug_information() const {
  const Section* code = section(".text");
  return code != nullptr && code->type == SHT_NOBITS;
}

const Section* ElfFile::section(std::string_view name) const {
  for (const Section& candidate : sections_) {
    if (candidate.name == name) return &candidate;
  }
  return nullptr;
}

const Segment* ElfFile::segment(std::uint32_t type) const {
  for (const Segment& candidate : segments_) {
    if (candidate.type == type) return &candidate;
  }
  return nullptr;
}

std::optional<Range> ElfFile::bytes_at(std::uint64_t address) const {
  for (const Segment& load : segments_) {
    const std::uint64_t skip = address - load.address;
    if (load.type == PT_LOAD && address >= load.address && skip < load.range.size) {
      return Range{load.range.offset + skip, load.range.size - skip};
    }
  }
  return std::nullopt;
}

}  // namespace imgcheck
