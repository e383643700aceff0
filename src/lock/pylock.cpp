#include <set>

#include "lock/lock.hpp"
#include "util/error.hpp"
#include "util/format.hpp"
#include "util/phrases.hpp"

namespace imgcheck {

Selection select_from_pylock(const Json& lock, const std::string& directory,
                             const WheelPlatform& platform) {
  const std::string format = string_at(lock, "lock-version");
  if (format.empty()) throw Error("it has no lock-version, so it is no pylock.toml");
  if (!format.starts_with("1."))
    throw Error(text("its lock-version is {}, and imgcheck reads 1.x", format));

  MarkerValues markers = platform.markers();
  markers["extras"] = "";
  markers["dependency_groups"] = dump(member(lock, "default-groups"), -1);
  Selection selection;
  std::set<std::string> names;
  for (const Json& package : items_at(lock, "packages")) {
    if (PackageRequirement{.marker = string_at(package, "marker")}.applies(markers) == false)
      continue;
    const std::string name = normal_package_name(string_at(package, "name"));
    if (name.empty()) throw Error("one of its packages has no name");
    if (!names.insert(name).second)
      throw Error(text("it selects more than one version of {}", name));
    std::vector<LockedWheel> offered;
    for (const Json& wheel : items_at(package, "wheels"))
      offered.push_back(locked_wheel(wheel, directory));
    if (LockedWheel archive = locked_wheel(member(package, "archive"), directory);
        archive.file_name.ends_with(".whl"))
      offered.push_back(std::move(archive));
    selection.add(package_title(name, string_at(package, "version")), offered, platform);
  }
  return selection;
}

}  // namespace imgcheck
