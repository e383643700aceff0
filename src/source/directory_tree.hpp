#pragma once

#include <sys/stat.h>

#include <mutex>
#include <unordered_map>

#include "source/tree.hpp"

namespace imgcheck {

/// A directory of the running system, seen as the root of a file system.
class DirectoryTree final : public Tree {
 public:
  struct Child {
    std::string name;
    NodeKind kind;
  };

  /// Throws Error when `root` is not a directory.
  explicit DirectoryTree(const std::string& root);

  Node node(const std::string& path) const override;
  Strings names_in(const std::string& real_directory) const override;
  OpenFile open(const std::string& real_path) const override;
  void walk(const Strings& starts, Visitor& visitor, unsigned jobs) const override;

  /// In the file system's order. Throws Error with the cause.
  std::vector<Child> children(const std::string& real_directory) const;
  OpenFile open(const std::string& real_path, struct stat& status) const;

 private:
  Node look_up(const std::string& path) const;

  Descriptor root_;
  mutable std::mutex mutex_;
  mutable std::unordered_map<std::string, Node> nodes_;
};

}  // namespace imgcheck
