// Python code often loads a library by its path before the module that needs it: RAPIDS does so
// through three levels of packages. That cannot be seen from here, so it is taken on trust for the
// wheels that a package requires, directly or not.
#pragma once

#include <map>

#include "loader/sites/installed_wheels.hpp"

namespace imgcheck {

class RequiredWheels {
 public:
  RequiredWheels(const Tree& tree, InstalledWheels& installed)
      : tree_(tree), installed_(installed) {}

  /// The path of the library of that name in a wheel that `package` requires. Empty when there is
  /// none.
  std::string find(const Package& package, const std::string& name);
  /// The names of the package's own requirements, and of the requirements of the wheels that
  /// require it.
  const Strings& required_beside(const Package& package);

 private:
  /// Paths by file name.
  using Libraries = std::map<std::string, std::string>;

  std::vector<const Package*> required_by(const Package& package);
  const Libraries& libraries_of(const Package& wheel);

  const Tree& tree_;
  InstalledWheels& installed_;
  // By a package's record.
  std::map<std::string, std::vector<const Package*>> required_;
  std::map<std::string, Libraries> libraries_;
  std::map<std::string, Strings> beside_;
};

}  // namespace imgcheck
