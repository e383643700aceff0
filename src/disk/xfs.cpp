// XFS, versions 4 and 5, as "XFS Algorithms & Data Structures" lays it out. Debian's libfsxfs
// cannot say where a file's bytes lie, and libxfs is not published as a library.
#include <isa-l/crc.h>

#include <algorithm>

#include "disk/file_system.hpp"
#include "stream/stream.hpp"
#include "util/format.hpp"

namespace imgcheck {
namespace {

constexpr auto be16 = load_big_endian<std::uint16_t>;
constexpr auto be32 = load_big_endian<std::uint32_t>;
constexpr auto be64 = load_big_endian<std::uint64_t>;
constexpr auto byte_at = load<std::uint8_t>;

/// The part of an inode that holds its data, or says where that is.
struct DataFork {
  enum Format { local = 1, extents = 2, tree = 3 };
  StoredFile file;
  int format = 0;
  std::uint64_t extent_count = 0;
  std::string bytes;
};

class Xfs final : public FileSystem {
 public:
  explicit Xfs(SharedBytes volume)
      : volume_(std::move(volume)),
        super_(volume_->read({0, 512})),
        block_size_(be32(super_, 4)),
        group_blocks_(be32(super_, 84)),
        inode_size_(be16(super_, 104)),
        inode_bits_(byte_at(super_, 123)),
        group_bits_(byte_at(super_, 124)),
        has_checksums_((be16(super_, 100) & 0xfU) == 5) {
    constexpr std::uint32_t kKnownFeatures = 0x1ef;
    if (block_size_ < 512 || block_size_ > 65536 || inode_size_ < 256 || inode_bits_ > 8 ||
        group_bits_ > 31 || inode_size_ << inode_bits_ != block_size_ || byte_at(super_, 192) > 7 ||
        be16(super_, 102) < 512)
      throw Damage("its superblock is damaged");
    require_intact(volume_->read({0, be16(super_, 102)}), {"XFSB"}, 224, "its superblock");
    if (be64(super_, 8) > volume_->size() / block_size_) throw Damage("it is cut short");
    const std::uint32_t features = has_checksums_ ? be32(super_, 216) : 0;
    if ((features & ~kKnownFeatures) != 0)
      throw Error(text("it needs xfs_repair, or has features that are not read ({:#x})",
                       features & ~kKnownFeatures));
    type_size_ = (features & 1U) != 0 || (be32(super_, 200) & 0x200U) != 0 ? 1 : 0;
  }

  std::uint64_t root_inode() const override { return be64(super_, 56); }

  bool needs_replay() override {
    // A log that starts at 0 is on another device.
    const std::uint64_t start = be64(super_, 48);
    return start != 0 && is_xfs_log_dirty(SliceOfBytes(
                             *volume_, {offset_of(start), be32(super_, 96) * block_size_}));
  }

  StoredFile file(std::uint64_t inode) override {
    DataFork fork = read_inode(inode);
    if (fork.file.kind == NodeKind::file) add_extents(fork);
    if (fork.file.kind == NodeKind::link) fork.file.contents = link_target(fork);
    return std::move(fork.file);
  }

  std::vector<DirectoryEntry> entries(std::uint64_t directory) override {
    // The blocks from here on are indexes, which a listing does not need.
    constexpr std::uint64_t kEndOfEntries = std::uint64_t{1} << 35U;
    DataFork fork = read_inode(directory);
    if (fork.format == DataFork::local) return short_entries(fork.bytes);
    add_extents(fork);
    const MappedBytes blocks(volume_, fork.file.extents, kEndOfEntries);
    const std::uint64_t size = block_size_ << byte_at(super_, 192);
    std::vector<DirectoryEntry> found;
    for (const Extent& extent : fork.file.extents) {
      const std::uint64_t end = std::min(extent.offset + extent.size, kEndOfEntries);
      for (std::uint64_t at = (extent.offset + size - 1) / size * size; at < end; at += size)
        add_entries(blocks.read({at, size}), found);
    }
    return found;
  }

 private:
  /// The number of a block has that of its allocation group in its high bits.
  std::uint64_t offset_of(std::uint64_t block) const {
    return ((block >> group_bits_) * group_blocks_ +
            (block & ((std::uint64_t{1} << group_bits_) - 1))) *
           block_size_;
  }

  void require_intact(std::string bytes, const Strings& magics, std::size_t checksum_at,
                      const char* what) const {
    const auto stored = load<std::uint32_t>(bytes, checksum_at);
    const bool has_magic = std::ranges::any_of(
        magics, [&](const std::string& magic) { return bytes.starts_with(magic); });
    bytes.replace(checksum_at, sizeof stored, sizeof stored, '\0');
    if (!has_magic ||
        (has_checksums_ && ~crc32_iscsi(reinterpret_cast<unsigned char*>(bytes.data()),
                                        static_cast<int>(bytes.size()), ~0U) != stored))
      throw Damage(text("{} is damaged", what));
  }

