#include "image/spool.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <cstdlib>

#include "stream/program_stream.hpp"
#include "util/format.hpp"
#include "util/phrases.hpp"

namespace imgcheck {

Descriptor temporary_file(const std::string& preferred_directory) {
  for (const std::string& directory : Strings{preferred_directory, "/var/tmp", "/tmp"}) {
    if (directory.empty()) continue;
    Descriptor file(open(directory.c_str(), O_TMPFILE | O_RDWR | O_CLOEXEC, 0600));
    if (file) return file;
    std::string name = directory + "/imgcheck-XXXXXX";
    file = Descriptor(mkostemp(name.data(), O_CLOEXEC));
    if (file && unlink(name.c_str()) == 0) return file;
  }
  return Descriptor();
}

void Spool::start(std::string path, std::uint64_t expected_size) {
  constexpr std::uint64_t kLargestInMemory = 8 << 20;
  path_ = std::move(path);
  require_size(expected_size);
  size_ = 0;
  is_large_ = expected_size > kLargestInMemory;
  Descriptor& file = scratch().file;
  if (!file && is_large_) file = temporary_file(directory_);
  if (!file) file = memory_file();
  if (lseek(file.get(), 0, SEEK_SET) != 0) fail();
}

void Spool::require_size(std::uint64_t size) const {
  if (size > kLargest)
    throw Error(
        text("{} has {}, and the limit for a binary file is 8 GiB", path_, size_phrase(size)));
}

void Spool::fail() const {
  throw NoTemporarySpace(text("cannot make a temporary copy of {}: {}; TMPDIR chooses the place",
                              path_, system_error_text()));
}

void Spool::append(std::string_view bytes) {
  const int file = scratch().file.get();
  const bool is_hole = size_ >= scratch().length && is_all_zeros(bytes);
  require_size(size_ += bytes.size());
  if (is_hole ? lseek(file, static_cast<off_t>(size_), SEEK_SET) < 0 : !write_all(file, bytes))
    fail();
  scratch().length = std::max(scratch().length, size_);
}

OpenFile Spool::finish() {
  const auto& [file, length] = scratch();
  Descriptor copy(fcntl(file.get(), F_DUPFD_CLOEXEC, 0));
  if (!copy || (size_ == length && ftruncate(file.get(), static_cast<off_t>(length)) != 0)) fail();
  return {std::move(copy), size_};
}

}  // namespace imgcheck
