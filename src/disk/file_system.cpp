#include "disk/file_system.hpp"

#include <sys/stat.h>

#include <algorithm>
#include <array>

#include "stream/stream.hpp"
#include "util/path.hpp"

namespace imgcheck {

Superblock Superblock::of(std::string_view head) {
  struct Signature {
    const char* kind;
    std::size_t offset;
    std::string_view magic;
    /// Where the UUID and the label are, or 0.
    std::size_t uuid = 0;
    Range label = {};
  };
  static const std::array kSignatures = {Signature{kXfs, 0, "XFSB", 32, {108, 12}},
                                         Signature{kLuks, 0, "LUKS\xba\xbe"},
                                         Signature{"swap", 4086, "SWAPSPACE2"},
                                         Signature{"FAT", 82, "FAT32   "},
                                         Signature{"FAT", 54, "FAT1"},
                                         Signature{"NTFS", 3, "NTFS    "},
                                         Signature{"squashfs", 0, "hsqs"},
                                         Signature{"EROFS", 1024, "\xe2\xe1\xf5\xe0"},
                                         Signature{"RAID", 4096, "\xfc\x4e\x2b\xa9"},
                                         Signature{"Btrfs", 0x10040, "_BHRfS_M", 0x10020},
                                         Signature{kExt4, 1080, "\x53\xef", 1128, {1144, 16}}};
  for (const Signature& one : kSignatures) {
    if (head.size() < std::max<std::size_t>(one.offset + one.magic.size(), 2048) ||
        !head.substr(one.offset).starts_with(one.magic))
      continue;
    return {one.kind, one.uuid != 0 ? uuid_text(head.substr(one.uuid, 16)) : "",
            padded_text(head.substr(one.label.offset, one.label.size))};
  }
  return {};
}

StoredFile StoredFile::of_inode(Permissions permissions, std::uint64_t size) {
  const unsigned mode = permissions.mode;
  StoredFile file{.permissions = permissions, .size = size};
  if (S_ISREG(mode)) file.kind = NodeKind::file;
  if (S_ISDIR(mode)) file.kind = NodeKind::directory;
  if (S_ISLNK(mode)) file.kind = NodeKind::link;
  constexpr std::uint64_t kLongestLink = 4096;
  if (mode == 0 || (S_ISLNK(mode) && size > kLongestLink)) throw Damage("an inode is damaged");
  return file;
}

void StoredFile::add_extent(Extent extent, const ByteSource& volume) {
  constexpr std::uint64_t kLargestFile = std::uint64_t{1} << 62U;
  Extent* last = extents.empty() ? nullptr : &extents.back();
  if (!Range{0, volume.size()}.contains({extent.stored_at, extent.size}) ||
      extent.offset > kLargestFile ||
      (last != nullptr && extent.offset < last->offset + last->size))
    throw Damage("the extents of a file are damaged");
  if (last != nullptr && extent.offset == last->offset + last->size &&
      extent.stored_at == last->stored_at + last->size) {
    last->size += extent.size;
  } else {
    extents.push_back(extent);
  }
}

}  // namespace imgcheck
