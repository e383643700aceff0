#include "loader/discovery.hpp"

#include "loader/sites/environments.hpp"
#include "util/path.hpp"

namespace imgcheck {

Strings find_toolkits(const Tree& tree, const Environment& environment) {
  Strings directories;
  for (const std::string& home : {environment.get("CUDA_HOME"), std::string("/usr/local/cuda")}) {
    if (const auto real =
            home.starts_with('/') ? tree.resolve(join_path(home, "lib64")) : std::nullopt)
      add_once(directories, *real);
  }
  return directories;
}

Strings find_installations(const Tree& tree, Environment environment, const std::string& program) {
  Strings places;
  const auto add = [&](const std::string& path, NodeKind kind) {
    const auto real = path.starts_with('/') ? tree.resolve(path) : std::nullopt;
    if (real && tree.node(*real).kind == kind) add_once(places, *real);
  };
  if (program.starts_with('/'))
    environment.set("PATH", std::string(parent_path(program)) + ":" + environment.get("PATH"));
  for (const std::string& site : find_python_sites(tree, environment)) {
    const std::string prefix = prefix_of_site(site);
    const bool is_conda = !prefix.empty() && tree.resolve(join_path(prefix, "conda-meta"));
    add(is_conda ? join_path(prefix, "lib") : site, NodeKind::directory);
  }
  if (const std::string prefix = environment.get("CONDA_PREFIX"); !prefix.empty())
    add(join_path(prefix, "lib"), NodeKind::directory);
  for (const std::string& toolkit : find_toolkits(tree, environment))
    add(toolkit, NodeKind::directory);
  add(program, NodeKind::file);
  const Strings all = places;
  std::erase_if(places, [&](const std::string& place) {
    return std::any_of(all.begin(), all.end(), [&](const std::string& other) {
      return other != place && is_within(place, other);
    });
  });
  return places;
}

}  // namespace imgcheck
