// From the driver's choice for each fatbin to the coverage of a file. docs/verdicts.md has the
// reasons.
#pragma once

#include "fatbin/choice.hpp"
#include "inventory/inventory.hpp"

namespace imgcheck {

/// From best to worst.
enum class Coverage { native, jit, partial, unknown, none };

const char* name_of(Coverage coverage);

inline fatbin::Packaging packaging_of(Placement placement) {
  return placement == Placement::bare ? fatbin::Packaging::bare : fatbin::Packaging::fatbin;
}

/// Measured with driver 580 on one thread: 1 to 6 seconds for each MB of PTX.
inline double jit_seconds(std::uint64_t ptx_bytes) { return static_cast<double>(ptx_bytes) * 3e-6; }

struct GroupFit {
  const FatbinGroup* group = nullptr;
  fatbin::Choice choice;

  const fatbin::CodeTarget& code() const { return group->codes[choice.index]; }
};

using GroupFits = std::vector<GroupFit>;

/// Each shape with kernels is in at most one of the lists; one that is excused is in none.
struct Fit {
  Coverage coverage = Coverage::unknown;
  GroupFits native;
  GroupFits compiled;
  GroupFits blocked;
  GroupFits not_understood;
  /// Specialised for GPUs above this one, which is no fault.
  GroupFits for_newer_gpus;
  /// The widest shapes, which say what the file was built for.
  std::vector<const FatbinGroup*> general;
};

/// The number of generations that the widest shape of `binary` has code for.
int span_of(const Binary& binary, const fatbin::Device& device);

Fit fit_own_code(const Binary& binary, const fatbin::Device& device);

/// A vendor library is full of fatbins that do not load and picks among them itself, so all that
/// counts is whether a fair number do. `binaries` are the files of one library.
Fit fit_vendor_code(const std::vector<const Binary*>& binaries, const fatbin::Device& device);

std::size_t count_fatbins(const GroupFits& fits);

}  // namespace imgcheck
