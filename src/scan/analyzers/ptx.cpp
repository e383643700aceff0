// A .ptx file: assembly text that the driver compiles, with no fatbin around it.

#include "fatbin/ptx.hpp"
#include "scan/analyzer.hpp"

namespace imgcheck {
namespace {

bool is_ptx(std::string_view name, std::string_view head) {
  return name.ends_with(".ptx") || fatbin::may_be_ptx(head);
}

void analyze_ptx(const AnalyzedFile& file, FileRecord& record) {
  if (const auto code = fatbin::read_ptx_header(file.bytes.head(1 << 16)))
    record.fatbins.push_back(bare_fatbin(*code, file.bytes.size()));
}

}  // namespace

Analyzer ptx_analyzer() { return {RecordPart::code, analyze_ptx, is_ptx}; }

}  // namespace imgcheck
