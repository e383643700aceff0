#pragma once

#include <string>

namespace imgcheck {

/// A file that could matter, and was not read. That alone changes no verdict.
struct UncheckedFile {
  static constexpr const char* kLoaderConfiguration = "loader-configuration";
  static constexpr const char* kArchive = "archive";
  static constexpr const char* kModel = "model";
  static constexpr const char* kPackage = "package";

  std::string path;
  std::string kind;
  std::string reason;
};

}  // namespace imgcheck
