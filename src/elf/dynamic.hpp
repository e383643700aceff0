#pragma once

#include <optional>

#include "util/strings.hpp"

namespace imgcheck {

/// What the dynamic loader reads in a file.
struct Dynamic {
  std::string soname;
  Strings needed;
  std::string rpath;
  std::optional<std::string> runpath;
  bool no_default_directories = false;
  bool needs_executable_stack = false;
};

}  // namespace imgcheck
