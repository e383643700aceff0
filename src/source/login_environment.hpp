// The variables that a login on a machine starts with.
#pragma once

#include "source/source.hpp"

namespace imgcheck {

/// Whether a root has a kernel to boot, and so is a machine's and not a container's.
bool has_kernel(const Tree& tree);

/// Lays the source's environment over /etc/environment and the plain assignments in /etc/profile.d.
/// Nothing is run, so a variable of the loader or of CUDA that is set in another way is unchecked.
void adopt_login_environment(Source& source);

}  // namespace imgcheck
