// The serialiser's compact encoding (see fields.hpp), for the cache and the probe. It has no keys,
// so only the build that wrote it can read it. Numbers take seven bits to a byte.
#pragma once

#include <bit>
#include <cstdint>

#include "util/error.hpp"
#include "util/fields.hpp"
#include "util/version.hpp"

namespace imgcheck {

class PackedWriter {
 public:
  explicit PackedWriter(std::string& bytes) : bytes_(bytes) {}

  template <typename T>
  void operator()(const char* /*key*/, const T& value) {
    write(value);
  }

  template <typename T>
  void write(const T& value) {
    if constexpr (std::is_integral_v<T> || std::is_enum_v<T>) {
      write_number(static_cast<std::uint64_t>(value));
    } else if constexpr (std::is_same_v<T, double>) {
      write_number(std::bit_cast<std::uint64_t>(value));
    } else if constexpr (std::is_convertible_v<T, std::string_view>) {
      write_number(value.size());
      bytes_ += value;
    } else if constexpr (std::is_same_v<T, Version>) {
      write(value.str());
    } else if constexpr (Nullable<T>) {
      write(value.has_value());
      if (value) write(*value);
    } else if constexpr (Keyed<T>) {
      write_number(value.size());
      for (const auto& [key, item] : value) {
        write(key);
        write(item);
      }
    } else if constexpr (Sequence<T>) {
      write_number(value.size());
      for (const auto& item : value) write(item);
    } else {
      fields(*this, const_cast<T&>(value));
    }
  }

 private:
  void write_number(std::uint64_t number) {
    for (; number >= 0x80; number >>= 7U) bytes_ += static_cast<char>(number | 0x80U);
    bytes_ += static_cast<char>(number);
  }

  std::string& bytes_;
};

/// Takes values off the front of `rest`, and throws Error when it ends too soon. A string_view that
/// it reads points into those bytes.
class PackedReader {
 public:
  explicit PackedReader(std::string_view& rest) : rest_(rest) {}

  template <typename T>
  void operator()(const char* /*key*/, T& value) const {
    read(value);
  }

  template <typename T>
  void read(T& value) const {
    if constexpr (std::is_integral_v<T> || std::is_enum_v<T>) {
      value = static_cast<T>(read_number());
    } else if constexpr (std::is_same_v<T, double>) {
      value = std::bit_cast<double>(read_number());
    } else if constexpr (std::is_convertible_v<T, std::string_view>) {
      value = read_string();
    } else if constexpr (std::is_same_v<T, Version>) {
      value = Version::parse(read_string()).value_or(Version());
    } else if constexpr (Nullable<T>) {
      if (read_number() != 0) read(value.emplace());
    } else if constexpr (Keyed<T>) {
      for (std::uint64_t left = read_number(); left > 0; --left)
        read(value[take<typename T::key_type>()]);
    } else if constexpr (Sequence<T>) {
      for (std::uint64_t left = read_number(); left > 0; --left) read(value.emplace_back());
    } else {
      fields(*this, value);
    }
  }

  template <typename T>
  T take() const {
    T value{};
    read(value);
    return value;
  }

 private:
  std::uint64_t read_number() const {
    std::uint64_t number = 0;
    for (unsigned shift = 0; shift < 64 && !rest_.empty(); shift += 7) {
      const auto byte = static_cast<unsigned char>(rest_.front());
      rest_.remove_prefix(1);
      number |= std::uint64_t{byte & 0x7fU} << shift;
      if (byte < 0x80) return number;
    }
    throw Error("a record is cut short");
  }

  std::string_view read_string() const {
    const std::uint64_t size = read_number();
    if (size > rest_.size()) throw Error("a record is cut short");
    const std::string_view string = rest_.substr(0, size);
    rest_.remove_prefix(size);
    return string;
  }

  std::string_view& rest_;
};

template <typename T>
std::string pack(const T& value) {
  std::string bytes;
  PackedWriter(bytes).write(value);
  return bytes;
}

template <typename T>
T unpack(std::string_view bytes) {
  return PackedReader(bytes).take<T>();
}

}  // namespace imgcheck
