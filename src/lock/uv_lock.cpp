// uv.lock lists the packages of every platform. Those of one platform are the ones that the
// project's dependencies lead to, along the edges whose markers hold.
#include <map>
#include <set>

#include "lock/lock.hpp"
#include "util/error.hpp"
#include "util/format.hpp"
#include "util/path.hpp"
#include "util/phrases.hpp"

namespace imgcheck {
namespace {

class UvLockWalk {
 public:
  UvLockWalk(const Json& lock, std::string directory, const WheelPlatform& platform)
      : directory_(std::move(directory)), platform_(platform), markers_(platform.markers()) {
    for (const Json& package : items_at(lock, "package"))
      by_name_.emplace(string_at(package, "name"), &package);
  }

  /// The project's own code is no package to download, and its extras are not installed by default.
  void start_at_project(const Json& project) {
    reached_.emplace(&project, "");
    follow(project, "dependencies");
    follow(member(project, "dev-dependencies"), "dev");
    for (const auto& extra : member(project, "optional-dependencies").items()) {
      selection_.leave_out(
          text("{}[{}]", string_at(project, "name"), extra.key()),
          text("it is an extra; to check it, run uv export --extra {} -o pylock.toml",
               shell_word(extra.key())));
    }
  }

  void follow(const Json& table, std::string_view list) {
    for (const Json& edge : items_at(table, list)) {
      if (PackageRequirement{.marker = string_at(edge, "marker")}.applies(markers_) != false)
        edges_.push_back(&edge);
    }
  }

  Selection finish() {
    while (!edges_.empty()) {
      const Json& edge = *edges_.back();
      edges_.pop_back();
      const Json& package = package_of(edge);
      if (reached_.emplace(&package, "").second) take(package);
      for (const Json& extra : items_at(edge, "extra")) {
        if (reached_.emplace(&package, string_of(extra)).second)
          follow(member(package, "optional-dependencies"), string_of(extra));
      }
    }
    return std::move(selection_);
  }

 private:
  /// An edge names a version and a source only where the lock has several of that name.
  const Json& package_of(const Json& edge) const {
    const auto [first, last] = by_name_.equal_range(string_at(edge, "name"));
    for (auto candidate = first; candidate != last; ++candidate) {
      const auto agrees = [&](const char* key) {
        return !edge.contains(key) || edge[key] == member(*candidate->second, key);
      };
      if (agrees("version") && agrees("source")) return *candidate->second;
    }
    throw Error(
        text("it depends on {}, which it does not list; run uv lock", string_at(edge, "name")));
  }

  void take(const Json& package) {
    const Json& source = member(package, "source");
    // The wheels of an index that is a directory are named relative to it.
    const std::string index = string_at(source, "registry");
    const std::string start = index.starts_with('/') ? index : join_path(directory_, index);
    std::vector<LockedWheel> offered;
    for (Json wheel : items_at(package, "wheels")) {
      if (wheel.contains("filename")) wheel["path"] = string_at(source, "path");
      offered.push_back(locked_wheel(wheel, start));
    }
    selection_.add(package_title(string_at(package, "name"), string_at(package, "version")),
                   offered, platform_);
    follow(package, "dependencies");
  }

  std::string directory_;
  WheelPlatform platform_;
  MarkerValues markers_;
  std::multimap<std::string, const Json*> by_name_;
  std::vector<const Json*> edges_;
  /// Each package, with each extra of it that was asked for ("" for the package itself).
  std::set<std::pair<const Json*, std::string>> reached_;
  Selection selection_;
};

bool is_project(const Json& package, const Json& manifest) {
  const Json& source = member(package, "source");
  return string_at(source, "editable") == "." || string_at(source, "virtual") == "." ||
         has(items_at(manifest, "members"), member(package, "name"));
}

}  // namespace

Selection select_from_uv_lock(const Json& lock, const std::string& directory,
                              const WheelPlatform& platform) {
  const std::string format = string_at(lock, "version");
  if (format.empty()) throw Error("it has no version, so it is no uv.lock");
  if (format != "1") throw Error(text("its version is {}, and imgcheck reads 1", format));

  UvLockWalk walk(lock, directory, platform);
  const Json& manifest = member(lock, "manifest");
  bool has_project = false;
  for (const Json& package : items_at(lock, "package")) {
    if (!is_project(package, manifest)) continue;
    walk.start_at_project(package);
    has_project = true;
  }
  // The lock of a script has requirements in place of a project.
  if (!has_project) walk.follow(manifest, "requirements");
  return walk.finish();
}

}  // namespace imgcheck
