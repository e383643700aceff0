#pragma once

#include "scan/fatbin_finder.hpp"
#include "scan/file_classifier.hpp"

namespace imgcheck {

/// The entries of a fatbin as its group has them, with their uncompressed sizes.
std::map<fatbin::CodeTarget, std::uint64_t> sizes_by_code(const fatbin::Container& container);

/// Sorts fatbins into groups, and opens as few entries as will tell what kernels each group has.
std::vector<FatbinGroup> group_fatbins(const ByteSource& input, const std::vector<Fatbin>& fatbins,
                                       Role role, const Strings& single_gpu_kernels);

}  // namespace imgcheck
