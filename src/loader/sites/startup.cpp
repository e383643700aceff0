// A library seldom loads by itself. torchvision's _C.so has no search path for libtorch.so, and
// works only because `import torch` has opened that first; a private library relies on the RPATH of
// the module that links it. So a file is loaded here as it is in a job: by its outermost user, in a
// process in which the interpreter has started and the framework under it has been imported.

#include "loader/sites/startup.hpp"

#include "loader/sites/environments.hpp"
#include "util/format.hpp"
#include "util/path.hpp"

namespace imgcheck {
namespace {

bool answers_to(const File& file, const std::string& name) {
  return file.binary->dynamic.soname == name || base_name(file.path) == name;
}

/// A Java program unpacks the libraries of its jars, and loads them one by one.
const File* in_any_jar(const File& user, const std::string& name, const Inventory& inventory) {
  if (!is_in_jar(user)) return nullptr;
  const auto found = std::ranges::find_if(inventory.files, [&](const File& other) {
    return is_in_jar(other) && other.binary->cpu == user.binary->cpu && answers_to(other, name);
  });
  return found == inventory.files.end() ? nullptr : &*found;
}

}  // namespace

/// A private library has no search path of its own: it relies on that of the file that links it.
std::size_t Startup::outermost_user(std::size_t entry) const {
  const auto& files = inventory_.files;
  std::vector<std::size_t> chain = {entry};
  while (chain.size() < 8) {
    const File& inner = files[chain.back()];
    const auto user = std::find_if(files.begin(), files.end(), [&](const File& file) {
      const Strings& needed = file.binary->dynamic.needed;
      const bool is_in_same_package = file.package == inner.package &&
                                      (file.package || file.binary->kind == FileKind::executable ||
                                       parent_path(file.path) == parent_path(inner.path));
      // A Python package's own test programs say nothing of how Python loads it.
      const bool is_test = file.binary->kind == FileKind::executable && file.package &&
                           inventory_.packages[*file.package].kind == PackageKind::python;
      return is_in_same_package && !is_test && !has(chain, inventory_.index_of(file)) &&
             std::any_of(needed.begin(), needed.end(),
                         [&](const std::string& name) { return answers_to(inner, name); });
    });
    if (user == files.end()) break;
    chain.push_back(inventory_.index_of(*user));
  }
  return chain.back();
}

/// The framework that has been imported by the time that the file is loaded.
const Profile* Startup::framework_under(const File& file, const Component* component) const {
  if (component == nullptr || file.binary->kind == FileKind::executable) return nullptr;
  const Profile* own = component->profile;
  if (own != nullptr && own->imports.empty() && (!own->startup.empty() || !own->preloads.empty()))
    return own;
  const std::vector<PackageRequirement> requirements =
      component->package != nullptr ? component->package->parsed_requirements()
                                    : std::vector<PackageRequirement>();
  for (const Profile& profile : matrix_.profiles) {
    const auto links_it = [&](const File* one) {
      const Strings& needed = one->binary->dynamic.needed;
      return std::any_of(needed.begin(), needed.end(),
                         [&](const std::string& name) { return has(profile.linked_by, name); });
    };
    const auto is_required = [&](const std::string& name) {
      return std::ranges::count(requirements, name, &PackageRequirement::name) > 0;
    };
    if (profile.startup.empty() || !profile.imports.empty()) continue;
    if ((own != nullptr && own->imports == profile.key) ||
        std::any_of(component->all_files.begin(), component->all_files.end(), links_it) ||
        std::any_of(profile.packages.begin(), profile.packages.end(), is_required)) {
      return &profile;
    }
  }
  return nullptr;
}

bool Startup::mentions(const Strings& sites, const Profile& profile,
                       const std::string& words) const {
  const Strings found = profile.init_file.empty() || words.empty()
                            ? Strings()
                            : sites_.find(sites, profile.init_file);
  return !found.empty() &&
         contains(system_.tree().read(found.front(), 1 << 20).value_or(""), words);
}

std::string Startup::preload_call(const Component* component, const File& file) const {
  const Profile* profile = component != nullptr ? component->profile : nullptr;
  if (profile == nullptr) return "";
  const std::string& call = profile->preload_call;
  return mentions(sites_.of(file), *profile, call.substr(call.rfind('.') + 1)) ? call + "()" : "";
}

std::string Startup::preloading_import(const Strings& sites, const std::string& name) const {
  for (const Profile& profile : matrix_.profiles) {
    if (!profile.startup.empty() && matches_any(profile.preloads, library_stem(name)) &&
        !sites_.find(sites, profile.startup.back()).empty())
      return text("import {}", split(profile.startup.back(), "/").front());
  }
  return "";
}

std::function<std::string(const std::string&)> Startup::wheel_finder(const Strings& sites,
                                                                     const Profile& profile) const {
  return [this, sites, &profile](const std::string& name) -> std::string {
    return matches_any(profile.preloads, library_stem(name)) ? in_wheels(sites, name) : "";
  };
}

std::string Startup::in_wheels(const Strings& sites, const std::string& name) const {
  for (const std::string& directory : matrix_.wheel_directories) {
    const Strings found = sites_.find(sites, join_path(directory, name));
    if (!found.empty()) return found.front();
  }
  return "";
}

Process Startup::start_python(const Strings& sites, const Profile* profile) {
  if (const auto known = started_.find({sites, profile}); known != started_.end())
    return known->second;
  Process process(system_, {.is_supplied = [this](const std::string& name) {
                    return matrix_.is_driver_library(name);
                  }});
  if (inventory_.job && !sites.empty() && has(inventory_.job->sites, sites.front())) {
    process.start(inventory_.job->interpreter);
  } else {
    process.start(sites.empty() ? "" : interpreter_of(system_.tree(), sites.front()));
  }
  if (profile != nullptr) {
    const bool first =
        profile->preloads_first_if.empty() || mentions(sites, *profile, profile->preloads_first_if);
    if (profile->preloads_only_if.empty() || mentions(sites, *profile, profile->preloads_only_if))
      (first ? process.hooks().before : process.hooks().after) = wheel_finder(sites, *profile);
    for (const std::string& pattern : profile->startup) {
      for (const std::string& path : sites_.find(sites, pattern)) process.open_path(path);
    }
  }
  return started_.emplace(std::pair(sites, profile), std::move(process)).first->second;
}

/// Whether a framework that requires the package has loaded the library by the time that it is
/// needed.
bool Startup::is_preloaded_for(const Package& package, const std::string& name) {
  return std::ranges::any_of(installed_.requirers_of(package), [&](const std::string& requirer) {
    const Profile* profile = matrix_.profile_of(requirer);
    return profile != nullptr && profile->preloads_for_required &&
           matches_any(profile->preloads, library_stem(name));
  });
}

/// What a package's Python code is trusted to load by path: its own files, and those that it
/// requires.
std::string Startup::from_related_package(const File& file, const std::string& name) {
  for (const Profile& profile : matrix_.profiles) {
    if (!matches_any(profile.own_directories, file.path)) continue;
    for (const File& other : inventory_.files) {
      if (matches_any(profile.own_directories, other.path) &&
          is_within(file.path, parent_path(other.path)) && answers_to(other, name))
        return other.path;
    }
  }
  if (const File* other = in_any_jar(file, name, inventory_)) return other->path;
  const Package* package = inventory_.package_of(file);
  if (package == nullptr ||
      (package->kind != PackageKind::python && package->kind != PackageKind::directory))
    return "";
  const Profile* profile = matrix_.profile_of(package->name);
  for (const File& other : inventory_.files) {
    if (other.package == file.package && answers_to(other, name)) return other.path;
  }
  if (is_preloaded_for(*package, name)) return in_wheels(sites_.of(file), name);
  // A framework whose loading the matrix describes does that, and no more.
  if (profile != nullptr && profile->describes_loading()) return "";
  if (std::string path = required_.find(*package, name); !path.empty()) return path;
  const Strings& beside = required_.required_beside(*package);
  const bool has_finder = std::any_of(beside.begin(), beside.end(), [&](const std::string& other) {
    const Profile* finder = matrix_.profile_of(other);
    return finder != nullptr && finder->finds_for_others;
  });
  return has_finder ? in_wheels(sites_.of(file), name) : "";
}

namespace {

void use_importers_sites(const File& file, bool is_program, const Inventory& inventory,
                         Strings& sites) {
  // The job's Python also loads modules from its standard library and from the job's own code.
  const auto& job = inventory.job;
  if (job && !is_program && job->files.contains(file.real_path) &&
      (sites.empty() || !is_within(file.path, sites.front())))
    sites = job->sites;
  if (const auto imported = inventory.imported_files.find(file.real_path);
      imported != inventory.imported_files.end() &&
      (sites.empty() || !is_within(file.path, sites.front())))
    sites = {imported->second.site};
}

}  // namespace

Process Startup::load(std::size_t entry, const Component* component) {
  const File& file = inventory_.files[entry];
  const Profile* profile = framework_under(file, component);
  const auto attempt = [&](const File& outer) {
    const bool is_program = outer.binary->kind == FileKind::executable;
    // A library that is in no Python package, and extends no framework, has no known program.
    const bool in_python = !is_program && (profile != nullptr || file.package);
    Strings sites = in_python ? sites_.of(file) : Strings();
    use_importers_sites(file, is_program, inventory_, sites);
    if (profile != nullptr && !profile->startup.empty()) {
      std::stable_partition(sites.begin(), sites.end(), [&](const std::string& site) {
        return !sites_.find({site}, profile->startup.back()).empty();
      });
    }
    Process process = start_python(sites, in_python ? profile : nullptr);
    if (is_program) {
      process = Process(system_, process.hooks());
      process.start(outer.path);
      return process;
    }
    process.hooks().ahead_of_cache = [this, &file](const std::string& name) {
      return matrix_.library_of(name) != nullptr ? from_related_package(file, name) : "";
    };
    process.hooks().after = [this, &file,
                             earlier = process.hooks().after](const std::string& name) {
      const std::string path = earlier ? earlier(name) : "";
      return path.empty() ? from_related_package(file, name) : path;
    };
    if (!process.object_of(entry)) process.open_path(outer.path);
    return process;
  };
  Process process = attempt(inventory_.files[outermost_user(entry)]);
  return process.object_of(entry) ? process : attempt(file);
}

}  // namespace imgcheck
