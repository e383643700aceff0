#pragma once

#include <string>

namespace imgcheck {

/// A file that could matter, and was not read. That alone changes no verdict.
struct UncheckedFile {
  static constexpr const char* kLoaderConfiguration = "loader-configuration";
  static constexpr const char* kArchive = "archive";
  static constexpr const char* kModel = "model";
  static constexpr const char* kPackage = "package";
  static constexpr const char* kFileSystem = "file-system";
  static constexpr const char* kJournal = "journal";
  static constexpr const char* kVariable = "variable";
  static constexpr const char* kSelector = "selector";
  static constexpr const char* kVolume = "volume";

  std::string path;
  std::string kind;
  std::string reason;
};

}  // namespace imgcheck
