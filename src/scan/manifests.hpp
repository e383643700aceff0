// The records that pip, conda and dpkg keep of what they installed.
#pragma once

#include <functional>

#include "scan/inventory.hpp"
#include "source/tree.hpp"

namespace imgcheck {

struct Manifest {
  /// With the name and version that the record's own file name gives.
  Package package;
  /// The dist-info directory, the conda-meta JSON file or dpkg's list.
  std::string path;
};

/// The records of packages that are installed in `directory`, if it is a site-packages directory
/// or a conda prefix.
std::vector<Manifest> manifests_in(const Tree& tree, const std::string& directory);
std::vector<Manifest> dpkg_manifests(const Tree& tree);

/// Calls `sink` with each file that the package installed, relative to its home or absolute.
/// A record that is missing or damaged lists nothing: it can cost a name, never a verdict.
void for_each_installed_file(const Tree& tree, const Manifest& manifest,
                             const std::function<void(std::string_view)>& sink);

/// The package with what its metadata adds: its name as spelled, its version, its requirements.
Package describe(const Tree& tree, const Manifest& manifest);

/// The `name = 'value'` and `'name': 'value'` pairs in a generated Python file.
std::map<std::string, std::string> parse_build_info(std::string_view python);

}  // namespace imgcheck
