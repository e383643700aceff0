// A package may hold thousands of .cubin files: flashinfer-cubin has 14,000. A file of one fatbin
// fares by its targets and its toolkit alone, so those that agree in these are judged once.
#pragma once

#include "catalog/catalog.hpp"

namespace imgcheck {

/// Fewer files than this are reported one by one.
inline constexpr std::size_t kLeastAlike = 8;

/// Leaves one OwnFile for each set of alike files, with the others as its `alike`.
void merge_alike_files(std::vector<Component>& components);

}  // namespace imgcheck
