#include "job/login_environment.hpp"

#include <algorithm>

#include "job/shell.hpp"
#include "util/format.hpp"
#include "util/path.hpp"

namespace imgcheck {
namespace {

/// PAM and Enroot read such a file. It is no script: values have spaces, and nothing is expanded.
void add_variable_file(const Tree& tree, const std::string& path, Environment& environment) {
  const std::string contents = tree.read(path, 1 << 20).value_or("");
  for (std::string_view line : lines_in(contents)) {
    line = trim(line.substr(0, line.find('#')));
    if (line.starts_with("export ")) line.remove_prefix(7);
    const std::string name(line.substr(0, line.find('=')));
    if (is_assignment(line))
      environment.set(name, std::string(trim(line.substr(name.size() + 1), "\"'")));
  }
}

void adopt_scripts(Source& source, const Environment& start, const std::string& directory,
                   const Strings& patterns) {
  ShellState state = ShellState::with(start);
  for (const std::string& name : source.tree->list(directory)) {
    if (!matches_any(patterns, name)) continue;
    const std::string path = join_path(directory, name);
    Shell shell(*source.tree, state);
    shell.source(path);
    for (const std::string& variable : shell.state().unknown) {
      if (!matches_any({"LD_*", "CUDA_*"}, variable) || state.unknown.contains(variable)) continue;
      source.unchecked.push_back(
          {path, UncheckedFile::kVariable,
           text("only running it would tell the value of {}; give that with --env", variable)});
    }
    state = shell.state();
  }
  Environment environment = state.environment();
  environment.overlay(source.environment);
  source.environment = std::move(environment);
}

}  // namespace

bool has_kernel(const Tree& tree) {
  const Strings& boot = tree.list("/boot");
  const Strings& releases = tree.list("/usr/lib/modules");
  return std::ranges::any_of(
             boot, [](const std::string& name) { return name.starts_with("vmlinuz-"); }) ||
         std::ranges::any_of(releases, [&](const std::string& release) {
           return tree.resolve(text("/usr/lib/modules/{}/vmlinuz", release)).has_value();
         });
}

void adopt_login_environment(Source& source) {
  Environment start;
  start.set("PATH", "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin");
  add_variable_file(*source.tree, "/etc/environment", start);
  adopt_scripts(source, start, "/etc/profile.d", {"*.sh"});
}

void adopt_stored_environment(Source& source, const std::string& path) {
  Environment start;
  add_variable_file(*source.tree, path, start);
  // The scripts from 94 on are Apptainer's own, and depend on how it is started.
  adopt_scripts(source, start, path, {"[0-8]*", "9[0-3]*"});
}

}  // namespace imgcheck