  DataFork read_inode(std::uint64_t number) const {
    constexpr std::uint64_t kHasWideCounters = 0x10;
    const std::string inode = volume_->read(
        {offset_of(number >> inode_bits_) + (number & ((1U << inode_bits_) - 1)) * inode_size_,
         inode_size_});
    require_intact(inode, {"IN"}, 100, "an inode");
    if ((be16(inode, 90) & 1U) != 0)
      throw Error("it has files on a real-time device, which is not read");
    const bool is_wide = has_checksums_ && (be64(inode, 120) & kHasWideCounters) != 0;
    const std::size_t attributes_at = byte_at(inode, 82) * std::size_t{8};
    return {
        StoredFile::of_inode({be16(inode, 2), be32(inode, 8), be32(inode, 12)}, be64(inode, 56)),
        byte_at(inode, 5), is_wide ? be64(inode, 24) : be32(inode, 76),
        inode.substr(has_checksums_ ? 176 : 100,
                     attributes_at != 0 ? attributes_at : std::string::npos)};
  }

  /// A record has 1 bit for "only reserved", 54 for the offset, 52 for the block and 21 for the
  /// length.
  void add_records(std::string_view records, std::uint64_t count, StoredFile& file) const {
    for (std::uint64_t index = 0; index < count; ++index) {
      const std::uint64_t high = be64(records, 16 * index);
      const std::uint64_t low = be64(records, 16 * index + 8);
      if (high >> 63U != 0) continue;
      file.add_extent(
          {(high >> 9U) * block_size_, offset_of(((high & 0x1ffU) << 43U) | (low >> 21U)),
           (low & 0x1fffffU) * block_size_},
          *volume_);
    }
  }

  /// The keys of a node fill its first half, and the pointers its second.
  void add_subtrees(std::string_view node, unsigned level, unsigned count, StoredFile& file) const {
    constexpr unsigned kMostLevels = 9;
    for (std::size_t index = 0; index < count; ++index) {
      const std::string block =
          volume_->read({offset_of(be64(node, (node.size() / 16 + index) * 8)), block_size_});
      require_intact(block, {"BMA3", "BMAP"}, 64, "the extent tree of a file");
      if (level > kMostLevels || be16(block, 4) + 1U != level)
        throw Damage("the extent tree of a file is damaged");
      const std::string_view body = std::string_view(block).substr(has_checksums_ ? 72 : 24);
      if (level == 1) {
        add_records(body, be16(block, 6), file);
      } else {
        add_subtrees(body, level - 1, be16(block, 6), file);
      }
    }
  }

  void add_extents(DataFork& fork) const {
    if (fork.format == DataFork::extents) {
      add_records(fork.bytes, fork.extent_count, fork.file);
    } else if (fork.format == DataFork::tree) {
      add_subtrees(std::string_view(fork.bytes).substr(4), be16(fork.bytes, 0), be16(fork.bytes, 2),
                   fork.file);
    } else {
      throw Damage("an inode is damaged");
    }
  }

  std::string link_target(DataFork fork) const {
    if (fork.format == DataFork::local) return fork.bytes.substr(0, fork.file.size);
    add_extents(fork);
    std::string target;
    for (const Extent& extent : fork.file.extents) {
      if (target.size() < fork.file.size)
        target += volume_->read({extent.stored_at, std::min<std::uint64_t>(extent.size, 8192)})
                      .substr(has_checksums_ ? 56 : 0);
    }
    return target.substr(0, fork.file.size);
  }

  /// A small directory lies in its inode.
  std::vector<DirectoryEntry> short_entries(std::string_view bytes) const {
    const std::size_t number_size = byte_at(bytes, 1) != 0 ? 8 : 4;
    std::vector<DirectoryEntry> found;
    for (std::size_t at = 2 + number_size; found.size() < byte_at(bytes, 0);) {
      const std::size_t length = byte_at(bytes, at);
      const std::size_t number_at = at + 3 + length + type_size_;
      const std::uint64_t inode =
          number_size == 8 ? be64(bytes, number_at) : be32(bytes, number_at);
      found.push_back({std::string(bytes.substr(at + 3, length)), inode});
      at = number_at + number_size;
    }
    return found;
  }

  void add_entries(const std::string& block, std::vector<DirectoryEntry>& found) const {
    constexpr std::uint16_t kFreeSpace = 0xffff;
    require_intact(block, {"XDB3", "XDD3", "XD2B", "XD2D"}, 4, "a directory");
    // A directory of one block has its index at the end of it.
    const bool has_index = block.starts_with("XDB3") || block.starts_with("XD2B");
    const std::size_t index_size =
        has_index ? 8 + std::size_t{8} * be32(block, block.size() - 8) : 0;
    for (std::size_t at = has_checksums_ ? 64 : 16; at + index_size < block.size();) {
      if (be16(block, at) == kFreeSpace) {
        at += std::max<std::size_t>(be16(block, at + 2), 8);
        continue;
      }
      const std::size_t length = byte_at(block, at + 8);
      found.push_back({block.substr(at + 9, length), be64(block, at)});
      at += (9 + length + type_size_ + 2 + 7) / 8 * 8;
    }
  }

  SharedBytes volume_;
  std::string super_;
  std::uint64_t block_size_;
  std::uint64_t group_blocks_;
  std::uint64_t inode_size_;
  unsigned inode_bits_;
  unsigned group_bits_;
  bool has_checksums_;
  /// Most file systems keep a byte for the file's type after each name.
  std::size_t type_size_ = 0;
};

}  // namespace

std::unique_ptr<FileSystem> open_xfs(SharedBytes volume) {
  return std::make_unique<Xfs>(std::move(volume));
}

}  // namespace imgcheck
