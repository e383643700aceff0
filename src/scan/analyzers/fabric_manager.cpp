// The fabric manager holds its version, such as "535.104.05", among its strings.

#include "scan/analyzer.hpp"
#include "scan/versions.hpp"

namespace imgcheck {
namespace {

void analyze_fabric_manager(const AnalyzedFile& file, FileRecord& record) {
  record.version =
      search_constants(file.bytes, [](std::string_view bytes) -> std::optional<Version> {
        using namespace std::string_view_literals;
        auto pieces = split(bytes, "\0 \n\""sv);
        pieces.pop_back();  // It may be cut.
        for (const std::string_view piece : pieces) {
          auto version =
              piece.size() >= 6 && piece[3] == '.' ? Version::parse(piece) : std::nullopt;
          if (version && version->major() >= 384 && version->size() <= 3) return version;
        }
        return std::nullopt;
      });
}

bool is_named_like_fabric_manager(const FilePreview& file) {
  return base_name(file.path) == base_name(kFabricManagerPath);
}

}  // namespace

Analyzer fabric_manager_analyzer() {
  return {RecordPart::fabric_manager_version, analyze_fabric_manager, nullptr,
          is_named_like_fabric_manager};
}

}  // namespace imgcheck
