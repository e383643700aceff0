#include "loader/sites/installed_wheels.hpp"
#include "util/parallel.hpp"

namespace imgcheck {

const InstalledWheels::Wheels& InstalledWheels::in(const std::string& site) {
  const auto [place, is_new] = sites_.try_emplace(site);
  Wheels& wheels = place->second.wheels;
  if (!is_new) return wheels;
  std::vector<Package*> packages;
  for (const PackageRecord& record : package_records_in(tree_, site)) {
    if (record.kind != PackageKind::python) continue;
    const auto [wheel, is_first] = wheels.emplace(normal_package_name(record.name), record);
    if (is_first) packages.push_back(&wheel->second);
  }
  parallel_for(packages.size(), threads_,
               [&](std::size_t index) { *packages[index] = describe(tree_, *packages[index]); });
  return wheels;
}

const InstalledWheels::Requirers& InstalledWheels::requirements_on(const Package& package) {
  const Wheels& wheels = in(package.home);
  auto& requirers = sites_[package.home].requirers;
  if (!requirers) {
    requirers.emplace();
    for (const auto& [name, wheel] : wheels) {
      for (const std::string& line : wheel.requirements) {
        // Most lines are for extras, and those need not be parsed.
        const auto requirement =
            contains(line, "extra ==") ? std::nullopt : PackageRequirement::parse(line);
        if (requirement && requirement->applies(linux_markers()) != false)
          (*requirers)[requirement->name].emplace(name, *requirement);
      }
    }
  }
  return (*requirers)[normal_package_name(package.name)];
}

Strings InstalledWheels::requirers_of(const Package& package) {
  Strings names;
  for (const auto& [name, requirement] : requirements_on(package)) names.push_back(name);
  return names;
}

std::map<std::string, std::string> InstalledWheels::pins_on(const Package& package) {
  std::map<std::string, std::string> pins;
  for (const auto& [name, requirement] : requirements_on(package)) {
    if (!requirement.specifiers.empty()) pins.emplace(name, requirement.text);
  }
  if (!requirements_on(package).empty()) return pins;
  // Nothing requires it outright, so an extra that allows this version may have brought it.
  const std::string own_name = normal_package_name(package.name);
  for (const auto& [name, wheel] : in(package.home)) {
    for (const std::string& line : wheel.requirements) {
      const auto pin = line.starts_with(own_name) ? PackageRequirement::parse(line) : std::nullopt;
      if (pin && pin->name == own_name && !pin->specifiers.empty() &&
          pin->allows(package.version) && !matches_any({"*dev*", "*test*", "*doc*"}, pin->marker))
        pins.emplace(name, pin->text);
    }
  }
  return pins;
}

}  // namespace imgcheck
