#include "scan/fatbin_finder.hpp"

#include <array>
#include <set>
#include "scan/fatbin_prefetch.hpp"

namespace imgcheck {
namespace {

std::optional<Placement> usual_placement(const Section& section) {
  if (section.name == ".nv_fatbin") return Placement::registered;
  if (section.name == "__nv_relfatbin") return Placement::relocatable;
  return std::nullopt;
}

/// The pointer that is stored at `offset`. Some linkers leave it to a relocation alone.
std::uint64_t pointer_at(const ElfFile& elf, std::uint64_t offset) {
  if (const auto stored = load<std::uint64_t>(elf.file().read({offset, 8}), 0)) return stored;
  const Section* relocations = elf.section(".rela.dyn");
  if (relocations == nullptr) return 0;
  ByteWindow window(elf.file(), relocations->range);
  for (std::uint64_t at = relocations->range.offset;
       at + sizeof(Elf64_Rela) <= relocations->range.end(); at += sizeof(Elf64_Rela)) {
    const auto relocation = load<Elf64_Rela>(window.at(at, sizeof(Elf64_Rela), 1 << 16), 0);
    const auto place = elf.bytes_at(relocation.r_offset);
    if (place && place->offset == offset) return static_cast<std::uint64_t>(relocation.r_addend);
  }
  return 0;
}

}  // namespace

fatbin::ContainerSink reporting_to(FatbinPrefetch& prefetch, fatbin::ContainerSink sink) {
  return [&prefetch, sink = std::move(sink)](fatbin::Container container) {
    prefetch.reach(container.range.end());
    sink(std::move(container));
  };
}

bool holds_data(const Section& section) {
  // What the toolchain fills with tables of its own.
  constexpr std::array kOwnedByTools = {".debug", ".zdebug", ".eh_frame", ".gcc_except_table",
                                        ".got",   ".gnu",    ".llvm",     ".comment",
                                        ".stab",  ".sframe"};
  return section.type == SHT_PROGBITS && (section.flags & SHF_EXECINSTR) == 0 &&
         !usual_placement(section) &&
         std::none_of(kOwnedByTools.begin(), kOwnedByTools.end(),
                      [&](const char* prefix) { return section.name.starts_with(prefix); });
}

Fatbin bare_fatbin(const fatbin::CodeTarget& code, std::uint64_t file_size) {
  const Range whole{0, file_size};
  return {Placement::bare, "file", {whole, {{code, whole, file_size}}}};
}

fatbin::ContainerSink append_to(std::vector<Fatbin>& found, Placement placement,
                                const std::string& place) {
  return [&found, placement, place](fatbin::Container container) {
    constexpr std::size_t kMost = 1'000'000;
    const std::size_t count =
        (found.empty() ? 0 : found.back().running_count) + 1 + container.entries.size();
    if (count > kMost)
      throw FormatError("it has more fatbins and entries than the limit of 1,000,000");
    found.push_back({placement, place.substr(0, 100), std::move(container), count});
  };
}

void find_in_usual_sections(const ElfFile& elf, std::vector<Fatbin>& found) {
  for (const Section& section : elf.sections()) {
    if (const auto placement = usual_placement(section)) {
      try {
        FatbinPrefetch prefetch(elf.file(), section.range);
        fatbin::walk_containers(elf.file(), section.range,
                                reporting_to(prefetch, append_to(found, *placement, section.name)));
      } catch (const FormatError& error) {
        throw FormatError("section " + section.name + ": " + error.what());
      }
    }
  }
}

void find_in_data(const ElfFile& elf, std::vector<Fatbin>& found,
                  const fatbin::BytesSink& between) {
  for (const Section& section : elf.sections()) {
    if (holds_data(section)) {
      FatbinPrefetch prefetch(elf.file(), section.range);
      fatbin::search_containers(
          elf.file(), section.range,
          reporting_to(prefetch, append_to(found, Placement::embedded, section.name)), between);
    }
  }
  if (!elf.sections().empty()) return;
  for (const Segment& segment : elf.segments()) {
    if (segment.type == PT_LOAD) {
      fatbin::search_containers(elf.file(), segment.range,
                                append_to(found, Placement::registered, "segment"), between);
    }
  }
}

void mark_linked(const ElfFile& elf, std::span<Fatbin> fatbins) {
  // Each registered fatbin has a wrapper: u32 magic, u32 version, a pointer to the fatbin and one
  // more. Version 2 is the output of a device link (fatbinary_section.h).
  constexpr std::uint64_t kLinkedWrapper = 0x2'466243b1;
  const Section* wrappers = elf.section(".nvFatBinSegment");
  if (wrappers == nullptr) return;
  const std::string bytes = elf.file().read(wrappers->range);
  std::set<std::uint64_t> offsets;
  bool any = false;
  for (std::size_t at = 0; at + 16 <= bytes.size() && offsets.size() < fatbins.size(); at += 8) {
    if (load<std::uint64_t>(bytes, at) != kLinkedWrapper) continue;
    any = true;
    if (const auto place = elf.bytes_at(pointer_at(elf, wrappers->range.offset + at + 8))) {
      offsets.insert(place->offset);
    }
  }
  for (Fatbin& fatbin : fatbins) {
    // An object's pointers are not resolved yet, but the object of a device link holds no other.
    const bool linked = elf.is_object() ? any : offsets.contains(fatbin.container.range.offset);
    if (linked && fatbin.placement == Placement::registered) fatbin.placement = Placement::linked;
  }
}

}  // namespace imgcheck
