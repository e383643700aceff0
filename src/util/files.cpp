#include "util/files.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>
#include <utf8.h>

#include <array>
#include <csignal>
#include <filesystem>

#include "util/descriptor.hpp"
#include "util/error.hpp"
#include "util/format.hpp"

namespace imgcheck {
namespace {

/// Keeps Ctrl-C and the other signals that end a program from this thread for as long as it lives.
class HeldSignals {
 public:
  HeldSignals() {
    sigset_t held;
    sigemptyset(&held);
    for (const int signal : {SIGINT, SIGTERM, SIGHUP, SIGQUIT}) sigaddset(&held, signal);
    pthread_sigmask(SIG_BLOCK, &held, &before_);
  }
  HeldSignals(const HeldSignals&) = delete;
  HeldSignals& operator=(const HeldSignals&) = delete;
  ~HeldSignals() { pthread_sigmask(SIG_SETMASK, &before_, nullptr); }

 private:
  sigset_t before_{};
};

/// Windows PowerShell writes UTF-16 when output is redirected. `bytes` start with its byte order
/// mark.
std::string from_utf16(std::string bytes, const std::string& path) {
  if (bytes.starts_with('\xfe'))
    swab(std::string(bytes).data(), bytes.data(), static_cast<ssize_t>(bytes.size()));
  std::u16string units(bytes.size() / 2 - 1, u'\0');
  bytes.copy(reinterpret_cast<char*>(units.data()), units.size() * 2, 2);
  try {
    return utf8::utf16to8(units);
  } catch (const utf8::exception&) {
    throw Error(path + ": it starts as UTF-16, and is not valid UTF-16");
  }
}

}  // namespace

std::string read_small_file(const std::string& path, std::size_t most_mebibytes) {
  const Descriptor file(path == "-" ? dup(STDIN_FILENO) : open(path.c_str(), O_RDONLY | O_CLOEXEC));
  if (!file) throw Error(path + ": " + system_error_text());
  std::string bytes;
  std::array<char, 65536> buffer{};
  while (bytes.size() <= most_mebibytes << 20U) {
    const ssize_t count = read(file.get(), buffer.data(), buffer.size());
    if (count == 0) return bytes;
    if (count < 0 && errno != EINTR) throw Error(path + ": " + system_error_text());
    if (count > 0) bytes.append(buffer.data(), static_cast<std::size_t>(count));
  }
  throw Error(text("{}: larger than the limit of {} MiB", path, most_mebibytes));
}

std::optional<std::string> read_if_there(const std::string& path, std::size_t most_mebibytes) {
  try {
    return read_small_file(path, most_mebibytes);
  } catch (const Error&) {
    return std::nullopt;
  }
}

std::string read_text_file(const std::string& path, std::size_t most_mebibytes) {
  try {
    std::string bytes = read_small_file(path, most_mebibytes);
    if (bytes.starts_with("\xff\xfe") || bytes.starts_with("\xfe\xff"))
      return from_utf16(bytes, path);
    if (bytes.starts_with("\xef\xbb\xbf")) bytes.erase(0, 3);
    return bytes;
  } catch (const Error& error) {
    throw UsageError(error.what());
  }
}

Strings files_in(const std::string& directory) {
  Strings paths;
  std::error_code error;
  for (std::filesystem::directory_iterator it(directory, error), end; it != end;
       it.increment(error)) {
    if (it->is_regular_file(error)) paths.push_back(it->path());
  }
  std::sort(paths.begin(), paths.end());
  return paths;
}

void write_file(const std::string& path, std::string_view contents, unsigned mode) {
  // A device, a pipe or a link must be written through, not replaced.
  struct stat status {};
  const bool replace = lstat(path.c_str(), &status) != 0 || S_ISREG(status.st_mode);
  std::optional<HeldSignals> held;
  if (replace) held.emplace();
  // Containers that share a directory may have the same process numbers.
  const auto now = std::chrono::steady_clock::now().time_since_epoch().count();
  const std::string temporary = replace ? text("{}.{}-{:x}.tmp", path, getpid(), now) : path;
  const Descriptor file(
      open(temporary.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC | (replace ? O_EXCL : O_TRUNC), mode));
  if (file && write_all(file.get(), contents) &&
      (!replace || std::rename(temporary.c_str(), path.c_str()) == 0))
    return;
  const std::string cause = system_error_text();
  if (replace) unlink(temporary.c_str());
  throw Error(text("cannot write {}: {}", path, cause));
}

}  // namespace imgcheck
