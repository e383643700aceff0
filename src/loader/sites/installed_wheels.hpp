#pragma once

#include <map>

#include "scan/package_records.hpp"

namespace imgcheck {

/// All Python packages of a site, whether or not they hold a library. Each site is read once.
class InstalledWheels {
 public:
  /// The packages by their normalised names.
  using Wheels = std::map<std::string, Package>;

  InstalledWheels(const Tree& tree, unsigned threads) : tree_(tree), threads_(threads) {}

  const Wheels& in(const std::string& site);
  /// The names of the packages in its site whose installation brings `package` in.
  Strings requirers_of(const Package& package);
  /// Version limits that other installed packages put on this one, keyed by their names.
  std::map<std::string, std::string> pins_on(const Package& package);

 private:
  /// The requirements on one package, by the names of the packages that have them.
  using Requirers = std::map<std::string, PackageRequirement>;
  const Requirers& requirements_on(const Package& package);

  struct Site {
    Wheels wheels;
    /// By the name of what is required.
    std::optional<std::map<std::string, Requirers>> requirers;
  };

  const Tree& tree_;
  unsigned threads_;
  std::map<std::string, Site> sites_;
};

}  // namespace imgcheck
