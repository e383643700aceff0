// The headers of a 64-bit host ELF file, checked against its size. They are read here and not by
// libelf, which can read a large file only through a file descriptor.
#pragma once

#include <elf.h>

#include <functional>
#include <optional>
#include <vector>

#include "bytes/byte_source.hpp"
#include "util/cpu.hpp"

namespace imgcheck {

struct Section {
  std::string name;
  std::uint32_t type = 0;
  std::uint64_t flags = 0;
  Range range;  ///< In the whole file, also for a member of an archive.
};

struct Segment {
  std::uint32_t type = 0;
  std::uint64_t address = 0;
  Range range;
};

/// Whether a file that begins with `head` is a 64-bit program, library or object for a processor
/// that CUDA runs on.
bool is_host_elf(std::string_view head);

/// Whether a file that begins with `head` is a static library.
inline bool is_static_archive(std::string_view head) { return head.starts_with("!<arch>\n"); }

class ElfFile {
 public:
  using Reader = std::function<void(const ElfFile&)>;

  /// Calls `reader` for the file, or for each member of an archive that is for a CUDA machine.
  /// Throws fatbin::FormatError when it is cut short or damaged.
  static void for_each(const ByteSource& file, const Reader& reader);

  const ByteSource& file() const { return file_; }
  Cpu cpu() const { return header_.e_machine == EM_AARCH64 ? Cpu::aarch64 : Cpu::x86_64; }
  bool is_archive_member() const { return extent_.offset > 0; }
  bool is_object() const { return header_.e_type == ET_REL; }
  bool is_position_independent() const { return header_.e_type == ET_DYN; }
  /// A file that does not say is taken by the loader to need one on x86-64, and not on Arm.
  bool needs_executable_stack() const {
    return stack_flags_ ? (*stack_flags_ & PF_X) != 0 : cpu() == Cpu::x86_64;
  }
  /// Separate debug information keeps the headers of its program but none of the contents.
  bool is_debug_information() const;

  const std::vector<Section>& sections() const { return sections_; }
  const std::vector<Segment>& segments() const { return segments_; }
  const Section* section(std::string_view name) const;
  const Segment* segment(std::uint32_t type) const;
  /// From `address` to the end of the segment that is loaded there.
  std::optional<Range> bytes_at(std::uint64_t address) const;

 private:
  ElfFile(const ByteSource& file, Range extent);
  static void for_each_member(const ByteSource& file, const Reader& reader);
  std::vector<Elf64_Shdr> read_section_headers() const;
  void read_sections();
  void read_segments();
  /// Turns a range of this ELF file into one of the whole file. Throws when it lies outside.
  Range inside(std::string_view what, std::uint64_t offset, std::uint64_t size) const;

  const ByteSource& file_;
  Range extent_;
  Elf64_Ehdr header_{};
  std::vector<Section> sections_;
  std::vector<Segment> segments_;
  std::optional<std::uint32_t> stack_flags_;
};

}  // namespace imgcheck
