// How much each subject matters: which file a package stands on, which variant it would pick, and
// which of NVIDIA's libraries are in use. These set `max_severity`, `downgrade_reason`, `is_main`
// and `in_use`.
#pragma once

#include "analysis/context.hpp"

namespace imgcheck {

/// Whether the loader would refuse the program.
bool is_broken(const LoadRoot& load_root);

void limit_own_code(Context& context);
/// Fills `callers` and `root`.
void find_loaded_roots(Context& context);
/// Must come last, since a variant that is not picked uses nothing.
void limit_vendor_libraries(Context& context);

}  // namespace imgcheck
