// A .fatbin file: one or more fatbins and nothing else.

#include "scan/analyzer.hpp"

namespace imgcheck {
namespace {

bool is_fatbin_file(std::string_view /*name*/, std::string_view head) {
  return head.starts_with(fatbin::kMagic);
}

void analyze_fatbin_file(const AnalyzedFile& file, FileRecord& record) {
  fatbin::walk_containers(file.bytes, {0, file.bytes.size()},
                          append_to(record.fatbins, Placement::loose, "file"));
}

}  // namespace

Analyzer fatbin_analyzer() { return {RecordPart::code, analyze_fatbin_file, is_fatbin_file}; }

}  // namespace imgcheck
