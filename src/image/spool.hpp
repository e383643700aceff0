#pragma once

#include <string>

#include "source/tree.hpp"

namespace imgcheck {

/// The fault is this machine's, and says nothing about the file.
class NoTemporarySpace : public Error {
 public:
  using Error::Error;
};

/// A file on disk that has no name. There is none on a read-only system.
Descriptor temporary_file(const std::string& preferred_directory);

/// Such a run, which must not be empty, can be left as a hole in a temporary file.
inline bool is_all_zeros(std::string_view bytes) {
  return bytes.front() == '\0' && bytes.substr(1) == bytes.substr(0, bytes.size() - 1);
}

/// A copy of one member of an archive, since analyzers have to seek. It has no name, so the image
/// cannot choose where it goes, and nothing is left of it however the program ends. All of this
/// throws Error.
class Spool {
 public:
  static constexpr std::uint64_t kLargest = std::uint64_t{8} << 30;

  explicit Spool(std::string preferred_directory) : directory_(std::move(preferred_directory)) {}

  /// Begins a copy over the last one, whose pages the kernel then need not free and clear.
  void start(std::string path, std::uint64_t expected_size);
  void append(std::string_view bytes);
  /// The copy is valid until the next one starts.
  OpenFile finish();

 private:
  struct Scratch {
    Descriptor file;
    std::uint64_t length = 0;
  };

  void require_size(std::uint64_t size) const;
  [[noreturn]] void fail() const;
  Scratch& scratch() { return is_large_ ? on_disk_ : in_memory_; }

  std::string directory_;
  Scratch in_memory_;
  Scratch on_disk_;
  bool is_large_ = false;
  std::string path_;
  std::uint64_t size_ = 0;
};

}  // namespace imgcheck
