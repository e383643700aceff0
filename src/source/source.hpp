// What the user asked to have checked.
#pragma once

#include "source/setting.hpp"
#include "source/tree.hpp"
#include "util/environment.hpp"

namespace imgcheck {

struct Source {
  std::string name;
  Setting setting = Setting::alone;
  std::shared_ptr<const Tree> tree;
  /// The real paths to read.
  Strings starts;
  /// Reports show paths below this directory as relative to it. Empty for none.
  std::string base;
  /// The environment that its programs would start with.
  Environment environment;
  /// Set when the tree is the very system that imgcheck runs in.
  bool is_live = false;
  /// Where the tree is on this machine, if it is a directory.
  std::optional<std::string> directory;

  std::string shown_path(const std::string& path) const;
};

// Each of these throws Error for a path that cannot be read.

/// A SOURCE argument: a root if it looks like one, otherwise files on their own.
Source open_source(const std::string& path);
Source open_root(const std::string& directory, const Strings& libs);
Source open_running_system(const Strings& libs);

}  // namespace imgcheck
