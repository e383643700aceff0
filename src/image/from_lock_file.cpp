// Lock files, requirements and pypi:NAME as sources. Their wheels are judged as one site-packages.
#include <algorithm>
#include <ctime>

#include "image/layered_tree.hpp"
#include "image/locators.hpp"
#include "image/wheel_layer.hpp"
#include "lock/requirements.hpp"
#include "toml/as_json.hpp"
#include "util/files.hpp"
#include "util/format.hpp"
#include "util/path.hpp"

namespace imgcheck {
namespace {

bool is_pylock_name(const std::string& name) { return matches("pylock*.toml", name); }
bool is_uv_lock_name(const std::string& name) {
  return matches_any({"uv.lock", "*.py.lock"}, name);
}

/// The variables that say where uv and pip find packages.
Strings index_variables(const Environment& environment) {
  Strings assignments;
  for (const auto& [name, value] : environment) {
    if (name.starts_with("UV_") || name.starts_with("PIP_"))
      assignments.push_back(text("{}={}", name, value));
  }
  return assignments;
}

Strings addresses_in(const Strings& lines) {
  Strings addresses;
  for (const std::string& line : lines) {
    for (const std::string_view word : words(line)) {
      if (const std::size_t at = std::min(word.find("https://"), word.find("http://"));
          at != std::string_view::npos)
        addresses.emplace_back(word.substr(at));
    }
  }
  return addresses;
}

Source open_selection(Selection selection, WheelChoice choice, const Strings& option_lines,
                      const ReadSettings& settings) {
  if (selection.wheels.empty() && selection.unchecked.empty()) throw Error("it names no package");
  Strings lines = index_variables(settings.registry.environment);
  lines.insert(lines.end(), option_lines.begin(), option_lines.end());
  std::ranges::sort(selection.wheels, {}, &LockedWheel::file_name);
  const auto tree =
      std::make_shared<LayeredTree>(read_wheels(selection.wheels, addresses_in(lines), settings));
  Source source = open_tree("the wheels", tree, RootKind::loose_files, {});
  source.base = kSiteOfWheels;
  source.wheels = std::move(choice);
  source.unchecked = std::move(selection.unchecked);
  return source;
}

Located for_either_cpu(std::function<Source(Cpu)> open) {
  return {
      .platforms = {Cpu::x86_64, Cpu::aarch64}, .open = std::move(open), .is_made_on_demand = true};
}

/// The version in the .python-version file that uv and pyenv keep beside a project's lock file.
std::optional<Version> pinned_python(const std::string& directory) {
  const std::string contents = read_if_there(join_path(directory, ".python-version")).value_or("");
  const std::size_t at = contents.find("3.");
  const auto version =
      at != std::string::npos ? Version::parse_prefix(contents.substr(at)) : std::nullopt;
  return version && version->size() > 1 ? std::optional(version->first(2)) : std::nullopt;
}

/// The Pythons to consider, the likeliest first.
std::vector<Version> likely_pythons(const std::string& directory, const ReadSettings& settings) {
  constexpr int kNewestMinor = 16;
  constexpr int kOldestMinor = 8;
  if (settings.wheels.python) return {*settings.wheels.python};
  if (const auto pinned = pinned_python(directory)) return {*pinned};
  std::vector<Version> pythons = {python_of_this_machine(settings.registry.environment)};
  for (int minor = kNewestMinor; minor >= kOldestMinor; --minor)
    add_once(pythons, Version(3, minor));
  return pythons;
}

/// Takes the first Python that the lock allows and has the most wheels for.
Source open_lock(const Json& lock, const std::string& name, const std::string& directory, Cpu cpu,
                 const ReadSettings& settings) {
  const auto select = is_pylock_name(name) ? select_from_pylock : select_from_uv_lock;
  const std::string requires_python = string_at(lock, "requires-python");
  WheelChoice choice{.glibc = settings.wheels.glibc.value_or(recent_glibc()),
                     .uv_project = name == "uv.lock" ? directory : ""};
  std::optional<Selection> best;
  for (const Version& python : likely_pythons(directory, settings)) {
    const WheelPlatform platform{python, choice.glibc, cpu};
    if (!platform.meets(requires_python) || (best && best->misfits == 0)) continue;
    Selection selection = select(lock, directory, platform);
    if (best && selection.wheels.size() <= best->wheels.size()) continue;
    best = std::move(selection);
    choice.python = python;
  }
  if (!best)
    throw Error(text("it is for Python {}; choose such a version with --python", requires_python));
  return open_selection(std::move(*best), std::move(choice), {}, settings);
}

/// What uv says of pinned requirements is kept until the day ends, since their own dependencies
/// may still move.
std::string resolution_of(const RequirementsFile& requirements, const WheelPlatform& platform,
                          const ReadSettings& settings) {
  constexpr std::time_t kDay = 86'400;
  const Environment& environment = settings.registry.environment;
  const std::string key =
      text("resolution {} {} {} {}\n{}\n{}", std::time(nullptr) / kDay, platform.python.str(),
           platform.glibc.str(), name_of(platform.cpu), join(index_variables(environment), "\n"),
           join(requirements.lines, "\n"));
  if (auto known = requirements.is_pinned ? settings.cache.find(key) : std::nullopt) return *known;
  std::string lock = resolve_with_uv(requirements, platform, environment);
  if (requirements.is_pinned) settings.cache.store(key, lock);
  return lock;
}

void require_listed_hashes(const RequirementsFile& requirements, const Selection& selection) {
  for (const LockedWheel& wheel : selection.wheels) {
    const auto allowed =
        requirements.digests.find(normal_package_name(split(wheel.file_name, "-").front()));
    if (allowed != requirements.digests.end() && !wheel.digest.empty() &&
        !has(allowed->second, wheel.digest))
      throw Error(text("the hash of {} is none of those that --hash allows", wheel.file_name));
  }
}

Located locate_requirements(RequirementsFile requirements, const ReadSettings& settings) {
  return for_either_cpu([requirements = std::move(requirements), &settings](Cpu cpu) {
    const WheelPlatform platform{settings.wheels.python.value_or(requirements.python.value_or(
                                     python_of_this_machine(settings.registry.environment))),
                                 settings.wheels.glibc.value_or(recent_glibc()), cpu};
    Selection selection;
    if (!requirements.lines.empty())
      selection = select_from_pylock(
          toml_as_json("uv's answer", resolution_of(requirements, platform, settings)), ".",
          platform);
    require_listed_hashes(requirements, selection);
    selection.unchecked.insert(selection.unchecked.end(), requirements.unbuilt.begin(),
                               requirements.unbuilt.end());
    return open_selection(std::move(selection), {platform.python, platform.glibc},
                          requirements.lines, settings);
  });
}

}  // namespace

bool is_lock_file_name(const std::string& path) {
  const std::string name(base_name(path));
  return is_pylock_name(name) || is_uv_lock_name(name) ||
         matches_any({"*requirements*.txt", "*requirements*.in", "*requirements*.lock"},
                     lower(name)) ||
         matches_any({"requirements/*.txt", "*/requirements/*.txt"}, path);
}

Located locate_in_lock_file(const std::string& path, const ReadSettings& settings) {
  const std::string name(base_name(path));
  const std::string directory = contains(path, "/") ? std::string(parent_path(path)) : ".";
  if (!is_pylock_name(name) && !is_uv_lock_name(name)) {
    RequirementsFile requirements = RequirementsFile::read(path);
    if (!requirements.python) requirements.python = pinned_python(directory);
    return locate_requirements(std::move(requirements), settings);
  }
  return for_either_cpu(
      [lock = toml_as_json(path, read_text_file(path, 64)), name, directory, &settings](Cpu cpu) {
        return open_lock(lock, name, directory, cpu, settings);
      });
}

Located locate_in_pypi(const std::string& rest, const ReadSettings& settings) {
  RequirementsFile requirements;
  for (const std::string_view wanted : words(rest)) {
    if (!PackageRequirement::parse(wanted) || contains(wanted, "/"))
      throw Error("it names no package; write it as in pypi:torch==2.8.0");
    requirements.add_line(wanted, ".");
  }
  return locate_requirements(std::move(requirements), settings);
}

}  // namespace imgcheck
