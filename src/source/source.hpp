// What the user asked to have checked.
#pragma once

#include <set>

#include "source/job.hpp"
#include "source/layer_origin.hpp"
#include "source/resolver.hpp"
#include "source/root_kind.hpp"
#include "source/tree.hpp"
#include "source/unchecked_file.hpp"
#include "source/wheel_choice.hpp"
#include "util/environment.hpp"

namespace imgcheck {

struct Source {
  std::string name;
  RootKind root_kind = RootKind::loose_files;
  std::shared_ptr<const Tree> tree;
  /// The real paths to read, or links to files.
  Strings starts;
  /// Reports show paths below this directory as relative to it. Empty for none.
  std::string base;
  /// The environment that its programs would start with.
  Environment environment;
  Job job;
  /// Real paths of directories below `starts` that the scan skips, since the job cannot reach them.
  std::set<std::string> skipped;
  /// Set when the tree is the very system that imgcheck runs in.
  bool is_live = false;
  /// Where the tree is on this machine, if it is a directory.
  std::optional<std::string> directory;
  /// For an image: its layers from the bottom up, and the digest of its configuration.
  std::vector<LayerOrigin> layers;
  std::string image_id;
  /// The platform that the wheels were chosen for. Set only for a lock file.
  std::optional<WheelChoice> wheels;
  /// Set for a project or a requirements file whose requirements uv can resolve again.
  Resolver resolver;
  /// The parts of the source that are not in the tree.
  std::vector<UncheckedFile> unchecked;

  std::string shown_path(const std::string& path) const;
};

// Each of these throws Error for a path that cannot be read.

/// Takes the files for a whole root if they look like one, and otherwise for loose files. `libs`
/// are paths inside a root.
Source open_path(const std::string& path, const Strings& libs);
Source open_root(const std::string& directory, const Strings& libs);
Source open_running_system(const Strings& libs, const Environment& environment);
/// All of a tree, or in a root only `libs` if there are any.
Source open_tree(const std::string& name, std::shared_ptr<const Tree> tree, RootKind root_kind,
                 const Strings& libs);

/// Whether the tree has an os-release and a dynamic loader.
bool looks_like_root(const Tree& tree);

}  // namespace imgcheck
