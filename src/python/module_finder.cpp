#include "python/module_finder.hpp"

#include "python/package_requirement.hpp"
#include "util/parallel.hpp"
#include "util/path.hpp"

namespace imgcheck {

const Strings& ModuleFinder::names_in(const std::string& directory) const {
  static const Strings none;
  return directory == path_.closed_directory ? none : tree_.list(directory);
}

FoundModule ModuleFinder::find_file(const std::string& directory, const std::string& stem) {
  using Kind = FoundModule::Kind;
  const Strings& names = names_in(directory);
  const auto first = std::ranges::lower_bound(names, stem + ".");
  const auto last = std::ranges::lower_bound(names, stem + "/");
  if (first == last) return {};
  const std::string tagged = ".cpython-" + (path_.tag.empty() ? "*" : path_.tag) + "[-m]*.so";
  for (const auto& [ending, kind] : {std::pair(tagged, Kind::native),
                                     {".abi3.so", Kind::native},
                                     {".so", Kind::native},
                                     {".py", Kind::source},
                                     {".pyc", Kind::bytecode}}) {
    for (auto name = first; name != last; ++name) {
      const std::string own = name->substr(stem.size());
      if ((own == ending || (own.starts_with(".cpython-") && matches(ending, own))) &&
          tree_.kind_of(join_path(directory, *name)) == NodeKind::file)
        return {kind, join_path(directory, *name)};
    }
  }
  return {};
}

FoundModule ModuleFinder::find_in(const Strings& directories, const std::string& stem) {
  FoundModule name_space;
  for (const std::string& directory : directories) {
    const std::string inner = join_path(directory, stem);
    const bool is_directory = std::ranges::binary_search(names_in(directory), stem) &&
                              tree_.kind_of(inner) == NodeKind::directory;
    if (FoundModule package = is_directory ? find_file(inner, "__init__") : FoundModule();
        !package.path.empty()) {
      package.directories = {inner};
      return package;
    }
    if (FoundModule module = find_file(directory, stem); !module.path.empty()) return module;
    if (!is_directory) continue;
    name_space.kind = FoundModule::Kind::name_space;
    name_space.directories.push_back(inner);
  }
  return name_space;
}

const FoundModule& ModuleFinder::find(const std::string& name) {
  return remembered(found_, *mutex_, name, [&] { return search(name); });
}

FoundModule ModuleFinder::search(const std::string& name) {
  constexpr std::size_t kLongestName = 400;
  const std::size_t dot = name.rfind('.');
  const std::string stem = name.substr(dot + 1);
  FoundModule module;
  if (!stem.empty() && name.size() < kLongestName)
    module = find_in(
        dot == std::string::npos ? path_.directories : find(name.substr(0, dot)).directories, stem);
  if (const auto redirect = path_.redirects.find(name);
      redirect != path_.redirects.end() && module.path.empty())
    module = find_in({std::string(parent_path(redirect->second))},
                     std::string(base_name(redirect->second)));
  return module;
}

std::optional<std::string> ModuleFinder::version_of(std::string_view distribution) {
  const std::string wanted = normal_package_name(distribution);
  for (const std::string& directory : path_.directories) {
    for (const std::string& name : names_in(directory)) {
      if (!name.ends_with(".dist-info") && !name.ends_with(".egg-info")) continue;
      const auto parts = split(std::string_view(name).substr(0, name.rfind('.')), "-");
      if (normal_package_name(parts.front()) == wanted)
        return std::string(parts.size() > 1 ? parts[1] : "");
    }
  }
  return std::nullopt;
}

bool ModuleFinder::has_stub(const std::string& path) {
  return std::ranges::binary_search(names_in(std::string(parent_path(path))),
                                    std::string(base_name(path)) + "i");
}

std::string ModuleFinder::shown_path(const std::string& path) const {
  std::string_view shortest = path;
  for (const std::string& directory : path_.directories) {
    if (is_within(path, directory) && path != directory)
      shortest = std::min(shortest, relative_to(path, directory),
                          [](auto a, auto b) { return a.size() < b.size(); });
  }
  return std::string(shortest);
}

}  // namespace imgcheck
