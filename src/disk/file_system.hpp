// The file systems that are read, through the one interface that a listing needs.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "disk/volume.hpp"
#include "source/tree.hpp"

namespace imgcheck {

/// What the first bytes of a volume say that it holds.
struct Superblock {
  static constexpr std::size_t kHeadSize = 0x10048;
  static constexpr const char* kExt4 = "ext4";
  static constexpr const char* kXfs = "XFS";
  static constexpr const char* kLuks = "LUKS";

  /// The type of file system, or empty when it is not recognised.
  std::string kind;
  std::string uuid;
  std::string label;

  static Superblock of(std::string_view head);
  /// Swap space and the EFI partition hold nothing that a job loads.
  bool may_hold_programs() const { return !kind.empty() && kind != "swap" && kind != "FAT"; }
};

/// An inode, with the places of its bytes in the volume.
struct StoredFile {
  NodeKind kind = NodeKind::other;
  /// Unset for a directory or link that stands in for a mount.
  std::optional<Permissions> permissions;
  bool is_encrypted = false;
  std::uint64_t size = 0;
  std::vector<Extent> extents;
  /// A link's target, or the bytes of a file that is small enough to lie in its inode.
  std::string contents;

  static StoredFile of_inode(Permissions permissions, std::uint64_t size);
  /// Throws Damage for an extent that is out of order, or outside the volume.
  void add_extent(Extent extent, const ByteSource& volume);
};

struct DirectoryEntry {
  std::string name;
  std::uint64_t inode = 0;
};

/// All of this throws Damage or FormatError, and Error for a feature that is not read.
class FileSystem {
 public:
  virtual ~FileSystem() = default;
  virtual std::uint64_t root_inode() const = 0;
  virtual StoredFile file(std::uint64_t inode) = 0;
  virtual std::vector<DirectoryEntry> entries(std::uint64_t directory) = 0;
  /// Whether its journal holds changes that have not reached their places.
  virtual bool needs_replay() = 0;
};

/// Opens ext2, ext3 or ext4.
std::unique_ptr<FileSystem> open_ext4(SharedBytes volume);
std::unique_ptr<FileSystem> open_xfs(SharedBytes volume);
/// Whether the last record of an XFS log is anything but that of an unmount.
bool is_xfs_log_dirty(const ByteSource& log);

}  // namespace imgcheck
