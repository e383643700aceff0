#include "disk/disk_tree.hpp"

#include "util/error.hpp"
#include "util/path.hpp"

namespace imgcheck {

std::size_t DiskTree::make_mount_point(const std::string& directory) {
  std::size_t position = 0;
  for (const std::string_view name : words(directory, "/")) {
    const auto [child, is_new] = entries_[position].children.emplace(name, entries_.size());
    if (is_new) entries_.push_back({{.kind = NodeKind::directory}});
    position = child->second;
  }
  return position;
}

Strings DiskTree::mount(const std::string& directory, Listing listing, const SharedBytes& volume) {
  const std::size_t top = make_mount_point(directory);
  const std::size_t before_first = entries_.size() - 1;
  entries_[top] = {{.kind = NodeKind::directory}};
  if (!listing.inodes.empty())
    entries_[top].file.permissions = listing.inodes.front().file.permissions;
  Strings encrypted;
  for (std::size_t index = 1; index < listing.inodes.size(); ++index) {
    ListedInode& inode = listing.inodes[index];
    if (inode.file.is_encrypted) {
      std::string path;
      for (std::size_t at = index; at != 0; at = listing.inodes[at].parent)
        path.insert(0, "/" + listing.inodes[at].name);
      encrypted.push_back(normal_path(directory + path));
    }
    entries_[inode.parent == 0 ? top : before_first + inode.parent].children.emplace(
        inode.name, entries_.size());
    entries_.push_back({std::move(inode.file), volumes_.size(), inode.number});
  }
  volumes_.push_back(volume);
  return encrypted;
}

void DiskTree::link(const std::string& directory, const std::string& target) {
  entries_[make_mount_point(directory)] = {{.kind = NodeKind::link, .contents = target}};
}

std::optional<std::size_t> DiskTree::position_of(std::string_view real_path) const {
  std::size_t position = 0;
  for (const std::string_view name : words(real_path, "/")) {
    const auto child = entries_[position].children.find(name);
    if (child == entries_[position].children.end()) return std::nullopt;
    position = child->second;
  }
  return position;
}

const DiskTree::Entry& DiskTree::entry_at(const std::string& real_path) const {
  const auto position = position_of(real_path);
  if (!position) throw Error("no such file or directory");
  return entries_[*position];
}

Node DiskTree::node(const std::string& path) const {
  const auto position = position_of(path);
  if (!position) return {};
  const StoredFile& file = entries_[*position].file;
  return {file.kind, file.kind == NodeKind::link ? file.contents : "", file.size,
          file.permissions && is_executable_mode(file.permissions->mode), file.permissions};
}

std::vector<Child> DiskTree::children(const std::string& real_directory) const {
  std::vector<Child> found;
  for (const auto& [name, position] : entry_at(real_directory).children)
    found.push_back({name, entries_[position].file.kind});
  return found;
}

std::optional<Inode> DiskTree::offer(const std::string& real_path, std::string_view name,
                                     const Visitor& visitor) const {
  if (!visitor.wants_name(name) ||
      !visitor.wants_content(name, open(real_path)->head(Visitor::kHeadSize)))
    return std::nullopt;
  const Entry& entry = entry_at(real_path);
  return Inode{{entry.volume, entry.number}, entry.file.size};
}

std::unique_ptr<ByteSource> DiskTree::open(const std::string& real_path) const {
  const Entry& entry = entry_at(real_path);
  if (entry.file.kind != NodeKind::file) throw Error("not a regular file");
  if (!entry.file.contents.empty()) return std::make_unique<OwnedBytes>(entry.file.contents);
  return std::make_unique<MappedBytes>(volumes_[entry.volume], entry.file.extents, entry.file.size);
}

}  // namespace imgcheck
