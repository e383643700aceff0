#include "probe/child_process.hpp"

#include <fcntl.h>
#include <sys/auxv.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstring>
#include <thread>

#include "util/error.hpp"

namespace imgcheck {
namespace {

/// A process that is stuck inside the kernel module cannot be killed, and must not hold us too.
constexpr std::chrono::seconds kLongestDeath{3};

/// Between fork and exec, so only calls that are safe in a signal handler.
[[noreturn]] void become_child(const Strings& programs, int socket, int output, pid_t parent,
                               char** arguments, char** environment) {
  setpgid(0, 0);
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  if (getppid() != parent) _exit(1);
  const int moved = fcntl(socket, F_DUPFD_CLOEXEC, Channel::kChildFd + 1);
  const int kept_output = output < 0 ? -1 : fcntl(output, F_DUPFD_CLOEXEC, Channel::kChildFd + 1);
  // What NVIDIA's libraries print must not get into a report.
  const int null = open("/dev/null", O_RDWR);
  for (int fd = 0; fd < Channel::kChildFd; ++fd) {
    if (dup2(fd == STDIN_FILENO || kept_output < 0 ? null : kept_output, fd) < 0) close(fd);
  }
  dup2(moved, Channel::kChildFd);
  for (const std::string& program : programs) execve(program.c_str(), arguments, environment);
  _exit(127);
}

}  // namespace

ChildProcess::ChildProcess(const Strings& arguments, const Environment& environment) {
  Strings command = {"imgcheck", std::string(kProbeArgument)};
  command.insert(command.end(), arguments.begin(), arguments.end());
  // NOLINTNEXTLINE(performance-no-int-to-ptr): that is how getauxval returns it.
  start({"/proc/self/exe", reinterpret_cast<const char*>(getauxval(AT_EXECFN))}, std::move(command),
        environment, -1);
}

ChildProcess::ChildProcess(Strings command, const Environment& environment, int output) {
  const Strings programs = {command.front()};
  start(programs, std::move(command), environment, output);
}

/// The first of `programs` that can be executed is taken.
void ChildProcess::start(const Strings& programs, Strings command, const Environment& environment,
                         int output) {
  Strings variables;
  for (const auto& [name, value] : environment) variables.push_back(join({name, value}, "="));
  std::vector<char*> argv = c_strings(command);
  std::vector<char*> envp = c_strings(variables);

  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) {
    throw Error("cannot start the probe: " + system_error_text());
  }
  channel_.emplace(Descriptor(ends[0]));
  const Descriptor theirs(ends[1]);
  const pid_t parent = getpid();
  pid_ = fork();
  if (pid_ < 0) throw Error("cannot start the probe: " + system_error_text());
  if (pid_ == 0) become_child(programs, theirs.get(), output, parent, argv.data(), envp.data());
}

bool ChildProcess::has_ended() const {
  siginfo_t info{};
  return waitid(P_PID, pid_, &info, WEXITED | WNOHANG | WNOWAIT) != 0 || info.si_pid != 0;
}

void ChildProcess::kill() const {
  if (pid_ < 0) return;
  ::kill(-pid_, SIGKILL);
  ::kill(pid_, SIGKILL);  // In case it has no group of its own yet.
}

std::string ChildProcess::end() {
  kill();
  const pid_t pid = std::exchange(pid_, -1);
  if (pid < 0) return "";
  int status = 0;
  const auto deadline = Clock::now() + kLongestDeath;
  pid_t ended = 0;
  while ((ended = waitpid(pid, &status, WNOHANG)) == 0 && Clock::now() < deadline) {
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
  if (ended <= 0) return "it ended";
  if (WIFSIGNALED(status))
    return "it was killed by a signal: " + lower(strsignal(WTERMSIG(status)));
  return "it exited with status " + std::to_string(WEXITSTATUS(status));
}

}  // namespace imgcheck
