#include "loader/jobs/module_owners.hpp"

#include "scan/package_records.hpp"
#include "util/parallel.hpp"

namespace imgcheck {

namespace {

const std::vector<const Package*>& owners_in(
    const std::map<std::string, std::vector<const Package*>>& owners, const std::string& name) {
  static const std::vector<const Package*> none;
  const auto found = owners.find(name);
  return found != owners.end() ? found->second : none;
}

}  // namespace

ModuleOwners::ModuleOwners(const Tree& tree, const Strings& sites, unsigned threads)
    : installed_(tree, threads) {
  std::vector<const Package*> packages;
  for (const std::string& site : sites) {
    for (const auto& [name, wheel] : installed_.in(site)) {
      by_name_.emplace(name, &wheel);
      packages.push_back(&wheel);
    }
  }
  std::vector<Strings> modules(packages.size());
  std::vector<Strings> top_modules(packages.size());
  std::vector<Strings> entries(packages.size());
  parallel_for(packages.size(), threads, [&](std::size_t index) {
    const Package& package = *packages[index];
    for_each_installed_file(tree, package, [&](std::string_view path, auto /*size*/) {
      const std::string entry(path.substr(0, path.find('/')));
      add_once(entries[index], entry);
      if (!path.ends_with(".py") && !path.ends_with(".so")) return;
      modules[index].push_back(join_path(package.home, path));
      // A directory such as pillow.libs cannot be imported.
      if (!contains(path, "/") || !contains(entry, "."))
        add_once(top_modules[index], entry.substr(0, entry.find('.')));
    });
  });
  for (std::size_t index = 0; index < packages.size(); ++index) {
    for (std::string& path : modules[index]) files_.emplace_back(std::move(path), packages[index]);
    for (const std::string& entry : entries[index]) by_entry_[entry].push_back(packages[index]);
    for (const std::string& top : top_modules[index])
      by_top_module_[top].push_back(packages[index]);
  }
  std::ranges::stable_sort(files_, {}, &OwnedFile::first);
}

std::vector<ModuleOwners::OwnedFile>::const_iterator ModuleOwners::file_from(
    const std::string& path) const {
  return std::ranges::lower_bound(files_, path, {}, &OwnedFile::first);
}

const Package* ModuleOwners::named(const std::string& name) const {
  const auto found = by_name_.find(normal_package_name(name));
  return found != by_name_.end() ? found->second : nullptr;
}

const Package* ModuleOwners::of_file(const std::string& path) const {
  const auto found = file_from(path);
  return found != files_.end() && found->first == path ? found->second : nullptr;
}

const Package* ModuleOwners::of_place(const std::string& place) const {
  for (const std::string& start : {place + ".", place + "/__init__."}) {
    const auto found = file_from(start);
    if (found != files_.end() && found->first.starts_with(start)) return found->second;
  }
  return nullptr;
}

const std::vector<const Package*>& ModuleOwners::of_top_module(const std::string& name) const {
  return owners_in(by_top_module_, name);
}

const std::vector<const Package*>& ModuleOwners::of_entry(const std::string& name) const {
  return owners_in(by_entry_, name);
}

Strings ModuleOwners::top_modules_of(const Package& package) const {
  Strings names;
  for (const auto& [name, owners] : by_top_module_) {
    if (!name.empty() && has(owners, &package)) names.push_back(name);
  }
  return names;
}

Strings ModuleOwners::sources_of(const Package& package) const {
  Strings paths;
  for (const auto& [path, owner] : files_) {
    if (owner == &package && path.ends_with(".py") && !is_test_file(path)) paths.push_back(path);
  }
  return paths;
}

}  // namespace imgcheck
