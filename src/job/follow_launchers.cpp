#include "job/follower.hpp"

#include <utility>
#include "util/format.hpp"
#include "util/path.hpp"

namespace imgcheck {
namespace {

bool is_dotted_name(std::string_view name) {
  return std::ranges::all_of(split(name, "."), is_variable_name);
}

/// The value of the first of those options, given as `--name value` or `--name=value`.
ShellValue option_value(const ShellValues& words, const Strings& names) {
  for (std::size_t index = 1; index < words.size(); ++index) {
    const std::string word = words[index].value_or("");
    if (!has(names, word.substr(0, word.find('=')))) continue;
    if (contains(word, "=")) return word.substr(word.find('=') + 1);
    return index + 1 < words.size() ? words[index + 1] : std::nullopt;
  }
  return std::nullopt;
}

}  // namespace

const Launcher* JobFollower::launcher_named(std::string_view name, const ShellValues& words) const {
  const auto found = std::ranges::find_if(launchers_, [&](const Launcher* one) {
    return matches_any(one->names, std::string(name)) &&
           (one->subcommand.empty() || has(words, one->subcommand));
  });
  return found != launchers_.end() ? *found : nullptr;
}

void JobFollower::activate_environment(const Launcher& launcher, const ShellValues& options,
                                       Start& start) {
  if (launcher.environment == "conda")
    start.state.activate_conda(option_value(options, {"-n", "--name", "-p", "--prefix"}), tree_);
  if (launcher.environment == "uv") {
    const std::string chosen = start.state.variables.get("UV_PROJECT_ENVIRONMENT");
    start.state.activate(start.state.absolute(chosen.empty() ? ".venv" : chosen));
    const bool syncs =
        !has(options, "--no-sync") && start.state.variables.find("UV_NO_SYNC") == nullptr;
    job_.may_fetch = job_.may_fetch || syncs;
    if (syncs) give_up("uv run may install packages first");
  }
}

void JobFollower::start_through(const Launcher& launcher, Start start) {
  const ShellValues all = start.words;
  auto word = all.begin() + 1;
  for (const std::string& marker : {launcher.subcommand, launcher.after}) {
    if (!marker.empty()) word = std::min(std::find(word, all.end(), marker), all.end() - 1) + 1;
  }
  bool wants_operand = launcher.takes_user || launcher.takes_operand;
  for (; word != all.end() && word->has_value(); ++word) {
    const std::string text = word->value_or("");
    if (text.starts_with('-')) {
      if (has(launcher.options_with_values, text) && word + 1 != all.end()) ++word;
    } else if (is_assignment(text)) {
      const std::string name = text.substr(0, text.find('='));
      start.state.set(name, text.substr(name.size() + 1));
      start.state.exported.insert(name);
    } else if (std::exchange(wants_operand, false)) {
      if (launcher.takes_user) start.user = User::named(text, tree_).value_or(User());
    } else if (!launcher.has_many_options || look_on_path(text, start.state)) {
      break;
    }
  }
  const ShellValues options(all.begin(), word);
  if (const ShellValue directory = option_value(options, launcher.directory_options))
    start.state.directory = start.state.absolute(directory);
  activate_environment(launcher, options, start);
  start.words = {word, all.end()};
  if (start.words.empty())
    return give_up(text("{} is given no command", base_name(all.front().value_or(""))));
  if (launcher.environment == "uv" && start.words.front().value_or("").ends_with(".py"))
    start.words.insert(start.words.begin(), "python");
  ++start.depth;
  start_program(std::move(start));
}

void JobFollower::note_command(std::string callee, const Start& start) {
  if (!start.is_decisive) return;
  LibraryCall call{.callee = std::move(callee),
                   .environment = start.state.environment(),
                   .is_command = true,
                   .via = start.via};
  for (std::size_t index = 1; index < start.words.size(); ++index) {
    const std::string word = start.words[index].value_or(LibraryCall::kUnknown);
    const std::size_t equals = word.find('=');
    const std::string name = replace_all(trim(word.substr(0, equals), "-"), "-", "_");
    const std::string next = index + 1 < start.words.size()
                                 ? start.words[index + 1].value_or(LibraryCall::kUnknown)
                                 : "-";
    if (word.ends_with(".py")) {
      // What follows is the script's.
      job_.commands.push_back(call);
      call = {.callee = "script",
              .environment = call.environment,
              .is_command = true,
              .via = start.via};
    } else if (!word.starts_with('-')) {
      call.operands.push_back(word);
      if (!start.words[index]) call.options[LibraryCall::kUnknown];
    } else if (equals != std::string::npos) {
      call.options[name] = word.substr(equals + 1);
    } else if (next.starts_with('-') || next.ends_with(".py")) {
      call.options[name] = "true";
    } else {
      call.options[name] = next;
      ++index;
    }
  }
  job_.commands.push_back(std::move(call));
}

void JobFollower::add_script(const std::string& written, const Start& start, JobProcess& process) {
  const ShellValue path = start.state.absolute(written);
  if (!path) return give_up("its working directory is not known");
  if (!require_script(*path, start)) return;
  const std::string real = tree_.resolve(*path).value_or(*path);
  const bool is_directory = tree_.kind_of(real) == NodeKind::directory;
  process.first_directories.insert(process.first_directories.begin(),
                                   is_directory ? real : std::string(parent_path(real)));
  process.entries.push_back(
      {PythonEntry::Kind::script, is_directory ? real + "/__main__.py" : real});
}

void JobFollower::add_launched_entry(const Launcher& launcher, const Start& start,
                                     JobProcess& process) {
  bool names_module = false;
  for (const ShellValue& word : std::span(start.words).subspan(1)) {
    const std::string text = word.value_or("");
    const auto parts = split(text, ":");
    const bool is_application = launcher.starts == Launcher::Starts::application &&
                                parts.size() == 2 && is_dotted_name(parts[0]) &&
                                is_variable_name(split(parts[1], "(.").front());
    if (is_application || (names_module && is_dotted_name(text))) {
      process.first_directories.push_back(
          start.state.absolute(option_value(start.words, launcher.directory_options).value_or("."))
              .value_or("/"));
      process.entries.push_back(
          {is_application ? PythonEntry::Kind::imported_module : PythonEntry::Kind::module,
           std::string(parts[0])});
    } else if (launcher.starts == Launcher::Starts::python && text.ends_with(".py") &&
               !text.starts_with('-')) {
      add_script(text, start, process);
    } else {
      names_module =
          launcher.starts == Launcher::Starts::python && (text == "-m" || text == "--module");
      continue;
    }
    job_.shown_command += " " + text.substr(0, text.find('('));
    return;
  }
  give_up(job_.shown_command + " is given no script or application that could be followed");
}

namespace {

/// Moves `word` past Python's own options. Gives 'm' or 'c' if the last was that, and else a space.
char read_python_options(ShellValues::iterator& word, ShellValues::iterator end,
                         JobProcess& process) {
  char mode = ' ';
  for (; mode == ' ' && word != end && word->value_or("").starts_with('-'); ++word) {
    const std::string option = word->value_or("");
    if (option.ends_with('m') || option.ends_with('c')) mode = option.back();
    if (option.starts_with("-W") || option.starts_with("-X") || option.starts_with("--")) {
      mode = ' ';
      if (option.size() == 2 && option != "--" && word + 1 != end) ++word;
      continue;
    }
    if (option.find_first_of("EI") != std::string::npos)
      process.python_options.ignores_variables = true;
    if (option.find_first_of("sI") != std::string::npos)
      process.python_options.ignores_user_site = true;
  }
  return mode;
}

}  // namespace

void JobFollower::start_python(const std::string& interpreter, Start start) {
  JobProcess process{.program = interpreter};
  auto word = start.words.begin() + 1;
  const char mode = read_python_options(word, start.words.end(), process);
  const std::string operand = word != start.words.end() ? word->value_or("") : "";
  if (operand.empty() || (mode == 'm' && !is_dotted_name(operand)))
    return give_up("it starts a Python whose code is not known");
  start.words.erase(start.words.begin(), word);
  if (mode == 'm') note_command(operand, start);
  if (mode == 'm') start.launcher = launcher_named(operand, start.words);
  const Launcher* launcher = start.launcher;
  if (launcher != nullptr && launcher->starts == Launcher::Starts::download) {
    job_.may_fetch = true;
    return give_up(operand + " may add files at run time");
  }
  if (launcher != nullptr && launcher->starts == Launcher::Starts::hosted_code)
    give_up(text("{} runs user-supplied code", base_name(operand)));

  if (mode == ' ') {
    job_.shown_command =
        operand.ends_with(".py") ? "python " + operand : std::string(base_name(operand));
    add_script(operand, start, process);
  } else {
    job_.shown_command = mode == 'm' ? "python -m " + operand : "python -c";
    process.first_directories = {start.state.directory.value_or("/")};
    process.entries = {
        {mode == 'm' ? PythonEntry::Kind::module : PythonEntry::Kind::code, operand}};
  }
  if (launcher != nullptr && (launcher->starts == Launcher::Starts::python ||
                              launcher->starts == Launcher::Starts::application))
    add_launched_entry(*launcher, start, process);
  if (!process.entries.empty()) add_process(std::move(process), start);
}

}  // namespace imgcheck
