// A compact form for numbers and strings, for what only this very build of imgcheck reads again.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace imgcheck {

class Packer {
 public:
  Packer& number(std::uint64_t value);
  Packer& string(std::string_view value);
  std::size_t size() const { return bytes_.size(); }
  std::string take() { return std::move(bytes_); }

 private:
  std::string bytes_;
};

/// Throws Error when the bytes end too soon.
class Unpacker {
 public:
  explicit Unpacker(std::string_view bytes) : rest_(bytes) {}
  std::uint64_t number();
  std::string_view string();
  std::string_view rest() const { return rest_; }

 private:
  std::string_view rest_;
};

/// zstd, with a checksum.
std::string compress(std::string_view bytes);
/// Throws Error for what compress() did not write.
std::string expand(std::string_view compressed);

}  // namespace imgcheck
