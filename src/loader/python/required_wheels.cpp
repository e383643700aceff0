#include "loader/python/required_wheels.hpp"

#include <set>

#include "catalog/version_evidence.hpp"
#include "util/path.hpp"

namespace imgcheck {
namespace {

/// "cublas" and "nvrtc" for "cuda-toolkit[cublas,nvrtc]==12.*", and "" for the package itself.
Strings extras_asked_by(std::string_view requirement) {
  Strings extras = {""};
  const auto parts = split(without_marker(requirement), "[]");
  if (parts.size() < 3) return extras;
  for (const std::string_view extra : words(parts[1], ", ")) extras.push_back(fold_name(extra));
  return extras;
}

/// "gpu" for "cupy; extra == 'gpu'". Empty for a requirement that holds for no one extra.
Strings extras_named_in_marker(std::string_view requirement) {
  const auto parts =
      words(requirement.substr(std::min(requirement.find(';'), requirement.size())), "; ()='\"");
  Strings extras;
  for (std::size_t index = 1; index < parts.size(); ++index) {
    if (parts[index - 1] == "extra") extras.push_back(fold_name(parts[index]));
  }
  return extras;
}

}  // namespace

const RequiredWheels::Wheels& RequiredWheels::installed_in(const std::string& site) {
  const auto [place, is_new] = by_site_.try_emplace(site);
  for (const PackageRecord& package_record :
       is_new ? package_records_in(tree_, site) : std::vector<PackageRecord>()) {
    if (package_record.kind == PackageKind::python)
      place->second.emplace(fold_name(package_record.name), describe(tree_, package_record));
  }
  return place->second;
}

/// The nearest first. Which extras of `package` itself were installed is not recorded, so all
/// count.
std::vector<const Package*> RequiredWheels::required_by(const Package& package) {
  const Wheels& installed = installed_in(package.home);
  std::vector<const Package*> required;
  std::set<std::pair<const Package*, std::string>> seen;
  Strings pending = package.requirements;
  for (std::size_t next = 0; next < pending.size(); ++next) {
    const auto found = installed.find(fold_name(requirement_name(pending[next])));
    if (found == installed.end()) continue;
    const Package& wheel = found->second;
    add_once(required, &wheel);
    for (const std::string& extra : extras_asked_by(pending[next])) {
      if (!seen.emplace(&wheel, extra).second) continue;
      for (const std::string& requirement : wheel.requirements) {
        const Strings wanted_by = extras_named_in_marker(requirement);
        if (extra.empty() ? wanted_by.empty() : has(wanted_by, extra))
          pending.push_back(requirement);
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
  for (const auto& [key, wheel] : installed_in(package.home)) {
    Strings names;
    bool is_near = key == fold_name(package.name);
    for (const std::string& requirement : wheel.requirements) {
      if (!extras_named_in_marker(requirement).empty()) continue;
      names.push_back(requirement_name(requirement));
      is_near = is_near || fold_name(names.back()) == fold_name(package.name);
    }
    if (is_near) all.insert(all.end(), names.begin(), names.end());
  }
  return all;
}

}  // namespace imgcheck
