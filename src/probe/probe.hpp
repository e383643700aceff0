// Asks this machine's driver, through a child process that may hang or crash in our place.
#pragma once

#include <chrono>
#include <functional>

#include "machine/host.hpp"
#include "probe/child_process.hpp"

namespace imgcheck {

/// `off` only lists the GPUs, and leaves them alone.
enum class ProbeLevel { off, quick, full };

struct ProbeSettings {
  ProbeLevel level = ProbeLevel::quick;
  /// For all of a quick probe. For a full one, the longest that it may stay silent.
  std::chrono::duration<double> timeout{60};
  double soak_seconds = 0;
  Environment environment;
  std::function<void(const std::string&)> on_progress;
  /// A quick probe may run its steps at the same time. After any fault it repeats them in turn, to
  /// tell which one is to blame.
  bool may_overlap_steps = true;
};

class Probe {
 public:
  using Planner = std::function<ProbePlan(const Host&, const HostGpu&)>;

  /// Starts at once, so that the driver wakes up while the caller does other work.
  explicit Probe(ProbeSettings settings);

  /// Has a quick probe try these libraries while the caller still reads the image. If the plan then
  /// names others, the probe starts again, so a wrong guess costs only time.
  void expect(std::vector<LibraryLoadTest> libraries);
  /// The probe may still hold GPU memory afterwards, until await_exit() or the end of this object.
  Host finish(const Planner& planner = {});
  void await_exit() { child_.end(); }

 private:
  /// False when the probe hung or crashed, which `host` then shows.
  bool await_stage(Host& host);
  Host run(const Planner& planner, bool tests_memory);
  bool overlaps_steps() const;
  bool has_guessed_wrong(const Host& host) const;
  void repeat_in_turn(const Planner& planner, Host& host);
  /// Waits until this probe has left the GPUs, and gives the settings for another like it, within
  /// the time that is left.
  ProbeSettings hand_over();
  void try_library_set(std::size_t library_set, Host& host);
  void try_other_library_sets(Host& host);
  void ask_for_choices(Host& host);
  void retry_start(Host& host);

  ProbeSettings settings_;
  Clock::time_point deadline_;
  ChildProcess child_;
  std::vector<LibraryLoadTest> expected_;
};

}  // namespace imgcheck
