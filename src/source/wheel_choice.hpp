#pragma once

#include <optional>
#include "util/version.hpp"

namespace imgcheck {

/// What --python and --glibc ask for.
struct WheelRequest {
  std::optional<Version> python;
  std::optional<Version> glibc;
};

/// What the wheels of a lock file were picked for.
struct WheelChoice {
  Version python;
  Version glibc;
  /// The directory of the project, where the source is its uv.lock.
  std::string uv_project;
};

}  // namespace imgcheck
