// ext2, ext3 and ext4 through libext2fs, which reads the volume by our callbacks.
#include <ext2fs/ext2fs.h>

#include "disk/file_system.hpp"
#include "stream/stream.hpp"

namespace imgcheck {
namespace {

/// libext2fs opens a device by its name alone, so the channel to give it waits here.
thread_local io_channel channel_to_open = nullptr;

errcode_t read_ext4_blocks(io_channel channel, unsigned long long block, int count, void* out) {
  // A negative count is in bytes.
  const std::size_t size = count < 0 ? -static_cast<std::int64_t>(count)
                                     : static_cast<std::int64_t>(count) * channel->block_size;
  try {
    static_cast<const ByteSource*>(channel->private_data)
        ->read(block * channel->block_size, {static_cast<char*>(out), size});
    return 0;
  } catch (const std::runtime_error&) {
    return EXT2_ET_SHORT_READ;
  }
}

struct_io_manager read_only_manager() {
  struct_io_manager manager{};
  manager.magic = EXT2_ET_MAGIC_IO_MANAGER;
  manager.name = "imgcheck";
  manager.open = [](const char*, int, io_channel* channel) -> errcode_t {
    *channel = channel_to_open;
    return 0;
  };
  manager.close = manager.flush = [](io_channel) -> errcode_t { return 0; };
  manager.set_blksize = [](io_channel channel, int size) -> errcode_t {
    channel->block_size = size;
    return 0;
  };
  manager.read_blk = [](io_channel channel, unsigned long block, int count, void* out) {
    return read_ext4_blocks(channel, block, count, out);
  };
  manager.read_blk64 = read_ext4_blocks;
  return manager;
}

void require_ext4(errcode_t status) {
  if (status == 0) return;
  initialize_ext2_error_table();
  throw Damage(lower(error_message(status)));
}

class Ext4 final : public FileSystem {
 public:
  explicit Ext4(SharedBytes volume) : volume_(std::move(volume)) {
    require_whole();
    channel_.magic = EXT2_ET_MAGIC_IO_CHANNEL;
    channel_.manager = &manager_;
    channel_.private_data = const_cast<ByteSource*>(volume_.get());
    channel_to_open = &channel_;
    ext2_filsys opened = nullptr;
    require_ext4(
        ext2fs_open("volume", EXT2_FLAG_64BITS | EXT2_FLAG_SKIP_MMP, 0, 0, &manager_, &opened));
    handle_.reset(opened);
  }

  std::uint64_t root_inode() const override { return EXT2_ROOT_INO; }
  bool needs_replay() override {
    return ext2fs_has_feature_journal_needs_recovery(handle_->super) != 0;
  }

  StoredFile file(std::uint64_t number) override {
    const auto id = static_cast<ext2_ino_t>(number);
    ext2_inode inode{};
    require_ext4(ext2fs_read_inode(handle_.get(), id, &inode));
    StoredFile file = StoredFile::of_inode({inode.i_mode, inode_uid(inode), inode_gid(inode)},
                                           EXT2_I_SIZE(&inode));
    file.is_encrypted = (inode.i_flags & EXT4_ENCRYPT_FL) != 0;
    if (file.kind == NodeKind::link && ext2fs_is_fast_symlink(&inode) != 0) {
      file.contents.assign(reinterpret_cast<const char*>(inode.i_block), file.size);
    } else if (file.kind == NodeKind::link ||
               (file.kind == NodeKind::file && (inode.i_flags & EXT4_INLINE_DATA_FL) != 0)) {
      file.contents = small_contents(id, file.size);
    } else if (file.kind == NodeKind::file && (inode.i_flags & EXT4_EXTENTS_FL) != 0) {
      add_extents(id, inode, file);
    } else if (file.kind == NodeKind::file) {
      add_blocks(id, file);
    }
    return file;
  }

