#include "analysis/loaded_copies.hpp"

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
  const std::string& path = context.file(file).path;
  if (const VendorCopy* copy = context.copy_of(file); copy != nullptr && copy->version)
    return text("{} ({})", path, copy->title());
  const Package* package = context.inventory.package_of(context.file(file));
  return package != nullptr && !package->version.empty()
             ? text("{} ({} {})", path, package->name, package->version)
             : path;
}

Reason reason_for(std::size_t file, const Running& running) {
  for (const Link& link : running.program->links) {
    if (link.to == file) return link.reason;
  }
  return Reason::path;
}

std::string describe_loaded(std::size_t file, const Running& running, const Context& context) {
  const Reason reason = reason_for(file, running);
  const bool was_searched_for = reason != Reason::already_loaded && reason != Reason::framework;
  return text("{}, {}{}", describe_copy(file, context), was_searched_for ? "found by " : "",
              name_of(reason));
}

std::string help_to_avoid(const std::string& directory, Reason reason) {
  if (reason == Reason::library_path) return text("take {} off LD_LIBRARY_PATH", directory);
  if (reason == Reason::preload) return "take it off LD_PRELOAD and out of /etc/ld.so.preload";
  if ((reason == Reason::configuration || reason == Reason::cache) &&
      !is_system_directory(directory))
    return text("take {} out of /etc/ld.so.conf.d and run ldconfig", directory);
  return "";
}

std::string help_to_avoid(std::size_t file, const Running& running, const Context& context) {
  const Reason reason = reason_for(file, running);
  return reason > Reason::library_path
             ? ""
             : help_to_avoid(std::string(parent_path(context.file(file).location)), reason);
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
