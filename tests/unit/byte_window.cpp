// When a reader's window asks the disk for more than it was asked for.
#include <doctest/doctest.h>

#include <vector>

#include "bytes/byte_source.hpp"

namespace {

using imgcheck::Range;

class RecordingBytes final : public imgcheck::ByteSource {
 public:
  std::uint64_t size() const override { return 1 << 30; }
  void prefetch(Range range) const override { prefetched.push_back(range); }

  mutable std::vector<Range> prefetched;

 private:
  void read_inside(std::uint64_t /*offset*/, std::span<char> /*out*/) const override {}
};

constexpr Range kSection{4096, 8 << 20};

std::vector<Range> prefetches_for_hops_of(std::uint64_t hop) {
  const RecordingBytes bytes;
  imgcheck::ByteWindow window(bytes, kSection);
  for (std::uint64_t at = kSection.offset; at < kSection.end(); at += hop) window.at(at, 64, 256);
  return bytes.prefetched;
}

}  // namespace

TEST_CASE("short hops fetch a section once, in large requests, and long hops fetch nothing") {
  CHECK(prefetches_for_hops_of(20'000).empty());
  const std::vector<Range> ranges = prefetches_for_hops_of(5'000);
  REQUIRE(ranges.size() > 30);
  CHECK(ranges.front().size == 64 << 10);
  CHECK(ranges[30].size == 256 << 10);
  CHECK(ranges.back().end() == kSection.end());
  for (std::size_t index = 1; index < ranges.size(); ++index)
    CHECK(ranges[index].offset == ranges[index - 1].end());
}
