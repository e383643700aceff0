// XFS has no flag for "needs replay". Its log is a ring of sectors, each stamped with the number of
// the round that wrote it, so the newest record ends where that number drops.
#include <algorithm>

#include "disk/file_system.hpp"

namespace imgcheck {

bool is_xfs_log_dirty(const ByteSource& log) {
  constexpr std::uint64_t kLogSector = 512;
  constexpr std::uint32_t kRecordMagic = 0xfeedbabe;
  constexpr std::uint64_t kLongestRecord = 1024;
  constexpr std::uint32_t kBytesPerHeader = 32 << 10;
  constexpr unsigned kUnmount = 0x20;
  const std::uint64_t sectors = log.size() / kLogSector;
  if (sectors == 0) return false;
  const auto sector = [&](std::uint64_t index) {
    return log.read({index % sectors * kLogSector, kLogSector});
  };
  const auto word = load_big_endian<std::uint32_t>;
  const auto round_of = [&](std::uint64_t index) {
    const std::string bytes = sector(index);
    return word(bytes, word(bytes, 0) == kRecordMagic ? 4 : 0);
  };

  const std::uint32_t newest = round_of(0);
  if (newest == 0) return false;
  std::uint64_t head = sectors;
  for (std::uint64_t written = 0; head - written > 1;) {
    const std::uint64_t middle = (written + head) / 2;
    (round_of(middle) == newest ? written : head) = middle;
  }
  for (std::uint64_t back = 1; back <= std::min(sectors, kLongestRecord); ++back) {
    const std::uint64_t start = head + sectors - back;
    const std::string header = sector(start);
    if (word(header, 0) != kRecordMagic) continue;
    const std::uint64_t headers =
        std::max<std::uint64_t>((word(header, 320) + kBytesPerHeader - 1) / kBytesPerHeader, 1);
    return word(header, 40) != 1 ||
           (load<std::uint8_t>(sector(start + headers), 9) & kUnmount) == 0;
  }
  return true;
}

}  // namespace imgcheck
