// Python code often loads a library by its path before the module that needs it: RAPIDS does so
// through three levels of packages. That cannot be seen from here, so it is taken on trust for the
// wheels that a package requires, directly or not.
#pragma once

#include <map>

#include "scan/package_records.hpp"

namespace imgcheck {

class RequiredWheels {
 public:
  explicit RequiredWheels(const Tree& tree) : tree_(tree) {}

  /// The path of the library of that name in a wheel that `package` requires. Empty when there is
  /// none.
  std::string find(const Package& package, const std::string& name);
  /// The names of the package's own requirements, and of the requirements of the wheels that
  /// require it.
  const Strings& required_beside(const Package& package);

 private:
  /// The installed wheels, by their normalised names.
  using Wheels = std::map<std::string, Package>;
  /// Paths by file name.
  using Libraries = std::map<std::string, std::string>;

  const Wheels& installed_in(const std::string& site);
  std::vector<const Package*> required_by(const Package& package);
  const Libraries& libraries_of(const Package& wheel);

  const Tree& tree_;
  std::map<std::string, Wheels> by_site_;
  // By a package's record.
  std::map<std::string, std::vector<const Package*>> required_;
  std::map<std::string, Libraries> libraries_;
  std::map<std::string, Strings> beside_;
};

}  // namespace imgcheck
