#include "cli/wrapper.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <csignal>
#include <filesystem>

#include "cli/output.hpp"
#include "util/descriptor.hpp"
#include "util/path.hpp"

namespace imgcheck {
namespace {

struct sigaction inherited_action {};

}  // namespace

void ignore_broken_pipes() {
  struct sigaction ignore {};
  ignore.sa_handler = SIG_IGN;
  sigaction(SIGPIPE, &ignore, &inherited_action);
}

std::string find_program(const std::string& name) {
  const std::string path = contains(name, "/") ? "." : Environment::of_this_process().get("PATH");
  for (const std::string_view directory : words(path, ":")) {
    std::error_code ignored;
    const std::string candidate =
        std::filesystem::absolute(std::filesystem::path(directory) / name, ignored);
    if (access(candidate.c_str(), X_OK) == 0) return normal_path(candidate);
  }
  return "";
}

int become(Strings command) {
  sigaction(SIGPIPE, &inherited_action, nullptr);
  execvp(command.front().c_str(), c_strings(command).data());
  const int status = errno == ENOENT ? 127 : 126;
  complain("cannot run " + command.front() + ": " + system_error_text());
  return status;
}

void write_termination_log(const std::string& path, std::string_view reason) {
  constexpr std::size_t kKept = 4096;  // By the kubelet, which would keep the end.
  const Descriptor file(open(path.c_str(), O_WRONLY | O_TRUNC | O_NONBLOCK | O_CLOEXEC));
  if (file) write_all(file.get(), reason.substr(0, kKept));
}

}  // namespace imgcheck
