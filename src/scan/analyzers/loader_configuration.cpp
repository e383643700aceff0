// A part of ld.so.conf. A link or an `include` can lead to a file of any name in any place, so in
// an archive such files have to be told by what they hold.

#include "scan/analyzer.hpp"

namespace imgcheck {
namespace {

std::string_view without_comment(std::string_view line) {
  return trim(line.substr(0, line.find('#')));
}

void analyze_loader_configuration(const AnalyzedFile& file, FileRecord& record) {
  const std::string contents = file.bytes.head(1 << 20);
  for (const std::string_view line : words(contents, "\n")) {
    if (!without_comment(line).empty())
      record.loader_configuration.emplace_back(without_comment(line));
  }
}

/// A key in base64 may start with a slash too, and must not reach the cache. Its capitals give it
/// away.
bool is_plain_directory(std::string_view line) {
  const std::string_view top = line.substr(0, line.find('/', 1));
  return line.starts_with('/') && words(line).size() == 1 && lower(top) == top;
}

bool looks_like_loader_configuration(const FilePreview& file) {
  if (file.size > file.bytes.size()) return false;
  for (std::string_view rest = file.bytes; !rest.empty();) {
    const std::size_t end = std::min(rest.find('\n'), rest.size() - 1);
    const std::string_view line = without_comment(rest.substr(0, end + 1));
    const bool is_directory =
        is_plain_directory(line) || (line.starts_with('/') && file.path.ends_with(".conf"));
    if (!line.empty() && !is_directory && !line.starts_with("include ") &&
        !line.starts_with("hwcap "))
      return false;
    rest.remove_prefix(end + 1);
  }
  return true;
}

}  // namespace

Analyzer loader_configuration_analyzer() {
  return {RecordPart::loader_configuration, analyze_loader_configuration, nullptr,
          looks_like_loader_configuration};
}

}  // namespace imgcheck
