// The copies of NVIDIA's driver that an image holds.
#pragma once

#include "loader/process.hpp"
#include "matrix/matrix.hpp"

namespace imgcheck {

/// Where a process would look for libcuda on behalf of one of its objects, in order.
std::vector<SearchPlace> driver_search(System& system, const Process& process,
                                       std::optional<std::size_t> object);

/// The copies of the driver in any directory that `linkage` searches, in the compat directory, and
/// among the scanned files.
std::vector<DriverFile> find_driver_files(const System& system, const Inventory& inventory,
                                          const Linkage& linkage, const Matrix& matrix);

/// Gives nothing unless the tree is a VM image: one with a kernel of its own.
std::optional<MachineImage> find_machine_image(const Tree& tree, const FileReader& reader);

}  // namespace imgcheck
