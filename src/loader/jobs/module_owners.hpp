// Which installed package a module belongs to.
#pragma once

#include "loader/sites/installed_wheels.hpp"

namespace imgcheck {

class ModuleOwners {
 public:
  /// Reads the records of every package in the sites.
  ModuleOwners(const Tree& tree, const Strings& sites, unsigned threads);

  /// Whether installing some other package brings this one in.
  bool is_required(const Package& package) const {
    return !installed_.requirers_of(package).empty();
  }

  /// The packages by their normalised names. The first site wins.
  const std::map<std::string, const Package*>& all() const { return by_name_; }
  const Package* named(const std::string& name) const;
  /// Gives null for a file that no record lists.
  const Package* of_file(const std::string& path) const;
  /// The package that lists the module at `place`, which has no suffix.
  const Package* of_place(const std::string& place) const;
  const std::vector<const Package*>& of_top_module(const std::string& name) const;
  /// The packages that have any file in an entry of their site, such as "nvidia" or "numpy.libs".
  const std::vector<const Package*>& of_entry(const std::string& name) const;
  Strings top_modules_of(const Package& package) const;
  Strings sources_of(const Package& package) const;

 private:
  using OwnedFile = std::pair<std::string, const Package*>;
  /// The first file whose path is not before `path`.
  std::vector<OwnedFile>::const_iterator file_from(const std::string& path) const;

  mutable InstalledWheels installed_;
  std::map<std::string, const Package*> by_name_;
  /// Sorted by path.
  std::vector<OwnedFile> files_;
  std::map<std::string, std::vector<const Package*>> by_top_module_;
  std::map<std::string, std::vector<const Package*>> by_entry_;
};

}  // namespace imgcheck
