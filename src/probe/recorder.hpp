// How the probe tells its parent what it does. Every step is announced before it starts, so the
// parent knows where a hang or a crash happened.
#pragma once

#include <functional>

#include "machine/host.hpp"
#include "probe/channel.hpp"

namespace imgcheck {

/// What the probe has just learnt. Each member that is set goes to its namesake in Host or HostGpu.
struct ProbeMessage {
  static constexpr int kWholeHost = -1;

  int gpu = kWholeHost;
  /// A step that has begun and not ended has the status `timed_out`.
  std::optional<Step> step;
  /// What the probe is busy with. Any message shows that it is alive.
  std::string progress;
  bool ends_stage = false;

  std::optional<std::string> libcuda_path;
  std::optional<bool> has_unloadable_libcuda;
  std::optional<Version> cuda;
  std::optional<int> nvml_status;
  std::optional<ManagedGpu> managed;

  std::optional<std::string> name;
  std::optional<std::string> uuid;
  std::optional<int> sm;
  std::optional<int> clock_mhz;
  std::optional<std::uint64_t> total_memory;
  std::optional<std::uint64_t> free_memory;
  std::map<std::string, Version> library_versions;
  /// What cuModuleLoadData returned, by the position of the fatbin in the plan.
  std::map<std::size_t, int> fatbin_results;
};

/// The probe's side.
class Recorder {
 public:
  Recorder(Channel& channel, int gpu) : channel_(channel), gpu_(gpu) {}

  /// `work` returns a few words on what it did, or throws CallFailed. Gives false when it failed.
  bool step(const std::string& name, const std::function<std::string()>& work,
            const std::string& library = "") const;
  void skip(const std::string& name, const std::string& reason) const;
  void send(ProbeMessage message) const;

 private:
  Channel& channel_;
  int gpu_;
};

/// The parent's side: gives the next message, or nothing when the probe is gone or at the deadline.
std::optional<ProbeMessage> receive_message(Channel& channel, Clock::time_point deadline);
void apply_message(const ProbeMessage& message, Host& host);

}  // namespace imgcheck
