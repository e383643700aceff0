#include "bytes/byte_source.hpp"

#include <algorithm>
#include <array>
#include <charconv>

namespace imgcheck {

std::string hex(std::uint64_t value) {
  std::array<char, 16> digits{};
  char* end = std::to_chars(digits.data(), digits.data() + digits.size(), value, 16).ptr;
  return "0x" + std::string(digits.data(), end);
}

FormatError::FormatError(std::string_view what, std::uint64_t offset)
    : std::runtime_error(std::string(what) + " (at offset " + hex(offset) + ")") {}

void ByteSource::require_inside(Range range) const {
  if (!Range{0, size()}.contains(range)) {
    throw FormatError(
        "the file is cut short: " + std::to_string(range.size) + " bytes are expected past its end",
        range.offset);
  }
}

void ByteSource::read(std::uint64_t offset, std::span<char> out) const {
  require_inside({offset, out.size()});
  read_inside(offset, out);
}

std::string ByteSource::read(Range range) const {
  require_inside(range);
  std::string bytes(range.size, '\0');
  read_inside(range.offset, bytes);
  return bytes;
}

void MemoryBytes::read_inside(std::uint64_t offset, std::span<char> out) const {
  bytes_.copy(out.data(), out.size(), offset);
}

/// One request to a disk costs about as much as three more pages in it. So where a reader skips
/// less than that, it is cheaper to fetch everything, in large requests that run ahead of the
/// reader.
void ByteWindow::prefetch_if_dense(Range next) {
  constexpr std::uint64_t kWidestDenseGap = 12 << 10;
  constexpr std::uint64_t kLeastStep = 64 << 10;
  constexpr std::uint64_t kMostStep = 256 << 10;
  const bool goes_forward = held_.size > 0 && next.offset >= held_.offset;
  const std::uint64_t gap = next.offset - std::min(next.offset, held_.end());
  mean_gap_ = (3 * mean_gap_ + (goes_forward ? std::min(gap, kWidestGap) : kWidestGap)) / 4;
  if (mean_gap_ >= kWidestDenseGap) {
    if (next.offset > prefetched_until_) dense_since_ = next.offset;
    return;
  }
  // The step grows with the dense run, so little is fetched in vain past the end of a short one.
  const std::uint64_t dense_length = next.offset - std::min(next.offset, dense_since_);
  const std::uint64_t step =
      std::max(std::clamp(dense_length / 4, kLeastStep, kMostStep), 4 * next.size);
  if (prefetched_until_ >= next.end() + step / 2) return;
  const std::uint64_t start = std::max(prefetched_until_, next.offset);
  prefetched_until_ = std::min(start + step, range_.end());
  if (start < prefetched_until_) input_.prefetch({start, prefetched_until_ - start});
}

std::string_view ByteWindow::at(std::uint64_t offset, std::size_t need, std::size_t ahead) {
  if (offset < range_.offset || offset >= range_.end()) return {};
  const std::uint64_t left = range_.end() - offset;
  if (!held_.contains({offset, std::min<std::uint64_t>(need, left)})) {
    const auto size =
        static_cast<std::size_t>(std::min<std::uint64_t>(std::max(need, ahead), left));
    if (buffer_.size() < size) buffer_.resize(size);
    prefetch_if_dense({offset, size});
    held_ = {};
    input_.read(offset, std::span(buffer_).first(size));
    held_ = {offset, size};
  }
  return std::string_view(buffer_).substr(offset - held_.offset, held_.end() - offset);
}

}  // namespace imgcheck
