#pragma once

#include "loader/system.hpp"
#include "matrix/matrix.hpp"

#include <set>
#include "loader/jobs/job_tracing.hpp"

namespace imgcheck {

/// Adds the linkage for each of `states`, and the files that the GPU code depends on. Nothing is
/// run, and nothing outside the source's tree is read.
void link(Inventory& inventory, const Source& source, const Matrix& matrix,
          const FileReader& reader, std::set<CacheState> states, unsigned jobs,
          std::optional<TracedJob> job = {});

}  // namespace imgcheck
