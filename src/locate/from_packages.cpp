// A directory of wheels or other packages, such as `pip download` leaves. They are judged together,
// since most of them hold no GPU code.

#include "image/layered_tree.hpp"
#include "locate/locators.hpp"
#include "source/directory_tree.hpp"
#include "source/mounted_tree.hpp"
#include "util/format.hpp"
#include "util/parallel.hpp"
#include "util/path.hpp"

namespace imgcheck {

bool is_package_name(const std::string& name) {
  return matches_any({"*.whl", "*.conda", "*-*-*.tar.bz2", "*.deb", "*.rpm"}, name);
}

void mount_packages(Source& directory, const ReadSettings& settings) {
  Strings paths;
  for (const std::string& name : directory.tree->list(directory.base)) {
    std::string path = join_path(directory.base, name);
    if (is_package_name(name) && !name.starts_with('.') &&
        directory.tree->kind_of(path) == NodeKind::file)
      paths.push_back(std::move(path));
  }
  std::vector<std::shared_ptr<const Tree>> trees(paths.size());
  const DirectoryTree system("/");
  parallel_for(paths.size(), settings.layers_at_once(), [&](std::size_t index) {
    try {
      const OpenFile file = system.open_file(system.resolve(paths[index]).value_or(paths[index]));
      trees[index] = std::make_shared<LayeredTree>(std::vector{read_package(file, settings)});
    } catch (const Error& error) {
      throw Error(text("{}: {}", base_name(paths[index]), error.what()));
    }
  });
  Mounts mounts;
  for (std::size_t index = 0; index < paths.size(); ++index)
    mounts[mount_point_of(paths[index])] = trees[index];
  mount(directory, mounts);
}

}  // namespace imgcheck
