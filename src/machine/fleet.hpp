// The machines that a --fleet file describes. docs/fleets.md has the formats.
#pragma once

#include "machine/target.hpp"

namespace imgcheck {

struct Fleet {
  std::vector<Target> targets;
  /// What the user should know about machines that were left out or are unwell.
  Strings remarks;
};

/// Files, or directories of them. Alike machines become one target. Throws UsageError.
Fleet load_fleet(const Strings& paths, const Matrix& matrix);
/// One document, whose kind is told from its content.
Fleet parse_fleet(const std::string& name, std::string_view document, const Matrix& matrix);

}  // namespace imgcheck
