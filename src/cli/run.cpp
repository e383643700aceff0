#include "cli/run.hpp"

#include <malloc.h>
#include <sys/resource.h>
#include <unistd.h>

#include <array>

#include "cli/commands.hpp"
#include "cli/output.hpp"
#include "cli/overwriting.hpp"
#include "cli/wrapper.hpp"
#include "probe/child.hpp"
#include "probe/child_process.hpp"
#include "util/build.hpp"
#include "util/descriptor.hpp"
#include "util/error.hpp"
#include "util/format.hpp"
#include "util/phrases.hpp"

namespace imgcheck {
namespace {

constexpr const char* kSkipped = "skipped, since IMGCHECK_SKIP is set";

struct Command {
  std::string_view name;
  std::string_view usage;
  std::string_view help;
  int (*run)(const Options&);
};

constexpr std::array kCommands = {
    Command{"check", "[check] [SOURCE]...",
            "check that it runs on the targets, and say how to fix it", run_check},
    Command{"check", "[check] -- COMMAND...", "check, then exec COMMAND", run_check},
    Command{"list", "list SOURCE", "list the GPU code in each file", run_list},
    Command{"host", "host", "show this machine's driver and GPUs", run_host},
    Command{"targets", "targets [WORD]", "list known GPUs and instance types", run_targets},
    Command{"requires", "requires SOURCE", "list the GPUs and drivers that it runs on",
            run_requires},
    Command{"suggest", "suggest PACKAGE...", "find the newest compatible releases for the targets",
            run_suggest},
    Command{"scan", "scan SOURCE -o FILE", "save an inventory to use later as a SOURCE", run_scan},
    Command{"prepare", "prepare", "cache a scan of this system to speed up later checks",
            run_prepare},
    Command{"diff", "diff OLD NEW", "compare GPU and driver support", run_diff},
    Command{"explain", "explain [RULE|TEXT]",
            "explain a rule, feature, error code or error message", run_explain},
};

std::string help() {
  std::string lines =
      "imgcheck tells whether a framework or an image will run on a GPU machine.\n\n";
  for (const Command& command : kCommands)
    lines += text("  imgcheck {:<24}{}\n", command.usage, command.help);
  return lines +
         "\nA SOURCE is docker://NAME in a registry, docker-daemon:NAME, podman:NAME, an image "
         "archive or\nlayout, a SIF file, a VM disk image, a wheel, a conda package, a lock file, "
         "pypi:NAME==VERSION,\na directory, a file, or - for standard input.\n\nOptions (all but "
         "--image can also be set as IMGCHECK_<NAME>):\n" +
         describe_options() +
         "\nExit status: 0 runs, 1 incompatible, 2 could not check, 3 the host is at fault.\n";
}

/// malloc reserves 64 MB for each thread, which under `ulimit -v` would leave none to use.
void spare_address_space() {
  rlimit limit{};
  if (getrlimit(RLIMIT_AS, &limit) == 0 && limit.rlim_cur != RLIM_INFINITY) mallopt(M_ARENA_MAX, 1);
}

/// Some destructors allocate, so running out of memory can end where nothing may throw.
[[noreturn]] void exit_for_uncaught_error() {
  write_all(STDERR_FILENO, "imgcheck: out of memory, or an internal error\n");
  _exit(kExitCouldNotCheck);
}

Strings command_names() {
  Strings names;
  for (const Command& command : kCommands) names.emplace_back(command.name);
  return names;
}

/// An argument that is no file and nearly a command was meant as one.
void reject_mistyped_command(const Options& options) {
  for (const std::string& argument : options.command == "check" ? options.arguments : Strings()) {
    if (contains(argument, "/") || access(argument.c_str(), F_OK) == 0) continue;
    if (has(command_names(), argument))
      throw UsageError(text("the command must come first: imgcheck {} ...", argument));
    const std::string guess = argument == "help" || argument == "version"
                                  ? did_you_mean(argument, {"--" + argument})
                                  : did_you_mean(argument, command_names());
    if (!guess.empty())
      throw UsageError(text("'{}' is neither a file nor a command{}", argument, guess));
  }
}

int dispatch(const Options& options) {
  if (options.help || options.version) {
    print(options.help ? help()
                       : text("imgcheck {}\nmatrix of {}\n", program_version(), matrix_date()));
    return kExitOk;
  }
  reject_mistyped_command(options);
  const auto is_chosen = [&](const Command& command) { return command.name == options.command; };
  return std::find_if(kCommands.begin(), kCommands.end(), is_chosen)->run(options);
}

/// Only a clear yes skips the check, since a mistake here would switch the guard off unnoticed.
bool is_skipped() {
  const std::string value = Environment::of_this_process().get("IMGCHECK_SKIP");
  const Switch meaning = read_switch(value);
  if (meaning != Switch::on && meaning != Switch::off)
    warn(
        text("IMGCHECK_SKIP={} is not recognised, so the check runs; set it to 1 to skip the check",
             shell_word(value)));
  return meaning == Switch::on;
}

int run_reporting_errors(const Strings& arguments, bool skips) {
  Options options;
  try {
    Options parsed = parse_options(arguments, Environment::of_this_process(), command_names());
    refuse_overwriting(parsed);
    options = std::move(parsed);
    if (!skips || options.command != "check" || options.help || options.version)
      return dispatch(options);
    warn(kSkipped);
    return kExitOk;
  } catch (const std::exception& error) {
    warn(dynamic_cast<const std::bad_alloc*>(&error) != nullptr ? "out of memory" : error.what());
    if (options.fail_on == FailOn::never && dynamic_cast<const UsageError*>(&error) == nullptr)
      return kExitOk;
    write_termination_log(options.termination_log, "imgcheck: " + printable(error.what()) + "\n");
    return kExitCouldNotCheck;
  }
}

}  // namespace

int run(const Strings& arguments) noexcept {
  if (!arguments.empty() && arguments.front() == kProbeArgument)
    run_probe_child({arguments.begin() + 1, arguments.end()});
  report_failed_writes();
  exit_on_stop_signals();
  std::set_terminate(exit_for_uncaught_error);
  spare_address_space();
  const auto dashes = std::find(arguments.begin(), arguments.end(), "--");
  const Strings wrapped(dashes == arguments.end() ? dashes : dashes + 1, arguments.end());
  // Before anything else is looked at, so that it gets past any mistake.
  const bool skips = is_skipped();
  if (skips && dashes != arguments.end()) {
    warn(kSkipped);
    return wrapped.empty() ? kExitOk : exec_command(wrapped);
  }
  const int status = run_reporting_errors(arguments, skips);
  return status == kExitOk && !wrapped.empty() ? exec_command(wrapped) : status;
}

}  // namespace imgcheck
