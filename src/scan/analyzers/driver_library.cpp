// A libcuda or libnvidia-ml in an image may be the toolkit's stub, or a compat driver that lists
// the kernel modules which it works on.

#include "scan/analyzer.hpp"
#include "util/json.hpp"

namespace imgcheck {
namespace {

/// {"format":1,"CUDA version":"12.9","driver":[535,550,560,565,570,575],"device":[...]}
std::vector<int> read_compat_note(const ByteSource& file) {
  std::vector<int> branches;
  ElfFile::for_each(file, [&](const ElfFile& elf) {
    const Section* section = elf.section(".note.cuda.fwd_compatibility");
    if (section == nullptr) return;

    const std::string note =
        file.read({section->range.offset, std::min<std::uint64_t>(section->range.size, 1 << 16)});
    const std::size_t start = std::min(note.find("{\""), note.size());
    const Json json = parse_json_or_null(note.substr(start, note.rfind('}') + 1 - start));
    for (const Json& branch : items_at(json, "driver")) {
      if (branch.is_number_integer()) branches.push_back(branch.get<int>());
    }
  });
  return branches;
}

/// Every function of the stub is "return 34", here in x86-64's and in Arm's code.
bool has_code_of_stub(const ByteSource& file) {
  using namespace std::string_view_literals;
  // A real libcuda has tens of megabytes, and the toolkit's stub 100 kB.
  constexpr std::uint64_t kLargestStub = 2 << 20;
  if (file.size() > kLargestStub) return false;
  const std::string bytes = file.head(kLargestStub);
  return contains(bytes, "\xb8\x22\0\0\0"sv) || contains(bytes, "\x40\x04\x80\x52"sv);
}

void analyze_driver_library(const AnalyzedFile& file, FileRecord& record) {
  record.driver_library = {has_code_of_stub(file.bytes), read_compat_note(file.bytes)};
}

bool is_named_like_driver(const FilePreview& file) {
  return is_core_driver_name(base_name(file.path));
}

}  // namespace

Analyzer driver_library_analyzer() {
  return {RecordPart::driver_library, analyze_driver_library, nullptr, is_named_like_driver};
}

}  // namespace imgcheck
