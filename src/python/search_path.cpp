#include "python/search_path.hpp"

#include "python/python_version.hpp"
#include "util/format.hpp"
#include "util/path.hpp"

namespace imgcheck {
namespace {

std::string absolute_from(const std::string& directory, std::string_view path) {
  return normal_path(path.starts_with('/') ? std::string(path) : join_path(directory, path));
}

std::string setting_in(std::string_view settings, std::string_view key) {
  for (const std::string_view line : lines_in(settings)) {
    if (const auto parts = split(line, "="); trim(parts.front()) == key)
      return std::string(trim(parts.back()));
  }
  return "";
}

/// `name` is "python3.12", or a name without the version.
std::string standard_library_in(const Tree& tree, const std::string& prefix,
                                std::string_view name) {
  Strings found;
  for (const char* libraries : {"lib", "lib64"}) {
    const std::string directory = join_path(prefix, libraries);
    for (const std::string& entry : tree.list(directory)) {
      if (!python_version_in(entry) || (python_version_in(name) && entry != name)) continue;
      const std::string library = join_path(directory, entry);
      if (tree.resolve(library + "/os.py") || tree.resolve(library + "/os.pyc"))
        add_once(found, tree.resolve(library).value_or(""));
    }
  }
  return found.size() == 1 ? found.front() : "";
}

/// setuptools writes a finder for each editable install, with a table of names and their paths.
void add_redirects(std::string_view finder, SearchPath& path) {
  for (const std::string_view line : lines_in(finder)) {
    const auto parts = split(line, "'\"");
    for (std::size_t at = 1; line.starts_with("MAPPING") && at + 2 < parts.size(); at += 4)
      path.redirects.emplace(parts[at], parts[at + 2]);
  }
}

void add_directory(const Tree& tree, const std::string& directory, SearchPath& path) {
  const auto real = tree.resolve(directory);
  if (real && tree.node(*real).kind == NodeKind::file) path.is_incomplete = true;
  add_once(path.directories, real.value_or(directory));
}

}  // namespace

void SearchPath::add_site(const Tree& tree, const std::string& site) {
  const auto real = tree.resolve(site);
  if (!real || has(sites, *real)) return;
  sites.push_back(*real);
  add_once(directories, *real);
  for (const std::string& name : tree.list(*real)) {
    if (matches("__editable__*_finder.py", name))
      add_redirects(tree.read(join_path(*real, name)).value_or(""), *this);
    const std::string contents =
        name.ends_with(".pth") ? tree.read(join_path(*real, name), 1 << 20).value_or("") : "";
    for (const std::string_view line : words(contents, "\r\n")) {
      if (line.starts_with("import ") || line.starts_with("import\t")) {
        const bool is_understood = contains(line, "__editable__") && contains(line, "_finder");
        if (contains(line, "addsitedir") || contains(line, "sys.path") ||
            (contains(lower(name), "editable") && !is_understood))
          is_incomplete = true;
      } else if (!line.starts_with('#')) {
        add_directory(tree, absolute_from(*real, trim(line)), *this);
      }
    }
  }
}

std::optional<SearchPath> search_path_of(const Tree& tree, const std::string& interpreter,
                                         const Environment& environment,
                                         const std::string& directory, PythonOptions options) {
  const auto variable = [&](const char* name) {
    return options.ignores_variables ? "" : environment.get(name);
  };
  const std::string real = tree.resolve(interpreter).value_or(interpreter);
  const std::string own_prefix(parent_path(parent_path(interpreter)));
  const auto settings = tree.read(join_path(own_prefix, "pyvenv.cfg"), 1 << 16);
  std::string prefix(parent_path(parent_path(real)));
  std::string name(base_name(real));
  // A virtual environment that was made with --copies names its base only in its settings.
  if (settings && prefix == tree.resolve(own_prefix)) {
    prefix = parent_path(absolute_from("/", setting_in(*settings, "home")));
    if (const auto version = Version::parse_prefix(setting_in(*settings, "version")))
      name = "python" + version->first(2).str();
  }
  if (!variable("PYTHONHOME").empty()) prefix = absolute_from(directory, variable("PYTHONHOME"));

  SearchPath path{.standard_library = standard_library_in(tree, prefix, name)};
  if (path.standard_library.empty()) return std::nullopt;
  name = base_name(path.standard_library);
  path.python = python_version_in(name).value_or(Version());
  path.tag = replace_all(name.substr(std::string_view("python").size()), ".", "");

  const std::string python_path = variable("PYTHONPATH");
  for (const std::string_view entry :
       python_path.empty() ? std::vector<std::string_view>() : split(python_path, ":"))
    add_directory(tree, absolute_from(directory, entry), path);
  path.directories.insert(path.directories.end(),
                          {path.standard_library, path.standard_library + "/lib-dynload"});
  const auto add_sites = [&](const std::string& home, const char* kind) {
    for (const char* libraries : {"lib64", "lib"})
      path.add_site(tree, text("{}/{}/{}/{}-packages", home, libraries, name, kind));
  };
  if (settings) add_sites(own_prefix, "site");
  if (settings && lower(setting_in(*settings, "include-system-site-packages")) != "true")
    return path;
  if (!options.ignores_user_site && variable("PYTHONNOUSERSITE").empty())
    add_sites(environment.find("PYTHONUSERBASE") != nullptr ? environment.get("PYTHONUSERBASE")
                                                            : environment.get("HOME") + "/.local",
              "site");
  // A distribution's own Python takes pip's packages from /usr/local.
  if (prefix == "/usr")
    add_sites("/usr/local", tree.resolve("/usr/lib/python3") || tree.resolve("/etc/debian_version")
                                ? "dist"
                                : "site");
  path.add_site(tree, prefix + "/lib/python3/dist-packages");
  add_sites(prefix, "dist");
  add_sites(prefix, "site");
  return path;
}

}  // namespace imgcheck
