// What imgcheck tells its probe to do, once it knows the GPUs and has read the image.
#pragma once

#include <map>
#include <mutex>

#include "machine/host.hpp"
#include "probe/channel.hpp"

namespace imgcheck {

// The probe's argument says how to take the steps on each GPU. With none, it only lists the GPUs.
inline constexpr const char* kInTurnArgument = "in-turn";
inline constexpr const char* kSideBySideArgument = "side-by-side";

struct ProbeRequest {
  /// By the index of the GPU. The probe tries only the first of a plan's library sets.
  std::map<int, ProbePlan> plans;
  bool is_full = false;
  bool tests_memory = false;
  double soak_seconds = 0;
  /// A message that has these is only a head start: they are tried on every GPU in place of its
  /// plan's libraries, and the real request follows.
  std::vector<LibraryLoadTest> expected_libraries;
};

void send_request(Channel& channel, const ProbeRequest& request);

/// The probe's end of the channel. Its threads wait here, since the parent may still be reading the
/// image when the first steps have begun.
class Requests {
 public:
  explicit Requests(Channel& channel) : channel_(channel) {}

  /// Empty when the parent gave no head start.
  const std::vector<LibraryLoadTest>& await_expected_libraries();
  const ProbeRequest& await_plans();

 private:
  Channel& channel_;
  std::once_flag has_first_;
  std::once_flag has_plans_;
  ProbeRequest first_;
  ProbeRequest plans_;
};

}  // namespace imgcheck
