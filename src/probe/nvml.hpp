#pragma once

#include "probe/channel.hpp"

namespace imgcheck {

/// Tells the parent what NVML knows, if it is there. Only its queries are called.
void ask_nvml(Channel& channel);

}  // namespace imgcheck
