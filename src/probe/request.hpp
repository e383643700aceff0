// What imgcheck tells its probe to do, once it knows the GPUs and has read the image.
#pragma once

#include <map>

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
};

void send_request(Channel& channel, const ProbeRequest& request);
ProbeRequest receive_request(Channel& channel);

}  // namespace imgcheck
