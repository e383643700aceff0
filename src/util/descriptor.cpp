#include "util/descriptor.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <system_error>

#include "util/error.hpp"
#include "util/strings.hpp"

namespace imgcheck {

Descriptor::~Descriptor() {
  if (fd_ >= 0) close(fd_);
}

std::string system_error_text() {
  const std::string message = std::generic_category().message(errno);
  return lower(message.substr(0, 1)) + message.substr(1);
}

bool write_all(int fd, std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t written = write(fd, bytes.data(), bytes.size());
    if (written < 0 && errno != EINTR) return false;
    if (written > 0) bytes.remove_prefix(static_cast<std::size_t>(written));
  }
  return true;
}

std::string read_small_file(const std::string& path) {
  constexpr std::size_t kLargest = std::size_t{16} << 20;
  const Descriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  if (!file) throw Error(path + ": " + system_error_text());
  std::string bytes;
  std::array<char, 16384> buffer{};
  while (bytes.size() <= kLargest) {
    const ssize_t count = read(file.get(), buffer.data(), buffer.size());
    if (count == 0) return bytes;
    if (count < 0 && errno != EINTR) throw Error(path + ": " + system_error_text());
    if (count > 0) bytes.append(buffer.data(), static_cast<std::size_t>(count));
  }
  throw Error(path + ": larger than the limit of 16 MiB");
}

}  // namespace imgcheck
