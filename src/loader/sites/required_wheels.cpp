#include "loader/sites/required_wheels.hpp"

#include <set>

#include "util/path.hpp"

namespace imgcheck {
namespace {

/// Whether installing a package on Linux with that extra ("" for none) may bring the requirement
/// in.
bool may_apply(const PackageRequirement& requirement, const std::string& extra) {
  return requirement.applies(linux_markers(extra)) != false;
}

}  // namespace

/// Lists the wheels that `package` requires, the most direct first. Which extras of `package`
/// itself were installed is not recorded, so all count.
std::vector<const Package*> RequiredWheels::required_by(const Package& package) {
  const InstalledWheels::Wheels& installed = installed_.in(package.home);
  std::vector<const Package*> required;
  std::set<std::pair<const Package*, std::string>> seen;
  std::vector<PackageRequirement> pending = package.parsed_requirements();
  for (std::size_t next = 0; next < pending.size(); ++next) {
    const auto found = installed.find(pending[next].name);
    if (found == installed.end()) continue;
    const Package& wheel = found->second;
    add_once(required, &wheel);
    Strings extras = pending[next].extras;
    extras.insert(extras.begin(), "");
    for (const std::string& extra : extras) {
      if (!seen.emplace(&wheel, extra).second) continue;
      for (PackageRequirement& requirement : wheel.parsed_requirements()) {
        if (may_apply(requirement, extra)) pending.push_back(std::move(requirement));
      }
    }
  }
  return required;
}

const RequiredWheels::Libraries& RequiredWheels::libraries_of(const Package& wheel) {
  const auto [place, is_new] = libraries_.try_emplace(wheel.record);
  Libraries& libraries = place->second;
  if (!is_new) return libraries;
  for_each_installed_file(
      tree_, wheel, [&](std::string_view path, std::optional<std::uint64_t> /*size*/) {
        if (is_shared_library_name(base_name(path)) && !contains(path, "/stubs/"))
          libraries.emplace(base_name(path), join_path(wheel.home, path));
      });
  return libraries;
}

std::string RequiredWheels::find(const Package& package, const std::string& name) {
  const auto [place, is_new] = required_.try_emplace(package.record);
  if (is_new) place->second = required_by(package);
  for (const Package* wheel : place->second) {
    const Libraries& libraries = libraries_of(*wheel);
    const auto found = libraries.lower_bound(name);
    // A wheel holds no links, so the file may have its full version for a name.
    if (found != libraries.end() && (found->first == name || found->first.starts_with(name + ".")))
      return found->second;
  }
  return "";
}

const Strings& RequiredWheels::required_beside(const Package& package) {
  const auto [place, is_new] = beside_.try_emplace(package.record);
  Strings& all = place->second;
  if (!is_new) return all;
  const InstalledWheels::Wheels& installed = installed_.in(package.home);
  Strings near = installed_.requirers_of(package);
  near.push_back(normal_package_name(package.name));
  for (const std::string& name : near) {
    const auto wheel = installed.find(name);
    if (wheel == installed.end()) continue;
    for (const PackageRequirement& requirement : wheel->second.parsed_requirements()) {
      if (may_apply(requirement, "")) all.push_back(requirement.name);
    }
  }
  return all;
}

}  // namespace imgcheck
