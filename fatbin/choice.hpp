// The driver's choice among the entries of one fatbin. docs/fatbin.md has the measurements.
#pragma once

#include <map>
#include <optional>
#include <set>
#include <span>
#include <vector>

#include "fatbin/code.hpp"

namespace fatbin {

/// CUDA_FORCE_PTX_JIT and CUDA_DISABLE_PTX_JIT.
enum class JitMode { normal, forced, disabled };

struct Device {
  int sm = 0;
  /// The newest PTX that the driver reads. When this is unset, the driver reads any PTX.
  std::optional<Release> newest_isa;
  JitMode jit = JitMode::normal;
  /// Tegra parts, which are outside the promise that a cubin runs on later minors.
  std::set<int> tegra;
  /// Targets that were given a new number, by their old one.
  std::map<int, int> renamed;
  /// What the real driver returned for fatbins of these entries, which outranks the rules.
  std::map<std::vector<CodeTarget>, int> observed;
};

enum class Outcome {
  cubin,
  unofficial_cubin,  ///< A discrete GPU's cubin on a Tegra part: unsupported, seen to work.
  jit,
  ptx_too_new,
  invalid_ptx,  ///< The PTX that was chosen by its header has a `.target` that does not fit.
  jit_disabled,
  nothing,
  not_understood,  ///< Nothing understood loads, and there is an entry that is not understood.
};

struct Choice {
  Outcome outcome = Outcome::nothing;
  /// The entry that the outcome is about; meaningless for `nothing`.
  std::size_t index = 0;
  /// The driver compiles PTX that has no fatbin around it even when it is for a later GPU.
  bool is_bare_ptx = false;

  bool native() const { return outcome == Outcome::cubin || outcome == Outcome::unofficial_cubin; }
  bool loads() const { return native() || outcome == Outcome::jit; }
  /// What cuModuleLoadData returns. Nothing for `not_understood`.
  std::optional<int> driver_result() const;
};

/// What a result of cuModuleLoadData says of the choice. Nothing for one that is about something
/// else.
std::optional<Outcome> outcome_of(int driver_result);

/// `bare` is a cubin or PTX with no fatbin around it, which leaves the driver nothing to choose.
enum class Packaging { fatbin, bare };

Choice choose(std::span<const CodeTarget> codes, const Device& device,
              Packaging packaging = Packaging::fatbin);

}  // namespace fatbin
