#include "job/shell.hpp"

#include <algorithm>
#include <utility>

#include "job/shell_test.hpp"
#include "util/format.hpp"
#include "util/path.hpp"

namespace imgcheck {

void Shell::run(std::string_view script, const std::string& name) {
  script_name_ = name;
  state_.set("BASH_SOURCE", name);
  execute(parse_shell(script), {.is_last = true});
}

void Shell::source(const std::string& path) {
  include({".", path}, {});
  flow_ = Flow::running;
}

Truth Shell::execute(const ShellCommand& command, Position position) {
  constexpr int kMostSteps = 5000;
  constexpr int kDeepest = 300;
  if (flow_ != Flow::running) return Truth::maybe;
  if (++steps_ > kMostSteps || depth_ > kDeepest ||
      command.kind == ShellCommand::Kind::unreadable) {
    has_followed_all_ = false;
    return Truth::maybe;
  }
  ++depth_;
  const Truth status = execute_compound(command, position);
  --depth_;
  return status;
}

Truth Shell::execute_compound(const ShellCommand& command, Position position) {
  using Kind = ShellCommand::Kind;
  const auto& parts = command.parts;
  const auto part = [&](std::size_t index) {
    return [&, index] { return execute(parts[index], position); };
  };
  const auto tested = [&] { return execute(parts[0], {.may_fail = true}); };
  const auto always = [](Truth status) { return [status] { return status; }; };
  Truth status = Truth::yes;
  switch (command.kind) {
    case Kind::simple:
      return execute_simple(command, position);
    case Kind::sequence:
      for (const ShellCommand& one : parts)
        status = execute(one, {position.is_last && &one == &parts.back(), position.may_fail});
      return status;
    case Kind::both: {
      // If a program before && fails, the script's last command has failed.
      const std::size_t launched = launches_.size();
      status = execute(parts[0], {position.is_last, position.may_fail || !position.is_last});
      const bool must_succeed =
          position.is_last && !position.may_fail && launches_.size() > launched;
      return execute_either(must_succeed ? Truth::yes : status, part(1), always(Truth::no));
    }
    case Kind::either:
      return execute_either(tested(), always(Truth::yes), part(1));
    case Kind::negation:
      return negated(tested());
    case Kind::branch:
      return execute_either(tested(), part(1), part(2));
    case Kind::choice:
      return execute_choice(command, 0, position);
    case Kind::loop:
      for (const std::string& variable : command.words) state_.set(variable, std::nullopt);
      for (const ShellCommand& one : parts)
        execute_either(
            Truth::maybe, [&] { return execute(one, {.may_fail = true}); }, always(Truth::yes));
      return Truth::maybe;
    case Kind::function:
      functions_[command.words[0]] = std::make_shared<ShellCommand>(parts[0]);
      return Truth::yes;
    default:
      for (const ShellCommand& one : parts) {
        const bool counts = &one == &parts.back() && command.kind != Kind::background;
        status = execute_apart(one, counts ? position : Position{.may_fail = true});
      }
      return status;
  }
}

Truth Shell::execute_either(Truth takes_first, const std::function<Truth()>& first,
                            const std::function<Truth()>& second) {
  if (takes_first != Truth::maybe) return takes_first == Truth::yes ? first() : second();
  if (flow_ != Flow::running) return Truth::maybe;
  ++open_tests_;
  ShellState other = state_;
  const Truth first_status = first();
  const Flow first_flow = std::exchange(flow_, Flow::running);
  std::swap(other, state_);
  const Truth second_status = second();
  --open_tests_;
  may_have_returned_ =
      may_have_returned_ || first_flow == Flow::returned || flow_ == Flow::returned;
  may_have_exited_ = may_have_exited_ || first_flow == Flow::exited || flow_ == Flow::exited;
  if (flow_ >= Flow::exited) {
    state_ = std::move(other);
  } else if (first_flow < Flow::exited) {
    state_.merge(other);
  }
  flow_ = std::min(flow_, first_flow);
  return first_status == second_status ? first_status : Truth::maybe;
}

Truth Shell::execute_choice(const ShellCommand& choice, std::size_t arm, Position position) {
  constexpr std::size_t kMostArms = 64;
  has_followed_all_ = has_followed_all_ && arm < kMostArms;
  if (arm == choice.parts.size() || arm == kMostArms) return Truth::yes;
  const ShellValue subject = expander().value(choice.words[0]);
  Truth is_taken = Truth::no;
  for (const std::string& word : choice.parts[arm].words) {
    const ShellValue pattern = expander().value(word);
    const Truth fits = subject && pattern ? truth_of(matches(*pattern, *subject)) : Truth::maybe;
    is_taken = std::max(is_taken, word == "*" ? Truth::yes : fits);
  }
  return execute_either(
      is_taken, [&] { return execute(choice.parts[arm], position); },
      [&] { return execute_choice(choice, arm + 1, position); });
}

/// A subshell changes nothing for its parent.
Truth Shell::execute_apart(const ShellCommand& command, Position position) {
  auto before = std::tuple(state_, flow_, may_have_exited_, may_have_returned_);
  const Truth status = execute(command, position);
  std::tie(state_, flow_, may_have_exited_, may_have_returned_) = std::move(before);
  return status;
}

ShellExpander Shell::expander() {
  return {state_, [this](std::string_view script) {
            ShellValue outer = std::exchange(output_, "");
            ++open_tests_;
            execute_apart(parse_shell(script), {.may_fail = true});
            --open_tests_;
            const ShellValue printed = std::exchange(output_, std::move(outer));
            return printed ? ShellValue(trim(*printed, "\n")) : std::nullopt;
          }};
}

void Shell::assign(std::string_view word, bool exports) {
  const std::string name(word.substr(0, word.find_first_of("+=")));
  if (!is_variable_name(name)) return;
  if (is_assignment(word)) {
    const std::string before = word[name.size()] == '+' ? text("${{{}}}", name) : "";
    state_.set(name, expander().value(before + std::string(word.substr(word.find('=') + 1))));
  }
  if (exports) state_.exported.insert(name);
}

Truth Shell::execute_simple(const ShellCommand& command, Position position) {
  constexpr std::size_t kMostWords = 1000;
  const auto program = std::ranges::find_if_not(command.words, is_assignment);
  ShellValues words;
  for (auto word = program; word != command.words.end() && words.size() < kMostWords; ++word) {
    const bool is_unsplit = *program == "[[" || *program == "export" || *program == "local";
    const ShellValues fields =
        is_unsplit ? ShellValues{expander().value(*word)} : expander().fields(*word);
    words.insert(words.end(), fields.begin(), fields.end());
  }
  const bool replaces_shell = words.size() > 1 && words.front() == "exec";
  if (replaces_shell) words.erase(words.begin());
  if (words.empty()) {
    for (auto word = command.words.begin(); word != program; ++word) assign(*word, false);
    return Truth::yes;
  }
  const std::string name = words.front().value_or("");
  if (state_.includes_with(name)) return include(words, position);
  if (const auto function = functions_.find(name);
      function != functions_.end() && !replaces_shell) {
    // The function may define itself anew.
    const auto body = function->second;
    return call(*body, {words.begin() + 1, words.end()}, position);
  }
  if (const auto status = execute_builtin(command, words)) return *status;
  if (const ShellValue printed = printed_by(words); printed || name == "echo" || name == "printf") {
    output_ = output_ && printed ? ShellValue(*output_ + *printed + "\n") : std::nullopt;
    return Truth::yes;
  }

  output_.reset();
  ShellState outer = state_;
  for (auto word = command.words.begin(); word != program; ++word) assign(*word, true);
  const bool is_certain = open_tests_ == 0 && !may_have_exited_ && !may_have_returned_;
  const bool is_decisive =
      !position.may_fail && (replaces_shell || position.is_last || state_.exits_on_error);
  launches_.push_back({std::move(words), std::exchange(state_, std::move(outer)), is_certain,
                       is_decisive, text("{}:{}", script_name_, command.line)});
  if (replaces_shell) flow_ = Flow::exited;
  return Truth::maybe;
}

Truth Shell::call(const ShellCommand& body, const ShellValues& arguments, Position position) {
  ShellValues outer = state_.arguments;
  state_.arguments.resize(1);
  state_.arguments.insert(state_.arguments.end(), arguments.begin(), arguments.end());
  const bool may_have_returned = may_have_returned_;
  const Truth status = execute(body, position);
  const bool has_returned =
      std::exchange(may_have_returned_, may_have_returned) || flow_ == Flow::returned;
  if (flow_ == Flow::returned) flow_ = Flow::running;
  state_.arguments = std::move(outer);
  return has_returned ? Truth::maybe : status;
}

Truth Shell::include(const ShellValues& words, Position position) {
  constexpr std::size_t kLongestScript = 1 << 20;
  constexpr int kStepsForReading = 50;
  const ShellValue path = state_.absolute(words.size() > 1 ? words[1] : std::nullopt);
  // These scripts ask the system many questions, and end in a change of PATH.
  const std::string prefix(parent_path(parent_path(path.value_or("/"))));
  if (path && path->ends_with("/etc/profile.d/conda.sh") && tree_.resolve(*path)) {
    state_.set("CONDA_ROOT", std::string(parent_path(prefix)));
    return Truth::yes;
  }
  if (path && base_name(*path) == "activate" && tree_.resolve(prefix + "/pyvenv.cfg")) {
    state_.activate(prefix);
    return Truth::yes;
  }
  if (path && base_name(*path) == "activate" &&
      (words[1] == "activate" || tree_.resolve(prefix + "/conda-meta"))) {
    state_.set("CONDA_ROOT", prefix);
    state_.activate_conda(words.size() > 2 ? words[2] : "base", tree_);
    return Truth::yes;
  }
  const auto script = path ? tree_.read(*path, kLongestScript) : std::nullopt;
  if (!path || !script) {
    has_followed_all_ = false;
    return Truth::maybe;
  }
  steps_ += kStepsForReading;
  const std::string outer = std::exchange(script_name_, *path);
  state_.set("BASH_SOURCE", path);
  const auto& arguments = words.size() > 2 ? words : state_.arguments;
  const Truth status =
      call(parse_shell(*script), {arguments.begin() + (words.size() > 2 ? 2 : 1), arguments.end()},
           position);
  script_name_ = outer;
  state_.set("BASH_SOURCE", outer);
  return status;
}

namespace {

std::span<const ShellValue> without_bracket(const std::string& test,
                                            std::span<const ShellValue> arguments) {
  return test == "test" || arguments.empty() ? arguments : arguments.first(arguments.size() - 1);
}

}  // namespace

void Shell::declare(const ShellCommand& command, bool exports) {
  for (const std::string& word : std::span(command.words).subspan(1)) {
    assign(word, exports);
    if (word.starts_with('$') || word.starts_with("\"$")) has_followed_all_ = false;
  }
}

/// The variables are unset, or else get values that are not known.
Truth Shell::forget(std::span<const ShellValue> variables, bool unsets) {
  for (const ShellValue& variable : variables) {
    state_.set(variable.value_or(""), unsets ? ShellValue("") : std::nullopt);
    if (unsets) state_.variables.unset(variable.value_or(""));
  }
  return unsets ? Truth::yes : Truth::maybe;
}

void Shell::leave(bool exits, std::span<const ShellValue> arguments) {
  const bool fails = !arguments.empty() && arguments.front().value_or("0") != "0";
  flow_ = fails ? Flow::failed : Flow::exited;
  if (!exits) flow_ = Flow::returned;
}

std::optional<Truth> Shell::execute_builtin(const ShellCommand& command, const ShellValues& words) {
  const std::string name = words.front().value_or("");
  const auto is_one_of = [&](const Strings& names) { return has(names, name); };
  const std::span<const ShellValue> arguments = std::span(words).subspan(1);
  if (is_one_of({"export", "declare", "typeset", "readonly", "local"})) {
    declare(command, name == "export" || has(command.words, "-x"));
  } else if (is_one_of({"unset", "read", "getopts", "mapfile"})) {
    return forget(arguments, name == "unset");
  } else if (is_one_of({"test", "[", "[["})) {
    return evaluate_shell_test(without_bracket(name, arguments), name == "[[", state_, tree_);
  } else if (is_one_of({"cd", "pushd", "popd"})) {
    state_.directory =
        arguments.empty() || words.back() == "-" ? std::nullopt : state_.absolute(words.back());
  } else if (name == "set" || name == "shift") {
    set_options(words);
  } else if (is_one_of({"conda", "mamba", "micromamba"}) && words.size() > 1 &&
             words[1] == "activate") {
    state_.activate_conda(words.size() > 2 ? words[2] : "base", tree_);
  } else if (name == "return" || name == "exit") {
    leave(name == "exit", arguments);
  } else if (name == "command" && words.size() > 1 && words[1] == "-v") {
    output_.reset();
    return Truth::maybe;
  } else if (!is_one_of({":", "true", "exec", "trap", "umask", "ulimit", "wait", "hash", "shopt",
                         "alias", "unalias", "break", "continue", "kill", "jobs", "disown"})) {
    has_followed_all_ = has_followed_all_ && name != "eval";
    if (is_one_of({"eval", "type", "let"})) return Truth::maybe;
    return name == "false" ? std::optional(Truth::no) : std::nullopt;
  }
  return Truth::yes;
}

/// `set` and `shift`.
void Shell::set_options(const ShellValues& words) {
  ShellValues& arguments = state_.arguments;
  if (words.front() == "shift") {
    const auto count = parse_unsigned(words.size() > 1 ? words[1].value_or("") : "1");
    if (!count || !state_.get("#")) arguments = {arguments.front(), std::nullopt};
    if (count && *count < arguments.size() && state_.get("#"))
      arguments.erase(arguments.begin() + 1,
                      arguments.begin() + 1 + static_cast<std::ptrdiff_t>(*count));
    return;
  }
  for (auto word = words.begin() + 1; word != words.end(); ++word) {
    const std::string option = word->value_or("");
    if (option == "--") {
      arguments.resize(1);
      arguments.insert(arguments.end(), word + 1, words.end());
      return;
    }
    if (option == "errexit") state_.exits_on_error = word[-1].value_or("").starts_with('-');
    if (matches("[-+]*e*", option)) state_.exits_on_error = option.starts_with('-');
  }
}

/// The commands with which scripts find their own directory. Gives nothing for any other.
ShellValue Shell::printed_by(const ShellValues& words) const {
  const std::string name = words.front().value_or("");
  if (name == "pwd") return state_.directory;
  const std::string last = words.back().value_or("");
  if (words.size() < 2 || last.empty()) return std::nullopt;
  if (name == "echo" && words.size() == 2) return last;
  if (name == "dirname") return contains(last, "/") ? std::string(parent_path(last)) : ".";
  if (name == "basename" && words.size() == 2) return std::string(base_name(last));
  const ShellValue path = state_.absolute(last);
  const bool resolves = name == "realpath" || (name == "readlink" && words[1] == "-f");
  return resolves && path ? tree_.resolve(*path) : std::nullopt;
}

}  // namespace imgcheck
