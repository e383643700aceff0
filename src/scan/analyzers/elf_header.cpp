// The loader passes over an ELF file for another processor, and stops at a file that is not ELF.

#include "scan/analyzer.hpp"

namespace imgcheck {
namespace {

bool is_any_elf(std::string_view /*name*/, std::string_view head) {
  return head.starts_with(ELFMAG) && head.size() >= sizeof(Elf64_Ehdr);
}

void analyze_elf_header(const AnalyzedFile& file, FileRecord& record) {
  const std::string head = file.bytes.head(sizeof(Elf64_Ehdr));
  ElfHeader& header = record.elf_header.emplace();
  if (is_host_elf(head))
    header.cpu = load<Elf64_Ehdr>(head, 0).e_machine == EM_AARCH64 ? Cpu::aarch64 : Cpu::x86_64;
}

}  // namespace

Analyzer elf_header_analyzer() { return {RecordPart::elf_header, analyze_elf_header, is_any_elf}; }

}  // namespace imgcheck
