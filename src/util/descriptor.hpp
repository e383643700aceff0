#pragma once

#include <string>
#include <string_view>
#include <utility>

namespace imgcheck {

/// Owns a file descriptor.
class Descriptor {
 public:
  explicit Descriptor(int fd = -1) : fd_(fd) {}
  Descriptor(Descriptor&& other) noexcept : fd_(std::exchange(other.fd_, -1)) {}
  Descriptor& operator=(Descriptor&& other) noexcept {
    std::swap(fd_, other.fd_);
    return *this;
  }
  Descriptor(const Descriptor&) = delete;
  Descriptor& operator=(const Descriptor&) = delete;
  ~Descriptor();

  int get() const { return fd_; }
  explicit operator bool() const { return fd_ >= 0; }

 private:
  int fd_;
};

/// What `errno` means, starting in lower case.
std::string system_error_text();

/// False, with `errno` set, when not all could be written.
bool write_all(int fd, std::string_view bytes);

}  // namespace imgcheck
