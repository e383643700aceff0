#pragma once

#include "probe/driver.hpp"
#include "probe/recorder.hpp"
#include "probe/request.hpp"

namespace imgcheck {

/// The steps on one GPU, inside the probe. Each gives false when there is no sense in going on.
class GpuProbe {
 public:
  GpuProbe(const Driver& driver, Channel& channel, int index)
      : driver_(driver), recorder_(channel, index), index_(index) {}

  bool describe();
  /// From here on, one thread must make all of the calls.
  bool create_context();
  bool run_test_module() const;
  void follow(const ProbeRequest& request) const;

 private:
  std::string uuid() const;
  bool load_fatbins(const std::vector<FatbinLoadTest>& tests) const;
  bool try_library(const LibraryLoadTest& test, bool is_full) const;

  const Driver& driver_;
  Recorder recorder_;
  int index_;
  int device_ = 0;
  int sm_ = 0;
};

}  // namespace imgcheck
