// The language of NVIDIA_REQUIRE_*, as libnvidia-container reads it.
#pragma once

#include <string>
#include <string_view>

#include "util/version.hpp"

namespace imgcheck {

struct RequireValues {
  Version cuda;  ///< The newest that the host's driver runs.
  Version driver;
  Version arch;
  std::string brand;
};

enum class RequireResult { met, unmet, invalid };

/// A space is OR and a comma is AND, which binds tighter. What is not reached is not looked at.
RequireResult evaluate_require_expression(std::string_view expression, const RequireValues& values);

}  // namespace imgcheck
