#include "loader/library_cache.hpp"
#include "loader/sites/environments.hpp"
#include "loader/sites/startup.hpp"
#include "util/path.hpp"

namespace imgcheck {
namespace {

std::string own_site(const File& file, const Package* package) {
  for (std::string_view directory = file.path; directory != "/";
       directory = parent_path(directory)) {
    if (is_site_directory(directory)) return std::string(directory);
  }
  const bool is_python = package != nullptr && (package->kind == PackageKind::python ||
                                                package->kind == PackageKind::directory);
  return is_python ? package->home : "";
}

}  // namespace

Sites::Sites(System& system, const Inventory& inventory) : system_(system), inventory_(inventory) {
  if (!system.is_loose_files()) shared_ = find_python_sites(system.tree(), system.environment());
  for (const File& file : inventory.files) {
    if (const std::string site = own_site(file, inventory.package_of(file)); !site.empty())
      add_once(shared_, site);
  }
}

Strings Sites::of(const File& file) const {
  const Package* package = inventory_.package_of(file);
  const std::string site = own_site(file, package);
  return site.empty() && package != nullptr ? of(*package) : seen_from(site);
}

Strings Sites::of(const Package& package) const {
  return seen_from(site_of(system_.tree(), package));
}

Strings Sites::seen_from(const std::string& site) const {
  const Tree& tree = system_.tree();
  if (site.empty()) return shared_;
  Strings sites = {site};
  if (!sees_system_sites(tree, site)) return sites;
  // A directory on PYTHONPATH could serve any Python. A site serves only those that also see the
  // system's sites.
  for (const std::string& other : shared_) {
    if (!is_site_directory(site) || sees_system_sites(tree, other)) add_once(sites, other);
  }
  return sites;
}

Strings Sites::find(const Strings& sites, const std::string& pattern) const {
  for (const std::string& site : sites) {
    Strings found = system_.expand(join_path(site, pattern));
    std::erase_if(found, [&](const std::string& path) {
      return !system_.is_visible(system_.tree().resolve(path).value_or(""));
    });
    if (!found.empty()) return found;
  }
  return {};
}

}  // namespace imgcheck
