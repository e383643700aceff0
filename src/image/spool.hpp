#pragma once

#include <string>

#include "source/tree.hpp"

namespace imgcheck {

/// A copy of one member of an archive, since analyzers have to seek. It has no name, so the image
/// cannot choose where it goes, and nothing is left of it however the program ends. All of this
/// throws Error.
class Spool {
 public:
  Spool(std::string path, std::uint64_t expected_size, const std::string& preferred_directory);
  void append(std::string_view bytes);
  OpenFile finish();

 private:
  void require_size(std::uint64_t size) const;
  [[noreturn]] void fail() const;

  std::string path_;
  Descriptor file_;
  std::uint64_t size_ = 0;
};

}  // namespace imgcheck
