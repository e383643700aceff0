// The language of NVIDIA_REQUIRE_*, as libnvidia-container reads it.
#pragma once

#include <string>
#include <string_view>

#include "util/version.hpp"

namespace imgcheck {

struct RequirementFacts {
  Version cuda;  ///< The newest that the host's driver runs.
  Version driver;
  Version arch;
  std::string brand;
};

enum class Requirement { met, unmet, invalid };

/// A space is OR and a comma is AND, which binds tighter. What is not reached is not looked at.
Requirement evaluate_requirement(std::string_view expression, const RequirementFacts& facts);

}  // namespace imgcheck
