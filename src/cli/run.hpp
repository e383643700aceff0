#pragma once

#include "util/strings.hpp"

namespace imgcheck {

/// The whole program. Returns the exit status.
int run(const Strings& arguments) noexcept;

}  // namespace imgcheck
