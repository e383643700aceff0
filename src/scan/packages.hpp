#pragma once

#include "inventory/inventory.hpp"
#include "scan/file_classifier.hpp"
#include "source/tree.hpp"

namespace imgcheck {

/// Fills `inventory.packages`, and the package of each file from `first` on. The records may lie
/// above the files that were scanned, as they do for `--libs site-packages/torch`.
void attribute_packages(const Tree& tree, const FileClassifier& classifier, unsigned jobs,
                        Inventory& inventory, std::size_t first = 0);

}  // namespace imgcheck
