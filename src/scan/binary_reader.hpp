#pragma once

#include "scan/fatbin_groups.hpp"
#include "util/path.hpp"

namespace imgcheck {

/// What the scan has to be told about NVIDIA's libraries and the frameworks. The matrix knows it.
struct FileClassifier {
  /// By a file's path, name or soname.
  std::function<Role(std::string_view name)> role_of;
  /// The Python file, relative to site-packages, in which a package records its build. Or empty.
  std::function<std::string(const std::string& package)> build_info_of;
  /// Whether a framework may run that file as a compiler.
  std::function<bool(const std::string& path)> is_compiler;
  /// All Python files that are read, each as the end of a path.
  Strings python_files;
  /// Changes when any of the above would.
  std::string identity;
};

/// A toolkit's static libraries are gigabytes that no program loads.
inline bool is_toolkit_archive(std::string_view path, const FileClassifier& classifier) {
  return path.ends_with(".a") && classifier.role_of(base_name(path)) != Role::own;
}

/// Everything that a verdict needs from one file. A fault ends up in `problem`.
Binary read_binary(std::string_view path, const OpenFile& file, const FileClassifier& classifier);

}  // namespace imgcheck
