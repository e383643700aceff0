// A squashfs file system, through libsquashfs, and Apptainer's SIF file around one.

#include <sqfs/compressor.h>
#include <sqfs/data_reader.h>
#include <sqfs/dir.h>
#include <sqfs/dir_reader.h>
#include <sqfs/error.h>
#include <sqfs/id_table.h>
#include <sqfs/inode.h>
#include <sqfs/io.h>
#include <sqfs/super.h>

#include <cstdlib>
#include <map>

#include "locate/locators.hpp"
#include "stream/lzo.hpp"
#include "util/format.hpp"
#include "util/path.hpp"

namespace imgcheck {
namespace {

bool starts_sif(std::string_view head) {
  return head.size() > 42 && head.substr(32, 9) == "SIF_MAGIC";
}

/// The layout is that of `header` and `rawDescriptor` in github.com/apptainer/sif.
Range root_partition(const OpenFile& file) {
  constexpr std::uint64_t kDescriptorSize = 585;
  constexpr std::uint64_t kMostDescriptors = 4096;
  constexpr std::uint32_t kPartition = 0x4004;
  constexpr std::uint32_t kSquashfs = 1;
  constexpr std::uint32_t kPrimarySystem = 2;
  const std::string header = file.head(128);
  for (std::uint64_t index = 0; index < std::min(load<std::uint64_t>(header, 88), kMostDescriptors);
       ++index) {
    const std::string entry =
        file.read({load<std::uint64_t>(header, 96) + index * kDescriptorSize, kDescriptorSize});
    if (load<std::uint32_t>(entry, 0) != kPartition || entry[4] == 0 ||
        load<std::uint32_t>(entry, 205) != kPrimarySystem)
      continue;
    if (load<std::uint32_t>(entry, 201) != kSquashfs)
      throw Error("its root is encrypted or ext3, and only squashfs is read");
    return {load<std::uint64_t>(entry, 17), load<std::uint64_t>(entry, 25)};
  }
  throw Error(
      "it has no root partition; for an OCI-SIF file, check the image that it was made from");
}

struct Destroy {
  void operator()(void* object) const { sqfs_destroy(object); }
};
struct Free {
  void operator()(void* memory) const { std::free(memory); }
};
using SquashInode = std::unique_ptr<sqfs_inode_generic_t, Free>;

int require_squashfs(int status) {
  if (status == SQFS_ERROR_UNSUPPORTED)
    throw Error(
        "its squashfs uses a compression or a feature that is not supported; gzip, xz, lz4, lzo "
        "and "
        "zstd are");
  if (status < 0)
    throw Damage(text("its squashfs is cut short or damaged (libsquashfs error {})", status));
  return status;
}

/// A range of a file, as libsquashfs reads it.
struct Partition : sqfs_file_t {
  Partition(const OpenFile& whole, Range part) : sqfs_file_t(), file(whole), range(part) {
    get_size = [](const sqfs_file_t* self) -> sqfs_u64 {
      return static_cast<const Partition*>(self)->range.size;
    };
    read_at = [](sqfs_file_t* given, sqfs_u64 offset, void* out, std::size_t size) -> int {
      const Partition& self = *static_cast<Partition*>(given);
      try {
        self.file.read(self.range.offset + offset, {static_cast<char*>(out), size});
        return 0;
      } catch (const std::runtime_error&) {
        return SQFS_ERROR_IO;
      }
    };
  }

  const OpenFile& file;
  Range range;
};

/// libsquashfs has no LZO of its own.
struct LzoCompressor : sqfs_compressor_t {
  LzoCompressor() : sqfs_compressor_t() {
    do_block = [](sqfs_compressor_t*, const sqfs_u8* block, sqfs_u32 size, sqfs_u8* out,
                  sqfs_u32 room) -> sqfs_s32 {
      try {
        return static_cast<sqfs_s32>(expand_lzo({reinterpret_cast<const char*>(block), size},
                                                {reinterpret_cast<char*>(out), room}));
      } catch (const Damage&) {
        return SQFS_ERROR_COMPRESSOR;
      }
    };
  }
};

class SquashedFile final : public Stream {
 public:
  SquashedFile(sqfs_data_reader_t* data, const sqfs_inode_generic_t* inode, ReadLimits& limits)
      : data_(data), inode_(inode), limits_(limits) {}

  std::size_t read(std::span<char> out) override {
    const int count = require_squashfs(sqfs_data_reader_read(data_, inode_, position_, out.data(),
                                                             static_cast<sqfs_u32>(out.size())));
    position_ += count;
    limits_.count_expanded(count);
    return count;
  }

