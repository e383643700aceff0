#include "stream/program_stream.hpp"

#include <fcntl.h>
#include <spawn.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>

#include "util/format.hpp"

namespace imgcheck {

Descriptor memory_file() {
  constexpr int kCloseOnExec = 1;
  Descriptor file(static_cast<int>(syscall(SYS_memfd_create, "imgcheck", kCloseOnExec)));
  if (!file) throw Error("cannot make a temporary file: " + system_error_text());
  return file;
}

ProgramStream::ProgramStream(Strings command, const std::string& input, ReadLimits& limits)
    : name_(command.at(0) + " " + command.at(1)), errors_(memory_file()) {
  const Descriptor given = memory_file();
  std::array<int, 2> ends{};
  if (!write_all(given.get(), input) || lseek(given.get(), 0, SEEK_SET) != 0 ||
      pipe2(ends.data(), O_CLOEXEC) != 0)
    throw Error(system_error_text());
  output_ = std::make_unique<PipeStream>(Descriptor(ends[0]), limits);
  const Descriptor theirs(ends[1]);
  fcntl(ends[0], F_SETPIPE_SZ, 1 << 20);

  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, given.get(), STDIN_FILENO);
  posix_spawn_file_actions_adddup2(&actions, theirs.get(), STDOUT_FILENO);
  posix_spawn_file_actions_adddup2(&actions, errors_.get(), STDERR_FILENO);
  const int failure = posix_spawnp(&pid_, command.front().c_str(), &actions, nullptr,
                                   c_strings(command).data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  errno = failure;
  if (failure != 0)
    throw ProgramMissing(text("cannot run {}: {}", command.front(), system_error_text()));
}

ProgramStream::~ProgramStream() {
  if (pid_ < 0) return;
  kill(pid_, SIGKILL);
  waitpid(pid_, nullptr, 0);
}

bool ProgramStream::has_ended() const {
  siginfo_t state{};
  return pid_ < 0 ||
         (waitid(P_PID, pid_, &state, WEXITED | WNOHANG | WNOWAIT) == 0 && state.si_pid != 0);
}

std::size_t ProgramStream::read(std::span<char> out) {
  const std::size_t count = output_->read(out);
  int status = 0;
  if (count > 0 || pid_ < 0 || waitpid(std::exchange(pid_, -1), &status, 0) < 0 || status == 0)
    return count;
  std::array<char, 4000> said{};
  const bool spoke = pread(errors_.get(), said.data(), said.size() - 1, 0) > 0;
  Strings sentence;
  for (const std::string_view word : words(said.data())) sentence.emplace_back(word);
  throw ProgramFailure(text("{} failed{}{}", name_, spoke ? ": " : "", join(sentence, " ")),
                       WIFEXITED(status) ? WEXITSTATUS(status) : -1);
}

}  // namespace imgcheck
