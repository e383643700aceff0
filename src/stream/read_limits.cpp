#include "stream/read_limits.hpp"

#include "util/error.hpp"
#include "util/format.hpp"
#include "util/phrases.hpp"

namespace imgcheck {

void ReadLimits::count_read(std::uint64_t bytes) {
  if (is_cancelled_) throw Error("cancelled");
  read_ += bytes;
  if (listener_) listener_(read_, expected_);
}

void ReadLimits::count_expanded(std::uint64_t bytes) {
  constexpr std::uint64_t kRatio = 100;
  if (is_cancelled_) throw Error("cancelled");
  if ((expanded_ += bytes) <= expansion_ + kRatio * read_) return;
  throw Error(
      text("{} of it expand to more than the limit of {} times that and {} MiB, as a decompression "
           "bomb does; --max-expansion raises the limit",
           size_phrase(read_), kRatio, with_commas(expansion_ >> 20U)));
}

void ReadLimits::count_entry(std::uint64_t bytes) {
  constexpr std::uint64_t kMostKept = 256 << 20;
  if (++entries_ > kMostEntries)
    throw Error(text("it has more files than the limit of {}", with_commas(kMostEntries)));
  if ((kept_ += bytes) > kMostKept)
    throw Error("its names, symbols and package records come to more than the limit of 256 MiB");
}

}  // namespace imgcheck
