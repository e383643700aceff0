#include "scan/kept_text.hpp"

#include <array>

#include "util/path.hpp"

namespace imgcheck {

bool is_kept_text(const std::string& path, const FileClassifier& classifier) {
  constexpr std::array kEndings = {".dist-info/RECORD", ".dist-info/METADATA", ".egg-info/PKG-INFO",
                                   "/pyvenv.cfg",       "/info/index.json",    "/info/paths.json",
                                   "/dpkg/status"};
  const auto ends_with = [&](std::string_view ending) { return path.ends_with(ending); };
  const std::string_view directory = parent_path(path);
  return std::any_of(kEndings.begin(), kEndings.end(), ends_with) ||
         std::any_of(classifier.python_files.begin(), classifier.python_files.end(), ends_with) ||
         contains(path, "/etc/ld.so.") ||
         (directory.ends_with("/conda-meta") && ends_with(".json")) ||
         (directory.ends_with("/dpkg/info") && ends_with(".list")) ||
         directory == "/.singularity.d/env";
}

bool keeps_text(const std::string& path, std::string_view head, std::uint64_t size,
                const FileClassifier& classifier) {
  if (is_kept_text(path, classifier)) return size <= 64U << 20U;
  if (!path.ends_with(".conf") || size > head.size()) return false;
  const auto lines = words(head, "\r\n");
  return std::all_of(lines.begin(), lines.end(), [](std::string_view line) {
    return line.starts_with('#') || line.starts_with("include ") ||
           (line.starts_with('/') && words(line).size() == 1);
  });
}

}  // namespace imgcheck
