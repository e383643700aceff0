#pragma once

#include "scan/binary_reader.hpp"

namespace imgcheck {

/// Fills `inventory.packages`, and the package of each file that has one. The records may lie
/// above the files that were scanned, as they do for `--libs site-packages/torch`.
void attribute_packages(const Tree& tree, const ScanHints& hints, unsigned jobs,
                        Inventory& inventory);

}  // namespace imgcheck
