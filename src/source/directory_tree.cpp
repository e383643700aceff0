#include "source/directory_tree.hpp"

#include <dirent.h>
#include <fcntl.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <climits>

#include "util/error.hpp"
#include "util/parallel.hpp"
#include "util/path.hpp"

namespace imgcheck {
namespace {

const char* below_root(const std::string& path) { return path.size() > 1 ? path.c_str() + 1 : "."; }

NodeKind kind_of_mode(mode_t mode) {
  if (S_ISREG(mode)) return NodeKind::file;
  if (S_ISDIR(mode)) return NodeKind::directory;
  return S_ISLNK(mode) ? NodeKind::link : NodeKind::other;
}

[[noreturn]] void fail_to_open() {
  if (errno == EACCES) throw Forbidden(system_error_text());
  throw Error(system_error_text());
}

struct DirectoryCloser {
  void operator()(DIR* directory) const { closedir(directory); }
};

}  // namespace

DirectoryTree::DirectoryTree(const std::string& root)
    : root_(::open(root.c_str(), O_PATH | O_DIRECTORY | O_CLOEXEC)) {
  if (!root_) throw Error(root + ": " + system_error_text());
}

Node DirectoryTree::look_up(const std::string& path) const {
  struct stat status {};
  if (fstatat(root_.get(), below_root(path), &status, AT_SYMLINK_NOFOLLOW) != 0) return {};
  Node found{kind_of_mode(status.st_mode), "", static_cast<std::uint64_t>(status.st_size),
             is_executable_mode(status.st_mode),
             Permissions{status.st_mode, status.st_uid, status.st_gid}};
  if (found.kind == NodeKind::link) {
    std::array<char, PATH_MAX> target{};
    const ssize_t size = readlinkat(root_.get(), below_root(path), target.data(), target.size());
    if (size <= 0) return {};
    found.link_target.assign(target.data(), static_cast<std::size_t>(size));
  }
  return found;
}

Node DirectoryTree::node(const std::string& path) const {
  if (path.find('\0') != std::string::npos) return {};
  return remembered(nodes_, mutex_, path, [&] { return look_up(path); });
}

std::vector<Child> DirectoryTree::children(const std::string& real_directory) const {
  const int fd = openat(root_.get(), below_root(real_directory),
                        O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
  if (fd < 0) fail_to_open();
  const std::unique_ptr<DIR, DirectoryCloser> directory(fdopendir(fd));
  if (!directory) {
    const Descriptor unowned(fd);
    throw Error(system_error_text());
  }
  std::vector<Child> found;
  while (true) {
    errno = 0;
    const dirent* entry = readdir(directory.get());
    if (entry == nullptr && errno != 0) throw Error(system_error_text());
    if (entry == nullptr) return found;
    const std::string_view name = entry->d_name;
    if (name == "." || name == "..") continue;
    const NodeKind kind = entry->d_type == DT_UNKNOWN
                              ? look_up(join_path(real_directory, name)).kind
                              : kind_of_mode(DTTOIF(entry->d_type));
    found.push_back({std::string(name), kind});
  }
}

std::optional<Inode> DirectoryTree::offer(const std::string& real_path, std::string_view name,
                                          const Visitor& visitor) const {
  struct stat status {};
  const OpenFile file = open(real_path, status);
  if (!visitor.wants_content(name, file.head(Visitor::kHeadSize))) return std::nullopt;
  return Inode{{status.st_dev, status.st_ino}, file.size()};
}

OpenFile DirectoryTree::open(const std::string& real_path, struct stat& status) const {
  // O_NONBLOCK: the file may have become a pipe since it was listed.
  Descriptor file(
      openat(root_.get(), below_root(real_path), O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC));
  if (!file || fstat(file.get(), &status) != 0) fail_to_open();
  if (!S_ISREG(status.st_mode)) throw Error("not a regular file");
  // Parsers hop from header to header, so the kernel's read-ahead would fetch mostly what is
  // skipped.
  if (status.st_size > 16384) posix_fadvise(file.get(), 0, 0, POSIX_FADV_RANDOM);
  return {std::move(file), static_cast<std::uint64_t>(status.st_size)};
}

std::unique_ptr<ByteSource> DirectoryTree::open(const std::string& real_path) const {
  return std::make_unique<OpenFile>(open_file(real_path));
}

OpenFile DirectoryTree::open_file(const std::string& real_path) const {
  struct stat status {};
  return open(real_path, status);
}

}  // namespace imgcheck
