// pip's requirements files. uv resolves them, and is never given anything that it would have to
// build.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "lock/lock.hpp"
#include "util/environment.hpp"

namespace imgcheck {

struct RequirementsFile {
  /// The requirements and index options for uv, with included files in place.
  Strings lines;
  /// Editable projects, repositories and source archives.
  std::vector<UncheckedFile> unbuilt;
  /// The digests that --hash allows, by package.
  std::map<std::string, Strings> digests;
  /// The Python that pip-compile or uv wrote the file for.
  std::optional<Version> python;
  /// Whether every line names one release on an index, so that the answer hardly changes.
  bool is_pinned = true;

  /// Throws Error, which names the file and the line.
  static RequirementsFile read(const std::string& path);
  /// Takes one logical line. An included file is looked for in `directory`.
  void add_line(std::string_view line, const std::string& directory, int depth = 0);

 private:
  void add_file(const std::string& path, int depth);
  void add_option(std::string_view line, const std::string& directory, int depth);
  void add_requirement(std::string_view line);
};

/// Asks uv, and gives its answer as the text of a pylock.toml. A package that has no wheel stands
/// in it by name alone. Throws Error with uv's reason, or when there is no uv.
std::string resolve_with_uv(const RequirementsFile& requirements, const WheelPlatform& platform,
                            const Environment& environment);

}  // namespace imgcheck
