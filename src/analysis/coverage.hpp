// From the driver's choice for each fatbin to the coverage of a file. docs/verdicts.md has the
// reasons.
#pragma once

#include "fatbin/choice.hpp"
#include "inventory/inventory.hpp"

namespace imgcheck {

/// The values go from best to worst.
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

/// Why a group of fatbins that cannot load does not count against its file.
enum class Excuse {
  no_kernels,
  relinked,
  other_build_loads,
  for_newer_gpus,
  for_other_generations,
  picked_by_program,
  kernels_load_elsewhere,
  named_for_older_gpu,
  gpu_has_own_specialised_code,
  vendor_library,
};

/// "no-kernels": programs can rely on these names.
const char* name_of(Excuse excuse);
/// The reason in words.
const char* describe(Excuse excuse);

struct ExcusedGroup {
  const FatbinGroup* group = nullptr;
  Excuse excuse = Excuse::no_kernels;
};

/// How a file's groups of fatbins fare on one GPU.
struct Fit {
  Coverage coverage = Coverage::unknown;
  GroupFits native;
  GroupFits compiled;
  GroupFits blocked;
  GroupFits not_understood;
  std::vector<ExcusedGroup> excused;
  /// The groups that span the most generations, which say what the file was built for.
  std::vector<const FatbinGroup*> general;
};

/// The number of generations that the widest group of `binary` has code for.
int span_of(const Binary& binary, const fatbin::Device& device);

Fit fit_own_code(const Binary& binary, const fatbin::Device& device);

/// A vendor library is full of fatbins that do not load and picks among them itself, so all that
/// counts is whether a fair number do. `binaries` are the files of one library.
Fit fit_vendor_code(const std::vector<const Binary*>& binaries, const fatbin::Device& device);

std::size_t count_fatbins(const GroupFits& fits);

}  // namespace imgcheck
