// Where a Python looks for modules, worked out as its start-up and its `site` module do.
#pragma once

#include <map>

#include "source/tree.hpp"
#include "util/environment.hpp"
#include "util/version.hpp"

namespace imgcheck {

struct SearchPath {
  Version python;
  /// The "312" or "313t" in the names of its extension modules.
  std::string tag;
  /// sys.path, in order.
  Strings directories;
  /// The directories among them that packages are installed in.
  Strings sites;
  /// Empty for packages that have no Python around them.
  std::string standard_library;
  /// Where editable installs lead a module's name.
  std::map<std::string, std::string> redirects;
  /// Modules may also come from a place that cannot be read, such as a zip file.
  bool is_incomplete = false;
  /// A directory that the job's user may not enter, so that Python finds nothing in it.
  std::string closed_directory = {};

  /// Adds a site, with what its .pth files name.
  void add_site(const Tree& tree, const std::string& site);
};

struct PythonOptions {
  bool ignores_variables = false;  ///< -E
  bool ignores_user_site = false;  ///< -s
};

/// `interpreter` is the path that it is started by. Gives nothing when its standard library is not
/// found.
std::optional<SearchPath> search_path_of(const Tree& tree, const std::string& interpreter,
                                         const Environment& environment,
                                         const std::string& directory, PythonOptions options);

}  // namespace imgcheck
