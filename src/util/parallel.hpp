#pragma once

#include <cstddef>
#include <functional>
#include <future>
#include <memory>
#include <mutex>
#include <thread>

namespace imgcheck {

/// More threads than this stop helping.
inline constexpr int kMostDefaultJobs = 8;

/// The number of CPUs that this process may use, up to that limit.
unsigned default_jobs();

/// Calls `work` for each index below `count`, in order of starting, on up to `jobs` threads. The
/// first exception is thrown again here, once all threads have ended.
void parallel_for(std::size_t count, unsigned jobs, const std::function<void(std::size_t)>& work);

/// Cannot be undone.
void lower_priority_of_thread();

/// Starts `work` on another thread. If a container's process limit allows none, it runs when its
/// result is asked for.
template <typename Work>
auto start_beside(Work work) {
  // std::async would lose what it has moved to a thread that does not start, so it gets a copy.
  const auto call = [kept = std::make_shared<Work>(std::move(work))] { return (*kept)(); };
  return std::async(std::launch::async | std::launch::deferred, call);
}

/// The same for work that nothing waits for yet. It gives way to the threads that set the pace.
template <typename Work>
auto start_in_background(Work work) {
  return start_beside([work = std::move(work), starter = std::this_thread::get_id()]() mutable {
    if (std::this_thread::get_id() != starter) lower_priority_of_thread();
    return work();
  });
}

/// The value of `key` in a map that threads share, which `compute` supplies at first. The mutex is
/// not held meanwhile, so two threads may compute it, and the first result is kept.
template <typename Map, typename Compute>
const typename Map::mapped_type& remembered(Map& map, std::mutex& mutex,
                                            const typename Map::key_type& key, Compute compute) {
  std::unique_lock lock(mutex);
  if (const auto known = map.find(key); known != map.end()) return known->second;
  lock.unlock();
  typename Map::mapped_type value = compute();
  lock.lock();
  return map.try_emplace(key, std::move(value)).first->second;
}

}  // namespace imgcheck
