#pragma once

#include <sys/types.h>

#include "probe/channel.hpp"
#include "util/environment.hpp"

namespace imgcheck {

/// The first argument that makes imgcheck act as the probe.
inline constexpr std::string_view kProbeArgument = "--internal-probe";

/// imgcheck, executed again as the probe. It is killed with this object, and with the thread that
/// made it.
class ChildProcess {
 public:
  /// Throws Error.
  ChildProcess(const Strings& arguments, const Environment& environment);
  ChildProcess(const ChildProcess&) = delete;
  ChildProcess& operator=(const ChildProcess&) = delete;
  ~ChildProcess() { end(); }

  Channel& channel() { return *channel_; }

  /// Kills it and all that it started, and waits until their GPU memory is free. Says how it ended.
  std::string end();

 private:
  pid_t pid_ = -1;
  std::optional<Channel> channel_;
};

}  // namespace imgcheck
