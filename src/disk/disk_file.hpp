// The files that hold a disk: raw, qcow2, VHD, VHDX and VMDK.
#pragma once

#include <chrono>
#include <string>

#include "disk/volume.hpp"
#include "source/tree.hpp"

namespace imgcheck {

struct DiskSettings {
  unsigned jobs = 1;
  /// The longest that qemu-nbd may stay silent.
  std::chrono::duration<double> timeout{60};
  std::string temporary_directory;
};

/// `head` is the first Superblock::kHeadSize bytes of a file.
bool starts_disk(std::string_view head);

/// The bytes that a machine would see. Throws Error for a file that is cut short or encrypted, or
/// that names another file.
SharedBytes open_disk_file(OpenFile file, const DiskSettings& settings);

/// Has qemu, with that driver, say where the disk's bytes lie or else serve them. It is never given
/// the file's name, nor let follow a backing file.
SharedBytes open_through_qemu(OpenFile file, const std::string& driver,
                              const DiskSettings& settings);

}  // namespace imgcheck
