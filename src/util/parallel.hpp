#pragma once

#include <cstddef>
#include <functional>

namespace imgcheck {

/// More threads than this stop helping.
inline constexpr int kMostDefaultJobs = 8;

/// The number of CPUs that this process may use, up to that limit.
unsigned default_jobs();

/// Calls `work` for each index below `count`, in order of starting, on up to `jobs` threads. The
/// first exception is thrown again here, once all threads have ended.
void parallel_for(std::size_t count, unsigned jobs, const std::function<void(std::size_t)>& work);

}  // namespace imgcheck
