#pragma once

#include "engine/requirements.hpp"

namespace imgcheck {

/// One change, on all of the GPUs that it is the same for.
struct Change {
  enum class Kind { lost, driver_raised, now_jit, gained, driver_lowered, now_native };
  Kind kind = Kind::lost;
  std::vector<const GpuSupport*> gpus;
  std::string old_driver;
  std::string new_driver;
  /// The finding that is responsible, on the side where things are worse. It may be blank.
  Finding cause;

  /// Machines that ran the old source cannot run the new one.
  bool is_loss() const { return kind <= Kind::driver_raised; }
};

const char* name_of(Change::Kind kind);

struct Difference {
  std::string old_source;
  std::string new_source;
  std::vector<Change> changes;

  Outcome outcome(FailOn fail_on) const;
};

/// `before` and `after` are for the same targets, and must outlive the result.
Difference compare(const Requirements& before, const Requirements& after);

}  // namespace imgcheck
