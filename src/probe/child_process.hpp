#pragma once

#include <sys/types.h>

#include "probe/channel.hpp"
#include "util/environment.hpp"

namespace imgcheck {

/// The first argument that makes imgcheck act as the probe.
inline constexpr std::string_view kProbeArgument = "--internal-probe";

/// A child in a process group of its own. It is killed with this object, and with the thread that
/// made it.
class ChildProcess {
 public:
  /// Executes imgcheck again, as the probe. Throws Error.
  ChildProcess(const Strings& arguments, const Environment& environment);
  /// Executes the program at the path `command.front()`, whose output goes to the descriptor
  /// `output`. Throws Error.
  ChildProcess(Strings command, const Environment& environment, int output);
  ChildProcess(const ChildProcess&) = delete;
  ChildProcess& operator=(const ChildProcess&) = delete;
  ~ChildProcess() { end(); }

  Channel& channel() { return *channel_; }

  /// Whether it has exited by itself. It does not wait.
  bool has_ended() const;
  /// Kills it and all that it started, and waits until their GPU memory is free. Says how it ended.
  std::string end();
  /// Kills it without waiting. A process that used a GPU takes a tenth of a second to end.
  void kill() const;

 private:
  void start(const Strings& programs, Strings command, const Environment& environment, int output);
  pid_t pid_ = -1;
  std::optional<Channel> channel_;
};

}  // namespace imgcheck
