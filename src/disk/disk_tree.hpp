// The file systems of a disk, put together as the machine would mount them.
#pragma once

#include <deque>
#include <map>
#include <string>
#include <vector>

#include "disk/listing.hpp"

namespace imgcheck {

class DiskTree final : public Tree {
 public:
  /// Hides what was at that real path. The first file system is mounted at "/". Gives the paths of
  /// its encrypted directories.
  Strings mount(const std::string& directory, Listing listing, const SharedBytes& volume);
  /// Puts a link in the place of a directory, which to a program is much like a bind mount.
  void link(const std::string& directory, const std::string& target);

  Node node(const std::string& path) const override;
  std::vector<Child> children(const std::string& real_directory) const override;
  std::optional<Inode> offer(const std::string& real_path, std::string_view name,
                             const Visitor& visitor) const override;
  std::unique_ptr<ByteSource> open(const std::string& real_path) const override;

 private:
  struct Entry {
    StoredFile file;
    std::size_t volume = 0;
    std::uint64_t number = 0;
    /// The values are positions in `entries_`.
    std::map<std::string, std::size_t, std::less<>> children;
  };

  std::optional<std::size_t> position_of(std::string_view real_path) const;
  const Entry& entry_at(const std::string& real_path) const;
  /// Makes the directories on the way, as systemd does.
  std::size_t make_mount_point(const std::string& directory);

  std::vector<SharedBytes> volumes_;
  std::deque<Entry> entries_ = std::deque<Entry>(1);
};

}  // namespace imgcheck
