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
  void run_in_turn(Requests& requests) const;
  /// The steps of a quick probe, with cuBLAS and cuDNN on threads of their own. This is faster, but
  /// a fault in one step can spoil the others.
  void run_side_by_side(Requests& requests) const;

 private:
  ProbePlan plan_in(const ProbeRequest& request) const;
  /// Makes the GPU's primary context that of the calling thread.
  void enter_context() const;
  bool create_context() const;
  bool run_test_module() const;
  void follow(const ProbeRequest& request) const;
  std::string uuid() const;
  bool load_fatbins(const std::vector<FatbinLoadTest>& tests) const;
  bool try_library(const LibraryLoadTest& test, bool is_full) const;
  void try_libraries_side_by_side(const std::vector<LibraryLoadTest>& tests) const;

  const Driver& driver_;
  Recorder recorder_;
  int index_;
  int device_ = 0;
  int sm_ = 0;
};

}  // namespace imgcheck
