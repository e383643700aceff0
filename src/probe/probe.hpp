// Asks this machine's driver, through a child process that may hang or crash in our place.
#pragma once

#include "probe/child_process.hpp"
#include "target/host.hpp"

namespace imgcheck {

enum class ProbeDepth {
  describe,  ///< List the GPUs, and leave them alone.
  module,  ///< Also create a context on each, which tells its free memory, and run the test module.
};

class Probe {
 public:
  /// Starts at once, so that the driver wakes up while the caller does other work.
  Probe(ProbeDepth depth, const Environment& environment);

  /// Waits for the probe, for at most `timeout`.
  Host finish(std::chrono::duration<double> timeout);

 private:
  ChildProcess child_;
};

}  // namespace imgcheck
