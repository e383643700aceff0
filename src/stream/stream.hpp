// Bytes that can be read once, from first to last.
#pragma once

#include <cstdint>
#include <span>
#include <string>

#include "bytes/byte_source.hpp"
#include "stream/read_limits.hpp"
#include "util/descriptor.hpp"
#include "util/error.hpp"

namespace imgcheck {

/// The bytes arrived, and are not what their format says.
class Damage : public Error {
 public:
  using Error::Error;
};

class Stream {
 public:
  virtual ~Stream() = default;
  /// Gives 0 only at the end. Throws Error.
  virtual std::size_t read(std::span<char> out) = 0;

  /// Gives less than `out` holds only at the end.
  std::size_t fill(std::span<char> out);
  /// Throws Error when there is more than that.
  std::string read_all(std::size_t most_mebibytes);
};

class MemoryStream final : public Stream {
 public:
  explicit MemoryStream(std::string bytes) : bytes_(std::move(bytes)) {}
  std::size_t read(std::span<char> out) override;

 private:
  std::string bytes_;
  std::size_t position_ = 0;
};

/// A stream whose start has been read already, and is given again.
class RestartedStream final : public Stream {
 public:
  RestartedStream(std::string_view start, Stream& rest) : start_(std::string(start)), rest_(rest) {}
  std::size_t read(std::span<char> out) override {
    const std::size_t count = start_.read(out);
    return count > 0 ? count : rest_.read(out);
  }

 private:
  MemoryStream start_;
  Stream& rest_;
};

class CountingStream final : public Stream {
 public:
  explicit CountingStream(Stream& stream) : stream_(stream) {}
  std::size_t read(std::span<char> out) override {
    const std::size_t count = stream_.read(out);
    count_ += count;
    return count;
  }
  std::uint64_t count() const { return count_; }

 private:
  Stream& stream_;
  std::uint64_t count_ = 0;
};

/// A ByteSource from its first byte to its last. The source must outlive it.
class ByteSourceStream final : public Stream {
 public:
  explicit ByteSourceStream(const ByteSource& source) : source_(source) {}
  std::size_t read(std::span<char> out) override;

 private:
  const ByteSource& source_;
  std::uint64_t position_ = 0;
};

/// A part of a regular file. It leaves the descriptor's own position alone.
class FileStream final : public Stream {
 public:
  FileStream(int fd, std::uint64_t offset, std::uint64_t size, ReadLimits& limits);
  /// A new stream over this part of the file, counted against other limits.
  FileStream again(ReadLimits& limits) const { return {file_.get(), offset_, size_, limits}; }
  /// As identity_of_file() gives it.
  std::string identity() const;
  std::size_t read(std::span<char> out) override;
  /// As lseek does it.
  std::uint64_t seek(std::int64_t offset, int whence);

 private:
  Descriptor file_;
  std::uint64_t offset_;
  std::uint64_t size_;
  std::uint64_t position_ = 0;
  ReadLimits& limits_;
};

class PipeStream final : public Stream {
 public:
  PipeStream(Descriptor pipe, ReadLimits& limits) : pipe_(std::move(pipe)), limits_(limits) {}
  std::size_t read(std::span<char> out) override;

 private:
  Descriptor pipe_;
  ReadLimits& limits_;
};

/// Tells one state of one file from any other. Empty when it is not a regular file.
std::string identity_of_file(int fd);

}  // namespace imgcheck
