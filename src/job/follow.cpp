#include "job/follower.hpp"

#include "job/redaction.hpp"
#include "util/format.hpp"
#include "util/path.hpp"
#include "util/secrecy.hpp"

namespace imgcheck {
namespace {

bool is_shell(std::string_view name) {
  return has(Strings{"sh", "bash", "dash", "ash", "zsh"}, name);
}
bool is_python(std::string_view name) {
  return matches_any({"python", "python3", "python3.[0-9]*"}, std::string(name)) &&
         !contains(name, "-");
}

/// An image whose command only waits, prints or prompts is run with another command.
bool is_placeholder(const Strings& command) {
  if (command.empty()) return true;
  const std::string_view program = base_name(command.front());
  const bool has_operand =
      std::ranges::any_of(std::span(command).subspan(1),
                          [](const std::string& word) { return !word.starts_with('-'); });
  if (is_shell(program) && command.size() > 2 && command[1] == "-c") {
    const auto inner = words(command[2]);
    return !contains(command[2], "&") && !contains(command[2], ";") &&
           is_placeholder({inner.begin(), inner.end()});
  }
  return has(Strings{"sleep", "tail", "true", "echo", "nvidia-smi"}, program) ||
         has(command, "--help") || has(command, "--version") ||
         ((is_shell(program) || is_python(program)) && !has_operand) ||
         (is_python(program) && has(command, "-c"));
}

std::string shown_program(const std::string& word) {
  return is_plain_text(word) || word.starts_with('/') ? word : "a program";
}

}  // namespace

bool is_mounted(const std::string& path, const Job& job) {
  return std::ranges::any_of(
      job.mounts, [&](const std::string& mount) { return is_within(path, normal_path(mount)); });
}

void JobFollower::give_up(std::string why) {
  if (job_.why_incomplete.empty()) job_.why_incomplete = std::move(why);
}

void JobFollower::fail(StartFailure::Kind kind, const std::string& subject,
                       const std::string& where, const Start& start) {
  give_up(text("{} {}", shown_program(subject),
               kind == StartFailure::Kind::forbidden ? "is not accessible" : "does not exist"));
  const bool may_arrive = job_.may_fetch || is_mounted(subject, source_.job) ||
                          contains(subject, "$(") ||
                          (subject.starts_with('/') && tree_.list(parent_path(subject)).empty()) ||
                          std::ranges::any_of(words(where, ":"), [&](std::string_view one) {
                            return is_mounted(std::string(one), source_.job);
                          });
  if (start.is_decisive && !may_arrive && source_.root_kind != RootKind::loose_files)
    job_.failures.push_back({kind, shown_program(subject), where, start.via});
}

void JobFollower::add_process(JobProcess process, const Start& start) {
  process.environment = start.state.environment();
  process.directory = start.state.directory.value_or("/");
  process.user = start.user;
  process.via = start.via;
  const bool is_settled = start.state.directory &&
                          std::ranges::none_of(start.state.unknown, [](const std::string& name) {
                            return matches_any({"PATH", "PYTHON*", "LD_LIBRARY_PATH"}, name);
                          });
  process.is_decisive = start.is_decisive && is_settled;
  if (!process.is_decisive)
    give_up(text("it is not certain whether or how it runs {}", base_name(process.program)));
  job_.processes.push_back(std::move(process));
}

std::optional<std::string> JobFollower::look_on_path(const std::string& name,
                                                     const ShellState& state) const {
  const std::string directories = contains(name, "/") ? "." : state.variables.get("PATH");
  for (const std::string_view directory : split(directories, ":")) {
    auto path = state.absolute(
        name.starts_with('/') || directory.empty() ? name : join_path(directory, name));
    if (path && tree_.kind_of(*path) == NodeKind::file) return path;
  }
  return std::nullopt;
}

std::optional<std::string> JobFollower::find_program(const Start& start) {
  const std::string name = start.words.front().value_or("");
  const bool is_path = contains(name, "/");
  const bool is_known = is_path ? start.state.absolute(name).has_value()
                                : !name.empty() && start.state.get("PATH").has_value();
  auto path = is_known ? look_on_path(name, start.state) : std::nullopt;
  if (!is_known) {
    give_up("the program that it starts is known only at run time");
    job_.may_fetch = true;
  } else if (!path) {
    fail(StartFailure::Kind::absent, is_path ? start.state.absolute(name).value_or(name) : name,
         is_path ? "" : start.state.variables.get("PATH"), start);
  } else if (is_mounted(*path, source_.job)) {
    give_up("a mount hides " + *path);
    return std::nullopt;
  } else if (const std::string obstacle =
                 start.user.obstacle_to(User::Access::execute, *path, tree_);
             !obstacle.empty()) {
    fail(StartFailure::Kind::forbidden, *path, obstacle, start);
  }
  return path;
}

bool JobFollower::require_script(const std::string& path, const Start& start) {
  if (is_mounted(path, source_.job) || tree_.kind_of(path) == NodeKind::missing) {
    fail(StartFailure::Kind::absent, path, "", start);
    return false;
  }
  const std::string obstacle = start.user.obstacle_to(User::Access::read, path, tree_);
  if (!obstacle.empty()) fail(StartFailure::Kind::forbidden, path, obstacle, start);
  return true;
}

void JobFollower::run_script(std::string_view script, const std::string& name, const Start& start) {
  Shell shell(tree_, start.state);
  shell.run(script, name);
  if (!shell.has_followed_all()) give_up(name + " could not be followed to its end");
  for (const ShellLaunch& launch : shell.launches()) {
    Start next{
        launch.words,
        launch.state,
        start.user,
        start.is_decisive && launch.is_certain && launch.is_decisive && shell.has_followed_all(),
        start.via,
        nullptr,
        start.depth + 1};
    if (name.starts_with('/')) next.via.push_back(launch.place);
    start_program(std::move(next));
  }
}

void JobFollower::start_shell(const std::string& program, const Start& start) {
  Start inner = start;
  inner.state = start.state.for_child();
  inner.state.has_source_command = base_name(tree_.resolve(program).value_or("")) != "dash";
  bool has_text = false;
  auto word = start.words.begin() + 1;
  for (; word != start.words.end() && word->value_or("").starts_with('-'); ++word) {
    const std::string option = word->value_or("");
    const auto has_letter = [&](const char* letter) {
      return !option.starts_with("--") && contains(option, letter);
    };
    has_text = has_text || has_letter("c");
    inner.state.exits_on_error = inner.state.exits_on_error || has_letter("e");
    // A login shell's own files may change any variable.
    if (has_letter("l") || has_letter("i") || option == "--login")
      inner.state.set("PATH", std::nullopt);
    if (has_letter("o") && word + 1 != start.words.end()) ++word;
  }
  if (inner.state.variables.find("BASH_ENV") != nullptr) inner.is_decisive = false;
  const ShellValue operand = word != start.words.end() ? *word : std::nullopt;
  const ShellValue path = has_text ? std::nullopt : start.state.absolute(operand);
  if (!operand || (!has_text && !path))
    return give_up("it starts a shell whose commands are not known");
  if (word + (has_text ? 1 : 0) != start.words.end())
    inner.state.arguments = {word + (has_text ? 1 : 0), start.words.end()};
  if (!path) return run_script(*operand, "its shell command", inner);
  if (job_.shown_command.empty()) job_.shown_command = *path;
  if (!require_script(*path, start)) return;
  const auto script = tree_.read(*path, 1 << 20);
  run_script(script.value_or("eval"), *path, inner);
}

void JobFollower::start_file(const std::string& path, Start start) {
  const std::string_view name = base_name(path);
  if (is_shell(name)) return start_shell(path, start);
  if (is_python(name)) return start_python(path, std::move(start));
  const auto bytes = [&]() -> std::unique_ptr<ByteSource> {
    try {
      return tree_.open(tree_.resolve(path).value_or(path));
    } catch (const Error&) {
      return nullptr;
    }
  }();
  const std::string head = bytes ? bytes->head(1024) : "";
  auto interpreter = words(
      interpreter_line(head).substr(
          head.starts_with("#!") ? std::min<std::size_t>(2, interpreter_line(head).size()) : 0),
      " \t\n");
  // For a long path, installers write a first line that both the shell and Python accept.
  if (const std::size_t at = head.find(kExecLine); at != std::string::npos && !interpreter.empty())
    interpreter = {
        trim(split(std::string_view(head).substr(at + kExecLine.size()), " ").front(), "'\"")};
  if (interpreter.empty()) {
    if (job_.shown_command.empty()) job_.shown_command = path;
    give_up(text("{} is a native program, which may load anything", name));
    return add_process({.program = path}, start);
  }
  start.words.front() = path;
  start.words.insert(start.words.begin(), interpreter.begin(), interpreter.end());
  if (!tree_.resolve(interpreter.front())) start.via.push_back(path + ":1");
  ++start.depth;
  if (interpreter.front().starts_with('/') && !tree_.resolve(interpreter.front()) &&
      !is_mounted(std::string(interpreter.front()), source_.job) && start.is_decisive &&
      !job_.may_fetch && source_.root_kind != RootKind::loose_files) {
    give_up(path + " has no interpreter");
    return job_.failures.push_back(
        {StartFailure::Kind::absent, std::string(interpreter.front()), "", start.via});
  }
  start_program(std::move(start));
}

void JobFollower::start_program(Start start) {
  constexpr int kDeepest = 16;
  constexpr int kMostStarts = 500;
  if (start.words.empty()) return;
  if (start.depth > kDeepest || ++starts_ > kMostStarts)
    return give_up("it starts too many programs to follow");
  const std::string name(base_name(start.words.front().value_or("")));
  note_command(name, start);
  const Launcher* launcher = launcher_named(name, start.words);
  if (launcher != nullptr && launcher->starts == Launcher::Starts::nothing) return;
  if (source_.root_kind == RootKind::loose_files && is_python(name))
    return start_python("", std::move(start));
  const auto path = find_program(start);
  if (launcher != nullptr && launcher->starts == Launcher::Starts::download) {
    job_.may_fetch = true;
    return give_up(name + " may add files at run time");
  }
  if (!path) return;
  if (launcher != nullptr && launcher->starts == Launcher::Starts::program)
    return start_through(*launcher, std::move(start));
  if (launcher != nullptr && launcher->starts == Launcher::Starts::hosted_code)
    give_up(name + " runs user-supplied code");
  if (launcher != nullptr) start.launcher = launcher;
  start_file(*path, std::move(start));
}

FollowedJob JobFollower::run() {
  const Job& job = source_.job;
  Strings command = job.entry_point.value_or(Strings());
  for (const std::string& word : job.arguments.value_or(Strings())) command.push_back(word);
  if (job.script ? trim(*job.script).empty()
                 : command.empty() || (job.is_default && is_placeholder(command)))
    return {};

  const auto user = User::named(job.user, tree_);
  Environment environment = source_.environment;
  if (environment.find("PATH") == nullptr)
    environment.set("PATH", "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin");
  if (environment.find("HOME") == nullptr) environment.set("HOME", user.value_or(User()).home);
  Start start{
      {command.begin(), command.end()}, ShellState::with(environment), user.value_or(User())};
  start.state.directory = normal_path(join_path("/", job.directory));
  if (!user) fail(StartFailure::Kind::no_user, job.user, "", start);
  if (job.script) {
    run_script(*job.script, "its command", start);
  } else {
    start_program(start);
  }
  if (job_.shown_command.empty())
    job_.shown_command =
        shown_program(job.script ? std::string(words(*job.script).front()) : command.front());
  return std::move(job_);
}

FollowedJob follow_job(const Source& source, const std::vector<const Launcher*>& launchers) {
  return JobFollower(source, launchers).run();
}

}  // namespace imgcheck
