// ptxas, NVRTC and nvJitLink hold the CUDA release that they print for --version.

#include "fatbin/cubin.hpp"
#include "scan/analyzer.hpp"
#include "scan/versions.hpp"

namespace imgcheck {
namespace {

void analyze_compiler(const AnalyzedFile& file, FileRecord& record) {
  record.version = search_constants(file.bytes, [](std::string_view bytes) {
    // Not up to the very end of a piece, where "12.10" could be cut to "12.1".
    const auto release =
        fatbin::find_toolkit_release(bytes.substr(0, bytes.find_last_not_of("0123456789.") + 1));
    return release ? std::optional(Version(release->major, release->minor)) : std::nullopt;
  });
}

bool is_named_like_compiler(const FilePreview& file) {
  return matches_any(file.classifier.compiler_names, std::string(base_name(file.path)));
}

}  // namespace

Analyzer compiler_analyzer() {
  return {RecordPart::compiler_version, analyze_compiler, nullptr, is_named_like_compiler};
}

}  // namespace imgcheck
