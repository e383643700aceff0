// How the probe tells its parent what it does. Every step is announced before it starts, so the
// parent knows where a hang or a crash happened.
#pragma once

#include <functional>

#include "machine/host.hpp"
#include "probe/channel.hpp"

namespace imgcheck {

/// The probe's side.
class Recorder {
 public:
  static constexpr int kWholeHost = -1;

  Recorder(Channel& channel, int gpu) : channel_(channel), gpu_(std::to_string(gpu)) {}

  /// `work` returns a few words on what it did, or throws CallFailed. False when it failed.
  bool step(const std::string& name, const std::function<std::string()>& work,
            const std::string& library = "") const;
  void skip(const std::string& name, const std::string& reason) const;
  /// One of the facts of Host or HostGpu, by the name that apply_message knows it under.
  void fact(const std::string& name, const std::string& value) const;
  /// Says that the probe is alive, and what it is busy with.
  void progress(const std::string& words) const;
  /// Ends a stage of the probe.
  void done() const;

 private:
  void record(const Step& step) const;

  Channel& channel_;
  std::string gpu_;
};

/// The parent's side. A step that has begun and not ended has the status `timed_out`. Returns false
/// for the message that ends a stage.
bool apply_message(const Strings& message, Host& host);

}  // namespace imgcheck
