#include "rules/support/loaded_copies.hpp"

#include "util/format.hpp"
#include "util/path.hpp"
#include "util/phrases.hpp"

namespace imgcheck {

bool is_system_directory(std::string_view directory) {
  if (directory.starts_with("/usr/")) directory.remove_prefix(4);
  return directory == "/lib" || directory == "/lib64" ||
         (parent_path(directory) == "/lib" && directory.ends_with("-linux-gnu"));
}

std::string describe_copy(std::size_t file, const Context& context) {
  const std::string& path = context.file(file).display_path;
  if (const VendorCopy* copy = context.copy_of(file); copy != nullptr && copy->version)
    return text("{} ({})", path, copy->title());
  const Package* package = context.inventory.package_of(context.file(file));
  return package != nullptr && !package->version.empty()
             ? text("{} ({} {})", path, package->name, package->version)
             : path;
}

SearchStep search_step_for(std::size_t file, const LoadedRoot& root) {
  for (const Dependency& dependency : root.load_root->dependencies) {
    if (dependency.to == file) return dependency.search_step;
  }
  return SearchStep::path;
}

std::string describe_loaded(std::size_t file, const LoadedRoot& root, const Context& context) {
  const SearchStep search_step = search_step_for(file, root);
  const bool was_searched_for =
      search_step != SearchStep::already_loaded && search_step != SearchStep::framework;
  return text("{}, {}{}", describe_copy(file, context), was_searched_for ? "found by " : "",
              name_of(search_step));
}

std::string help_to_avoid(const std::string& directory, SearchStep search_step) {
  if (search_step == SearchStep::library_path)
    return text("remove {} from LD_LIBRARY_PATH", shell_word(directory));
  if (search_step == SearchStep::preload) return "remove it from LD_PRELOAD and /etc/ld.so.preload";
  if ((search_step == SearchStep::configuration || search_step == SearchStep::cache) &&
      !is_system_directory(directory))
    return text("remove {} from /etc/ld.so.conf.d and run ldconfig", shell_word(directory));
  return "";
}

std::string help_to_avoid(std::size_t file, const LoadedRoot& root, const Context& context) {
  const SearchStep search_step = search_step_for(file, root);
  return search_step > SearchStep::library_path
             ? ""
             : help_to_avoid(std::string(parent_path(context.file(file).path)), search_step);
}

Remedies remedies_to_avoid(const std::string& directory, SearchStep search_step) {
  if (search_step != SearchStep::library_path) return {};
  return {Remedy::stop_searching_in(directory)};
}

Remedies remedies_to_avoid(std::size_t file, const LoadedRoot& root, const Context& context) {
  return remedies_to_avoid(std::string(parent_path(context.file(file).path)),
                           search_step_for(file, root));
}

Remedies keep_only(const Package& kept, const Package& rival) {
  if (kept.kind != PackageKind::python) return {};
  const Remedy overwrite{Remedy::Kind::reinstall, kept.name + "==" + kept.version, kept.home};
  // A rival that another package requires has to stay on record.
  if (!rival.required_by.empty()) return {overwrite};
  return {{Remedy::Kind::uninstall, rival.name, rival.home}, overwrite};
}

Remedies remedies_for_rivals(const File& file, const Unit& user, const Context& context) {
  const Package* owner = context.inventory.package_of(file);
  const Package* rival = &context.inventory.packages[file.rival_packages.front()];
  auto cuda = user.cuda;
  // Between two builds of one package, the framework beside them decides.
  for (const Component& other : context.catalog.components) {
    if (other.cuda && other.profile != nullptr && !other.profile->linked_by.empty() &&
        other.package->home == owner->home && context.inventory.package_of(*user.file) == owner)
      cuda = other.cuda;
  }
  if (!cuda) return {};
  const auto is_for_it = [major = cuda->version.major()](const Package* package) {
    return matches_any({text("*-cu{}", major), text("*-cuda{}x", major)},
                       normal_package_name(package->name));
  };
  if (is_for_it(rival)) std::swap(owner, rival);
  return is_for_it(owner) ? keep_only(*owner, *rival) : Remedies();
}

std::string describe_rivals(const File& file, const Inventory& inventory) {
  Strings names;
  const auto add = [&](const Package& package) {
    names.push_back(package_title(package.name, package.version));
  };
  if (file.package) add(inventory.packages[*file.package]);
  for (const std::size_t rival : file.rival_packages) add(inventory.packages[rival]);
  return listed(names);
}

}  // namespace imgcheck