  std::vector<DirectoryEntry> entries(std::uint64_t directory) override {
    std::vector<DirectoryEntry> found;
    const auto add = [](ext2_dir_entry* entry, int, int, char*, void* out) {
      static_cast<std::vector<DirectoryEntry>*>(out)->push_back(
          {std::string(entry->name, ext2fs_dirent_name_len(entry)), entry->inode});
      return 0;
    };
    require_ext4(ext2fs_dir_iterate(handle_.get(), static_cast<ext2_ino_t>(directory), 0, nullptr,
                                    add, &found));
    return found;
  }

 private:
  /// This also bounds what libext2fs allocates for the block groups.
  void require_whole() const {
    auto super = load<ext2_super_block>(volume_->read({1024, 1024}), 0);
    if (super.s_log_block_size > 6) throw Damage("its superblock is damaged");
    if (ext2fs_blocks_count(&super) > volume_->size() >> (10 + super.s_log_block_size))
      throw Damage("it is cut short");
  }

  std::string small_contents(ext2_ino_t id, std::uint64_t size) {
    if (size > EXT2_MAX_BLOCK_SIZE) throw Damage("an inode is damaged");
    ext2_file_t opened = nullptr;
    require_ext4(ext2fs_file_open(handle_.get(), id, 0, &opened));
    const std::unique_ptr<ext2_file, decltype(&ext2fs_file_close)> closer(opened,
                                                                          ext2fs_file_close);
    std::string bytes(size, '\0');
    require_ext4(ext2fs_file_read(opened, bytes.data(), static_cast<unsigned>(size), nullptr));
    return bytes;
  }

  void add_extents(ext2_ino_t id, ext2_inode& inode, StoredFile& file) {
    ext2_extent_handle_t tree = nullptr;
    require_ext4(ext2fs_extent_open2(handle_.get(), id, &inode, &tree));
    const std::unique_ptr<ext2_extent_handle, decltype(&ext2fs_extent_free)> closer(
        tree, ext2fs_extent_free);
    const std::uint64_t block = handle_->blocksize;
    ext2fs_extent extent{};
    errcode_t status = ext2fs_extent_get(tree, EXT2_EXTENT_ROOT, &extent);
    for (; status == 0; status = ext2fs_extent_get(tree, EXT2_EXTENT_NEXT, &extent)) {
      // An extent that is only reserved reads as zeros.
      if ((extent.e_flags & (EXT2_EXTENT_FLAGS_LEAF | EXT2_EXTENT_FLAGS_UNINIT)) ==
          EXT2_EXTENT_FLAGS_LEAF)
        file.add_extent({extent.e_lblk * block, extent.e_pblk * block, extent.e_len * block},
                        *volume_);
    }
    if (status != EXT2_ET_EXTENT_NO_NEXT) require_ext4(status);
  }

  /// ext2 and ext3 list each block by itself.
  void add_blocks(ext2_ino_t id, StoredFile& file) {
    std::vector<Extent> blocks;
    const auto add = [](ext2_filsys system, blk64_t* stored, e2_blkcnt_t index, blk64_t, int,
                        void* out) {
      const std::uint64_t size = system->blocksize;
      auto& runs = *static_cast<std::vector<Extent>*>(out);
      runs.push_back({index * size, *stored * size, size});
      return runs.size() > ext2fs_blocks_count(system->super) ? BLOCK_ABORT : 0;
    };
    require_ext4(ext2fs_block_iterate3(
        handle_.get(), id, BLOCK_FLAG_READ_ONLY | BLOCK_FLAG_DATA_ONLY, nullptr, add, &blocks));
    for (const Extent& one : blocks) file.add_extent(one, *volume_);
  }

  SharedBytes volume_;
  struct_io_manager manager_ = read_only_manager();
  struct_io_channel channel_{};
  std::unique_ptr<struct_ext2_filsys, decltype(&ext2fs_free)> handle_{nullptr, ext2fs_free};
};

}  // namespace

std::unique_ptr<FileSystem> open_ext4(SharedBytes volume) {
  return std::make_unique<Ext4>(std::move(volume));
}

}  // namespace imgcheck
