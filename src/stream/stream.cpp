#include "stream/stream.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>

#include "util/format.hpp"

namespace imgcheck {

std::size_t Stream::fill(std::span<char> out) {
  std::size_t filled = 0;
  for (std::size_t count = 1; count > 0 && filled < out.size(); filled += count)
    count = read(out.subspan(filled));
  return filled;
}

std::string Stream::read_all(std::size_t most_mebibytes) {
  constexpr std::size_t kStep = 1 << 16;
  std::string bytes;
  for (std::size_t size = 0; size <= most_mebibytes << 20U; size += kStep) {
    bytes.resize(size + kStep);
    bytes.resize(size + fill(std::span(bytes).subspan(size)));
    if (bytes.size() < size + kStep) return bytes;
  }
  throw Error(text("it is larger than the limit of {} MiB", most_mebibytes));
}

std::size_t MemoryStream::read(std::span<char> out) {
  const std::size_t count = bytes_.copy(out.data(), out.size(), position_);
  position_ += count;
  return count;
}

std::size_t ByteSourceStream::read(std::span<char> out) {
  out = out.first(std::min<std::uint64_t>(out.size(), source_.size() - position_));
  source_.read(position_, out);
  position_ += out.size();
  return out.size();
}

FileStream::FileStream(int fd, std::uint64_t offset, std::uint64_t size, ReadLimits& limits)
    : file_(fcntl(fd, F_DUPFD_CLOEXEC, 0)), offset_(offset), size_(size), limits_(limits) {}

std::string FileStream::identity() const { return identity_of_file(file_.get()); }

std::size_t FileStream::read(std::span<char> out) {
  const std::size_t wanted = std::min<std::uint64_t>(out.size(), size_ - position_);
  const ssize_t count = TEMP_FAILURE_RETRY(
      pread(file_.get(), out.data(), wanted, static_cast<off_t>(offset_ + position_)));
  if (count < 0) throw Error(system_error_text());
  if (count == 0 && wanted > 0) throw Error("the file is cut short");
  position_ += count;
  limits_.count_read(count);
  return count;
}

std::uint64_t FileStream::seek(std::int64_t offset, int whence) {
  const std::uint64_t from_inside = whence == SEEK_CUR ? position_ : 0;
  return position_ = std::min((whence == SEEK_END ? size_ : from_inside) + offset, size_);
}

std::size_t PipeStream::read(std::span<char> out) {
  const ssize_t count = TEMP_FAILURE_RETRY(::read(pipe_.get(), out.data(), out.size()));
  if (count < 0) throw Error(system_error_text());
  limits_.count_read(count);
  return count;
}

std::string identity_of_file(int fd) {
  struct stat status {};
  if (fstat(fd, &status) != 0 || !S_ISREG(status.st_mode)) return "";
  return text("{} {} {} {}.{} {}.{}", status.st_dev, status.st_ino, status.st_size,
              status.st_mtim.tv_sec, status.st_mtim.tv_nsec, status.st_ctim.tv_sec,
              status.st_ctim.tv_nsec);
}

}  // namespace imgcheck
