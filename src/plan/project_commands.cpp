#include "plan/project_commands.hpp"

#include "python/package_requirement.hpp"
#include "util/format.hpp"
#include "util/phrases.hpp"

namespace imgcheck {
namespace {

Strings named_among(const Strings& names, const ProjectFiles& project) {
  Strings named;
  for (const std::string& name : names) {
    if (has(project.named, normal_package_name(name))) add_once(named, normal_package_name(name));
  }
  return named;
}

Strings edit_requirements(const ProjectChange& change, const ProjectFiles& project) {
  Strings old = change.dropped;
  for (const std::string& line : change.wanted) old.push_back(name_of_requirement(line));
  Strings commands;
  if (const Strings named = named_among(old, project); !named.empty()) {
    const std::string names = replace_all(join(named, "|"), "-", "[-_.]");
    commands.push_back(text("sed -i -E {} --{}",
                            shell_word(text("/^({})([^-_.a-z0-9]|$)/Id", names)),
                            shell_words(project.paths)));
  }
  Strings lines = change.wanted;
  if (!change.index.empty()) lines.push_back("--extra-index-url " + change.index);
  // The line break comes first, since the file may not end in one.
  if (!lines.empty()) {
    commands.push_back(
        text("printf '\\n%s'{} >> {}", shell_words(lines), shell_word(project.paths.front())));
  }
  if (!project.compiled.empty()) {
    commands.push_back(text("uv pip compile --quiet{} {} -o {}",
                            project.has_hashes ? " --generate-hashes" : "",
                            shell_word(project.paths.front()), shell_word(project.compiled)));
  }
  return commands;
}

/// The commands of uv, Poetry and pixi differ only in their options.
Strings add_and_remove(const ProjectChange& change, const ProjectFiles& project) {
  const std::string& path = project.paths.front();
  std::string options = " --no-install --manifest-path ";
  if (project.tool == "poetry") options = " --lock --project ";
  if (project.tool == "uv")
    options = path.ends_with(".py") ? " --script " : " --no-sync --project ";
  options += shell_word(path);

  Strings commands;
  const auto add = [&](const char* verb, const Strings& arguments, const std::string& more) {
    if (!arguments.empty())
      commands.push_back(
          text("{} {}{}{}{}", project.tool, verb, options, shell_words(arguments), more));
  };
  std::string more = project.tool == "pixi" ? " --pypi" : "";
  add("remove", named_among(change.dropped, project), more);
  if (!change.index.empty() && project.tool == "poetry") {
    commands.push_back(text("poetry source add --project {} --priority supplemental maker {}",
                            shell_word(path), shell_word(change.index)));
  } else if (!change.index.empty()) {
    more += " --index " + shell_word(change.index);
    if (project.tool == "uv") more += " --index-strategy unsafe-best-match";
  }
  add("add", change.wanted, more);
  add("add", change.from_conda, "");
  return commands;
}

}  // namespace

std::string shell_words(const Strings& words) {
  std::string line;
  for (const std::string& word : words) line += " " + shell_word(word);
  return line;
}

Strings project_commands(const ProjectChange& change, const ProjectFiles& project) {
  if (project.tool == "requirements" && !project.paths.empty())
    return edit_requirements(change, project);
  if (has(Strings{"uv", "poetry", "pixi"}, project.tool) && !project.paths.empty())
    return add_and_remove(change, project);
  if (change.wanted.empty() && change.from_conda.empty()) return {};
  const std::string arguments =
      shell_words(change.wanted) + shell_words(change.from_conda) +
      (change.index.empty() ? "" : " --extra-index-url " + shell_word(change.index));
  if (project.tool == "pip") return {"python3 -m pip install" + arguments};
  return {text("# add{} to this lock file's input, then regenerate the lock file", arguments)};
}

}  // namespace imgcheck
