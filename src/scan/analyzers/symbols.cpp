// What a program or a shared library imports and exports.

#include "scan/analyzer.hpp"

namespace imgcheck {
namespace {

bool is_loadable_elf(std::string_view /*name*/, std::string_view head) {
  return is_host_elf(head) && load<Elf64_Half>(head, offsetof(Elf64_Ehdr, e_type)) != ET_REL;
}

void analyze_symbols(const AnalyzedFile& file, FileRecord& record) {
  ElfFile::for_each(file.bytes, [&](const ElfFile& elf) { record.symbols = Symbols(elf); });
}

}  // namespace

Analyzer symbols_analyzer() { return {RecordPart::symbols, analyze_symbols, is_loadable_elf}; }

}  // namespace imgcheck
