#pragma once

#include <functional>

#include "util/strings.hpp"

namespace imgcheck {

/// Whose code a file holds, which decides how much of it a verdict needs.
enum class Role {
  own,     ///< A framework's or a user's. It is judged by its fatbins.
  vendor,  ///< cuBLAS and the like. It is judged by its version, with its fatbins as evidence.
  tool,    ///< A compiler, a profiler, the driver. Its fatbins are not judged.
};

/// What the scan has to be told about NVIDIA's libraries and the frameworks. It is made from the
/// matrix.
struct FileClassifier {
  /// Takes a file's path, name or soname.
  std::function<Role(std::string_view name)> role_of;
  /// Gives the Python file, relative to site-packages, in which a package records its build. Or
  /// empty.
  std::function<std::string(const std::string& package)> build_info_of;
  /// Patterns for the names of the files that a framework may run as compilers.
  Strings compiler_names;
  /// All Python files that are read, each as the end of a path.
  Strings python_files;
  /// Patterns for the names of cuDNN's files, and for the exports in which they state their
  /// version.
  Strings cudnn_names;
  Strings cudnn_version_symbols;
  /// A file with code for this compute capability or an older one may have cuDNN linked into it.
  int static_cudnn_until = 0;
  /// Patterns for kernels that are meant for one GPU, though their names do not say which.
  Strings single_gpu_kernels;
  /// Patterns for the sonames of the libraries whose data is not worth searching.
  Strings host_only_names;
  /// This text changes when any of the above would.
  std::string identity;

  /// A library that was renamed is still known by its soname.
  Role role_of_file(std::string_view path, std::string_view soname) const {
    const Role role = role_of(path);
    return role == Role::own && !soname.empty() ? role_of(soname) : role;
  }
};

}  // namespace imgcheck
