#pragma once

#include "scan/shapes.hpp"

namespace imgcheck {

/// What the scan has to be told about NVIDIA's libraries and the frameworks. The matrix knows it.
struct ScanHints {
  /// By a file's path, name or soname.
  std::function<Role(std::string_view name)> role_of;
  /// The Python file, relative to site-packages, in which a package records its build. Or empty.
  std::function<std::string(const std::string& package)> build_info_of;
};

/// Everything that a verdict needs from one file. A fault ends up in `problem`.
Binary read_binary(std::string_view path, const OpenFile& file, const ScanHints& hints);

}  // namespace imgcheck
