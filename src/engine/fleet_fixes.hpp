#pragma once

#include "engine/judge.hpp"

namespace imgcheck {

/// For each package that some target has no good code for: the one change that would serve them
/// all, or why there is none. `results` are those of `judge`.
std::vector<FleetFix> fixes_for_fleet(const Judge& judge,
                                      const std::vector<const TargetResult*>& results);

}  // namespace imgcheck
