// A gate must not pass because it overlooked a machine. So every row, node and file of a fleet is
// judged, or refused, or listed here with the reason why it is not judged.
#pragma once

#include "util/strings.hpp"

namespace imgcheck {

struct LeftOut {
  std::string name;    ///< The machine's, or else its file and line.
  std::string reason;  ///< "no NVIDIA GPU"
};

struct FleetAccount {
  /// The number of machines that are judged. It is 0 when no fleet was given.
  std::size_t judged = 0;
  std::vector<LeftOut> left_out;
  /// The judged machines whose driver is not given, and those for which only its branch is.
  Strings without_driver;
  Strings with_branch_only;
  /// The driver that --assume-driver gives every machine.
  std::string assumed_driver;
  /// Hosts that were unwell, and what looks as if it matters and was not understood.
  Strings remarks;
};

}  // namespace imgcheck
