// How much each subject matters: which file a package stands on, which variant it would pick, and
// which of NVIDIA's libraries are in use. These set `weight`, `excuse`, `is_main` and `in_use`.
#pragma once

#include "analysis/context.hpp"

namespace imgcheck {

/// Whether the loader would refuse the program.
bool is_broken(const Program& program);

void weigh_own_code(Context& context);
/// Fills `callers` and `running`.
void weigh_programs(Context& context);
/// Must come last, since a variant that is not picked uses nothing.
void weigh_vendor_libraries(Context& context);

}  // namespace imgcheck
