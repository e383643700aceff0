#pragma once

#include "util/strings.hpp"

namespace imgcheck {

/// The probe's own main function. `arguments` are those after kProbeArgument.
[[noreturn]] void run_probe_child(const Strings& arguments);

}  // namespace imgcheck
