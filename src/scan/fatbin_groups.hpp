#pragma once

#include "scan/fatbin_finder.hpp"

namespace imgcheck {

/// Whose code a file holds, which decides how much of it a verdict needs.
enum class Role {
  own,     ///< A framework's or a user's. Judged by its fatbins.
  vendor,  ///< cuBLAS and the like. Judged by its version, with its fatbins as evidence.
  tool,    ///< A compiler, a profiler, the driver. What fatbins it has are not judged.
};

/// The entries of a fatbin as its shape has them, with their uncompressed sizes.
std::map<fatbin::CodeTarget, std::uint64_t> sizes_by_code(const fatbin::Container& container);

/// Groups fatbins by shape, and opens as few entries as will tell what kernels each shape has.
std::vector<FatbinGroup> summarise(const ByteSource& input, const std::vector<Fatbin>& fatbins,
                                   Role role);

}  // namespace imgcheck
