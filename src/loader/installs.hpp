// What an installer left behind, against what is there now.
#pragma once

#include "catalog/catalog.hpp"
#include "source/source.hpp"

namespace imgcheck {

/// Fills `missing_files` and `broken_interpreter` of each package that concerns the GPU.
void examine_installs(const Source& source, const Catalog& catalog, Inventory& inventory);

}  // namespace imgcheck
