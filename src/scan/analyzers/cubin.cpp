// A .cubin file: machine code for one GPU, with no fatbin around it.

#include "fatbin/cubin.hpp"
#include "fatbin/payload.hpp"
#include "scan/analyzer.hpp"

namespace imgcheck {
namespace {

bool is_cubin(std::string_view /*name*/, std::string_view head) {
  return head.starts_with(ELFMAG) && head.size() >= sizeof(Elf32_Ehdr) &&
         load<Elf64_Half>(head, offsetof(Elf64_Ehdr, e_machine)) == fatbin::kCudaMachine;
}

void analyze_cubin(const AnalyzedFile& file, FileRecord& record) {
  Fatbin bare = bare_fatbin({.kind = fatbin::Kind::cubin}, file.bytes.size());
  fatbin::Entry& entry = bare.container.entries.front();
  std::string bytes = fatbin::read_payload(file.bytes, entry);
  entry.code.arch = fatbin::Cubin(bytes).arch();
  record.fatbins.push_back(std::move(bare));
}

}  // namespace

Analyzer cubin_analyzer() { return {RecordPart::code, analyze_cubin, is_cubin}; }

}  // namespace imgcheck
