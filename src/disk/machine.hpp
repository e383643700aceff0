// A disk as the machine that would boot from it.
#pragma once

#include <chrono>

#include "disk/volume.hpp"
#include "source/source.hpp"

namespace imgcheck {

/// Finds the root file system, and mounts what its fstab names on the same disk. What else it names
/// is unchecked. Throws Error when there is no root that can be read.
Source open_machine(const SharedBytes& disk, const Strings& libs,
                    std::chrono::duration<double> timeout);

}  // namespace imgcheck
