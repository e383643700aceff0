#include "loader/installs.hpp"

#include "loader/python/environments.hpp"
#include "scan/package_records.hpp"
#include "util/path.hpp"

namespace imgcheck {
namespace {

/// conda keeps the RECORD of the wheel that it built, and may have moved those files to other
/// packages.
bool has_true_record(const Tree& tree, const Package& package) {
  if (package.kind != PackageKind::python) return package.kind == PackageKind::conda;
  const std::string installer = join_path(package.record, "INSTALLER");
  return !tree.read(installer, 64).value_or("").starts_with("conda");
}

Strings find_missing_libraries(const Tree& tree, const Package& package) {
  Strings missing;
  if (!has_true_record(tree, package)) return missing;
  for_each_installed_file(tree, package, [&](std::string_view path, std::optional<std::uint64_t>) {
    if (is_shared_library_name(base_name(path)) && !tree.resolve(join_path(package.home, path)))
      missing.emplace_back(path);
  });
  return missing;
}

/// A site on PYTHONPATH is meant for whichever Python runs, as in an image that copies only the
/// site.
bool is_on_python_path(const Source& source, const std::string& site) {
  const std::string directories = source.environment.get("PYTHONPATH");
  return std::ranges::any_of(words(directories, ":"), [&](std::string_view directory) {
    return source.tree->resolve(directory) == source.tree->resolve(site);
  });
}

/// A virtual environment that is copied to another image keeps its link to the first one's Python.
std::optional<BrokenInterpreter> find_broken_interpreter(const Source& source,
                                                         const std::string& site) {
  const Tree& tree = *source.tree;
  const std::string prefix = prefix_of_site(site);
  if (source.root_kind == RootKind::loose_files || prefix.empty() ||
      !tree.resolve(join_path(prefix, "pyvenv.cfg")) || is_on_python_path(source, site))
    return std::nullopt;
  const std::string programs = join_path(prefix, "bin");
  if (!has(tree.list(programs), "python")) return std::nullopt;
  const std::string python = join_path(programs, "python");
  const auto real = tree.resolve(python);
  if (!real) return BrokenInterpreter{python, ""};
  // Only a name with the minor version in it, such as python3.12, shows which Python it is.
  const auto found = python_version_in(base_name(*real));
  const auto wanted = python_of_site(site);
  if (found && wanted && found != wanted) return BrokenInterpreter{python, *real};
  return std::nullopt;
}

}  // namespace

void examine_installs(const Source& source, const Catalog& catalog, Inventory& inventory) {
  for (const Component& component : catalog.components) {
    if (component.package == nullptr) continue;
    Package& package = inventory.packages[component.package - inventory.packages.data()];
    package.missing_files = find_missing_libraries(*source.tree, package);
    package.broken_interpreter = find_broken_interpreter(source, package.home);
  }
}

}  // namespace imgcheck
