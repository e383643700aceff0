// The one view of a file system that the rest of the program has.
#pragma once

#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <unordered_map>

#include "bytes/byte_source.hpp"
#include "util/descriptor.hpp"
#include "util/error.hpp"
#include "util/permissions.hpp"
#include "util/strings.hpp"

namespace imgcheck {

/// A regular file, read with pread so that one which shrinks gives an error and not a signal.
class OpenFile final : public ByteSource {
 public:
  OpenFile(Descriptor descriptor, std::uint64_t size)
      : descriptor_(std::move(descriptor)), size_(size) {}

  int fd() const { return descriptor_.get(); }
  std::uint64_t size() const override { return size_; }
  void prefetch(Range range) const override;

 private:
  void read_inside(std::uint64_t offset, std::span<char> out) const override;

  Descriptor descriptor_;
  std::uint64_t size_;
};

enum class NodeKind { missing, file, directory, link, other };

struct Node {
  NodeKind kind = NodeKind::missing;
  std::string link_target;
  std::uint64_t size = 0;
  bool is_executable = false;
  /// The mode and owners. Unset where the format does not store them.
  std::optional<Permissions> permissions = {};
};

struct Child {
  std::string name;
  NodeKind kind = NodeKind::missing;
};

/// Identifies a file, whatever names it has.
struct Inode {
  std::pair<std::uint64_t, std::uint64_t> id;
  std::uint64_t size = 0;
};

/// The questions that can be asked about a file's bytes. Each is answered apart from the others, in
/// its own members of a FileRecord.
enum class RecordPart : char {
  contents,  ///< All of the bytes. No analyzer gives this part: it is what Tree::open needs.
  code,      ///< The device code and the dynamic section. A walk visits the files that have it.
  elf_header,
  symbols,
  loader_configuration,
  compiler_version,
  driver_library,
  kernel_module,
  fabric_manager_version,
  python_outline,
  model,  ///< The header of a file of weights, or a model's config.json.
};

/// What a walk reports. It is called from several threads at once.
class Visitor {
 public:
  static constexpr std::size_t kHeadSize = 512;

  virtual ~Visitor() = default;
  virtual bool wants_directory(const std::string& /*real_path*/) const { return true; }
  /// False for a file that need not even be opened.
  virtual bool wants_name(std::string_view name) const = 0;
  /// `head` is the first kHeadSize bytes.
  virtual bool wants_content(std::string_view name, std::string_view head) const = 0;
  /// Called once for each wanted inode, with all of its paths in order. May throw Error.
  virtual void visit(const Strings& paths, const std::string& real_path) = 0;
  /// A file or directory that could not be opened.
  virtual void failed(const std::string& path, const Error& error) = 0;
};

/// Paths are absolute, as a program running inside the tree would write them. A *real* path has no
/// link in it. Links never lead out of the tree.
class Tree {
 public:
  virtual ~Tree() = default;

  /// What is at `path`, whose parent is real, without following a link there.
  virtual Node node(const std::string& path) const = 0;
  /// Lists a directory, in any order. Throws Error with the cause.
  virtual std::vector<Child> children(const std::string& real_directory) const = 0;
  /// Gives nothing when the visitor does not want the file under that name. Throws Error.
  virtual std::optional<Inode> offer(const std::string& real_path, std::string_view name,
                                     const Visitor& visitor) const = 0;

  /// Gives null for a file of an archive whose bytes have passed. Throws Error with the cause.
  virtual std::unique_ptr<ByteSource> open(const std::string& real_path) const = 0;
  /// What was captured of such a file as it passed.
  virtual std::optional<std::string> captured(const std::string& /*real_path*/,
                                              RecordPart /*part*/) const {
    return std::nullopt;
  }
  /// The number of the layer that put it there, in a tree that has layers.
  virtual std::optional<std::size_t> layer_of(const std::string& /*real_path*/) const {
    return std::nullopt;
  }

  /// Visits what is at or below the real paths `starts`, and what links there lead to.
  void walk(const Strings& starts, Visitor& visitor, unsigned jobs) const;
  /// Gives the real path, or nothing when `path` does not exist, dangles or loops.
  std::optional<std::string> resolve(std::string_view path) const;
  /// The kind of node that `path` leads to.
  NodeKind kind_of(std::string_view path) const;
  /// The sorted names in a directory; none when it cannot be read. Each is listed only once.
  const Strings& list(std::string_view directory) const;
  /// The first `most` bytes; nothing when `path` is not a readable file.
  std::optional<std::string> read(std::string_view path, std::uint64_t most = 64U << 20U) const;

  /// Notes a question that an archive could no longer answer, so that the report can name the file.
  void note_not_captured(const std::string& real_path, RecordPart part) const;
  virtual std::map<std::string, RecordPart> not_captured() const;

 private:
  /// Gives the real path of `path`, which starts at the real directory `real`.
  std::optional<std::string> resolve_from(std::string real, std::string_view path) const;

  mutable std::mutex mutex_;
  mutable std::unordered_map<std::string, std::optional<std::string>> real_directories_;
  mutable std::unordered_map<std::string, Strings> listings_;
  mutable std::map<std::string, RecordPart> not_captured_;
};

}  // namespace imgcheck
