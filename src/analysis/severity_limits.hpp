// How much each unit matters: which file a package stands on, which variant it would pick, and
// which of NVIDIA's libraries are in use. These set `max_severity`, `downgrade_reason`, `is_main`
// and `picked_instead`.
#pragma once

#include "analysis/context.hpp"

namespace imgcheck {

/// Whether the loader would refuse the program.
bool is_broken(const LoadRoot& load_root);

void limit_own_code(Context& context);
/// Fills `callers` and `root`.
void find_loaded_roots(Context& context);
/// Call this last, since a variant that is not picked uses no library.
void limit_vendor_libraries(Context& context);

}  // namespace imgcheck
