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

}  // namespace imgcheck
