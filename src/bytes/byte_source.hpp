// Checked access to untrusted bytes. Every parser reads through it.
#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <cstring>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>

namespace imgcheck {

static_assert(std::endian::native == std::endian::little, "the formats are read in place");

/// The input is damaged, or uses a part of the format that is not understood.
class FormatError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
  FormatError(std::string_view what, std::uint64_t offset);
};

std::string hex(std::uint64_t value);

struct Range {
  std::uint64_t offset = 0;
  std::uint64_t size = 0;

  std::uint64_t end() const { return offset + size; }
  /// Safe against overflow in `inner`.
  bool contains(Range inner) const {
    return inner.offset >= offset && inner.size <= size &&
           inner.offset - offset <= size - inner.size;
  }
};

/// Copies a little-endian value out of `bytes`, or throws if it does not lie inside.
template <typename T>
T load(std::string_view bytes, std::uint64_t offset) {
  if (!Range{0, bytes.size()}.contains({offset, sizeof(T)})) {
    throw FormatError("a field lies past the end of its structure", offset);
  }
  T value;
  std::memcpy(&value, bytes.data() + offset, sizeof(T));
  return value;
}

/// Random access to bytes that may be far too many to hold in memory.
class ByteSource {
 public:
  virtual ~ByteSource() = default;
  virtual std::uint64_t size() const = 0;

  /// Fills all of `out`, or throws.
  void read(std::uint64_t offset, std::span<char> out) const;
  std::string read(Range range) const;
  /// The first `most` bytes, or all of them when there are fewer.
  std::string head(std::uint64_t most) const { return read({0, std::min(most, size())}); }
  /// A hint that `range` will be read soon. A file then starts to fetch it from the disk.
  virtual void prefetch(Range /*range*/) const {}

 private:
  void require_inside(Range range) const;
  virtual void read_inside(std::uint64_t offset, std::span<char> out) const = 0;
};

/// Bytes in memory, which must outlive it.
class MemoryBytes final : public ByteSource {
 public:
  explicit MemoryBytes(std::string_view bytes) : bytes_(bytes) {}
  std::uint64_t size() const override { return bytes_.size(); }

 private:
  void read_inside(std::uint64_t offset, std::span<char> out) const override;
  std::string_view bytes_;
};

/// Bytes in memory that it owns.
class OwnedBytes final : public ByteSource {
 public:
  explicit OwnedBytes(std::string bytes) : bytes_(std::move(bytes)) {}
  std::uint64_t size() const override { return bytes_.size(); }

 private:
  void read_inside(std::uint64_t offset, std::span<char> out) const override {
    bytes_.copy(out.data(), out.size(), offset);
  }

  std::string bytes_;
};

/// A range of another ByteSource, which must outlive it.
class SliceOfBytes final : public ByteSource {
 public:
  SliceOfBytes(const ByteSource& whole, Range range) : whole_(whole), range_(range) {}
  std::uint64_t size() const override { return range_.size; }

 private:
  void read_inside(std::uint64_t offset, std::span<char> out) const override {
    whole_.read(range_.offset + offset, out);
  }

  const ByteSource& whole_;
  Range range_;
};

/// A buffer over one range of a ByteSource, for readers that hop forward through it.
class ByteWindow {
 public:
  ByteWindow(const ByteSource& input, Range range) : input_(input), range_(range) {}

  Range range() const { return range_; }

  /// The bytes from `offset` on: at least `need` of them, unless the range ends first. When the
  /// buffer has to be refilled, `ahead` bytes are fetched. Valid until the next call.
  std::string_view at(std::uint64_t offset, std::size_t need, std::size_t ahead);

 private:
  static constexpr std::uint64_t kWidestGap = 64 << 10;

  void prefetch_if_dense(Range next);

  const ByteSource& input_;
  Range range_;
  Range held_;
  std::string buffer_;
  /// A running mean of how many bytes were skipped between one refill and the next.
  std::uint64_t mean_gap_ = kWidestGap;
  /// Where the present run of short gaps began.
  std::uint64_t dense_since_ = 0;
  std::uint64_t prefetched_until_ = 0;
};

}  // namespace imgcheck
