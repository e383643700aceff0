// Each header in a section of fatbins says where the next one is. On a cold cache, following that
// chain means waiting for the disk thousands of times, one after the other.
#pragma once

#include <atomic>
#include <thread>
#include <vector>

#include "bytes/byte_source.hpp"

namespace imgcheck {

/// Once a walk turns out to wait for the disk, threads find their way into later parts of the
/// section and follow the chain there. All that comes of it is that those pages are in the cache.
class FatbinPrefetch {
 public:
  FatbinPrefetch(const ByteSource& file, Range section);
  FatbinPrefetch(const FatbinPrefetch&) = delete;
  FatbinPrefetch& operator=(const FatbinPrefetch&) = delete;
  ~FatbinPrefetch();

  /// The walk calls this with the end of each fatbin.
  void reach(std::uint64_t offset);

 private:
  void follow_chain(Range part) const;

  const ByteSource& file_;
  Range section_;
  long blocks_at_start_ = 0;
  std::size_t fatbins_ = 0;
  std::atomic<bool> has_ended_ = false;
  std::vector<std::thread> threads_;
};

}  // namespace imgcheck