 private:
  sqfs_data_reader_t* data_;
  const sqfs_inode_generic_t* inode_;
  ReadLimits& limits_;
  std::uint64_t position_ = 0;
};

class Squashfs {
 public:
  Squashfs(const OpenFile& file, Range range, const ReadSettings& settings, ReadLimits& limits)
      : partition_(file, range), limits_(limits), builder_(settings, limits) {
    require_squashfs(sqfs_super_read(&super_, &partition_));
    if (!Range{0, file.size()}.contains({range.offset, super_.bytes_used}))
      throw Damage("its squashfs is cut short");
    // libsquashfs would allocate a table for as many as are claimed.
    if (super_.fragment_entry_count > super_.bytes_used)
      throw Damage("its squashfs claims more fragments than it has bytes");
    limits.count_read(super_.bytes_used);
    sqfs_compressor_t* compressor = make_compressor();
    directories_.reset(sqfs_dir_reader_create(&super_, compressor, &partition_, 0));
    data_.reset(sqfs_data_reader_create(&partition_, super_.block_size, compressor, 0));
    ids_.reset(sqfs_id_table_create(0));
    if (!directories_ || !data_ || !ids_) throw std::bad_alloc();
    require_squashfs(sqfs_id_table_read(ids_.get(), &partition_, &super_, compressor));
    require_squashfs(sqfs_data_reader_load_fragment_table(data_.get(), &super_));
  }

  Layer read() {
    sqfs_inode_generic_t* root = nullptr;
    require_squashfs(sqfs_dir_reader_get_root_inode(directories_.get(), &root));
    pending_.emplace_back("/", root);
    while (!pending_.empty()) {
      const auto [path, inode] = std::move(pending_.back());
      pending_.pop_back();
      read_directory(path, inode.get());
    }
    return builder_.finish();
  }

 private:
  sqfs_compressor_t* make_compressor() {
    if (super_.compression_id == SQFS_COMP_LZO) return &lzo_;
    sqfs_compressor_config_t config;
    require_squashfs(
        sqfs_compressor_config_init(&config, static_cast<SQFS_COMPRESSOR>(super_.compression_id),
                                    super_.block_size, SQFS_COMP_FLAG_UNCOMPRESS));
    sqfs_compressor_t* compressor = nullptr;
    require_squashfs(sqfs_compressor_create(&config, &compressor));
    compressor_.reset(compressor);
    return compressor;
  }

  void read_directory(const std::string& path, const sqfs_inode_generic_t* directory) {
    require_squashfs(sqfs_dir_reader_open_dir(directories_.get(), directory, 0));
    for (sqfs_dir_entry_t* entry = nullptr;
         require_squashfs(sqfs_dir_reader_read(directories_.get(), &entry)) == 0;) {
      const std::unique_ptr<sqfs_dir_entry_t, Free> owned(entry);
      sqfs_inode_generic_t* inode = nullptr;
      require_squashfs(sqfs_dir_reader_get_inode(directories_.get(), &inode));
      add(join_path(path,
                    {reinterpret_cast<const char*>(entry->name), entry->size + std::size_t{1}}),
          SquashInode(inode));
    }
  }

  std::uint32_t id_at(sqfs_u16 index) const {
    sqfs_u32 id = 0;
    require_squashfs(sqfs_id_table_index_to_id(ids_.get(), index, &id));
    return id;
  }

  void add(const std::string& path, SquashInode inode) {
    const int type = inode->base.type;
    ArchiveMember member{path, MemberKind::other};
    if (const auto [first, is_new] = paths_.try_emplace(inode->base.inode_number, path); !is_new) {
      member = {path, MemberKind::hard_link, 0, first->second};
    } else if (type == SQFS_INODE_DIR || type == SQFS_INODE_EXT_DIR) {
      member.kind = MemberKind::directory;
    } else if (type == SQFS_INODE_SLINK || type == SQFS_INODE_EXT_SLINK) {
      member = {path,
                MemberKind::link,
                0,
                {reinterpret_cast<const char*>(inode->extra), inode->data.slink.target_size}};
    } else if (sqfs_u64 size = 0; sqfs_inode_get_file_size(inode.get(), &size) == 0) {
      member = {path, MemberKind::file, size, "", is_executable_mode(inode->base.mode)};
    }
    member.permissions = {inode->base.mode, id_at(inode->base.uid_idx), id_at(inode->base.gid_idx)};
    SquashedFile contents(data_.get(), inode.get(), limits_);
    builder_.add(member, contents);
    if (member.kind == MemberKind::directory) pending_.emplace_back(path, std::move(inode));
  }

  Partition partition_;
  ReadLimits& limits_;
  LayerBuilder builder_;
  sqfs_super_t super_{};
  LzoCompressor lzo_;
  std::unique_ptr<sqfs_compressor_t, Destroy> compressor_;
  std::unique_ptr<sqfs_dir_reader_t, Destroy> directories_;
  std::unique_ptr<sqfs_data_reader_t, Destroy> data_;
  std::unique_ptr<sqfs_id_table_t, Destroy> ids_;
  std::vector<std::pair<std::string, SquashInode>> pending_;
  std::map<sqfs_u32, std::string> paths_;
};

}  // namespace

bool starts_squashfs(std::string_view head) { return head.starts_with("hsqs") || starts_sif(head); }

Located locate_in_squashfs(const OpenFile& file, const ReadSettings& settings) {
  std::optional<Layer> files = recall_file(file, settings);
  if (!files) {
    const auto limits = settings.new_limits();
    files = Squashfs(file, starts_sif(file.head(64)) ? root_partition(file) : Range{0, file.size()},
                     settings, *limits)
                .read();
    remember_file(file, *files, settings);
  }
  return already_open(open_files(*files, settings));
}

}  // namespace imgcheck
