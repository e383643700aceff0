// Compares three bytes of the needle at every position of a block at once, and looks closer only at
// a block where all three match somewhere. The compiler's vector types give SSE2, AVX2 and NEON
// from one source.
#include "fatbin/search.hpp"

#include <cstdint>
#include <cstring>

namespace fatbin {
namespace {

constexpr std::size_t kBlock = 128;

template <typename Bytes>
[[gnu::always_inline]] inline std::size_t find_with(std::string_view haystack,
                                                    std::string_view needle) {
  const std::size_t middle = needle.size() / 2 - 1 + needle.size() % 2;
  const std::size_t last = needle.size() > 4 ? needle.size() - 2 : needle.size() - 1;
  std::size_t at = 0;
  for (; at + kBlock + needle.size() <= haystack.size(); at += kBlock) {
    decltype(Bytes{} == Bytes{}) hits{};
#pragma GCC unroll 8
    for (std::size_t lane = 0; lane < kBlock; lane += sizeof(Bytes)) {
      const char* start = haystack.data() + at + lane;
      Bytes first_bytes;
      Bytes middle_bytes;
      Bytes last_bytes;
      std::memcpy(&first_bytes, start, sizeof(Bytes));
      std::memcpy(&middle_bytes, start + middle, sizeof(Bytes));
      std::memcpy(&last_bytes, start + last, sizeof(Bytes));
      hits |= (first_bytes == needle[0]) & (middle_bytes == needle[middle]) &
              (last_bytes == needle[last]);
    }
    std::uint64_t any = 0;
    for (std::size_t word = 0; word < sizeof(Bytes); word += sizeof any) {
      std::uint64_t part = 0;
      std::memcpy(&part, reinterpret_cast<const char*>(&hits) + word, sizeof part);
      any |= part;
    }
    if (any == 0) continue;
    const std::size_t hit = haystack.substr(at, kBlock + needle.size() - 1).find(needle);
    if (hit != std::string_view::npos) return at + hit;
  }
  return haystack.find(needle, at);
}

using Bytes16 [[gnu::vector_size(16)]] = char;

#ifdef __x86_64__
using Bytes32 [[gnu::vector_size(32)]] = char;

[[gnu::target("avx2")]] std::size_t find_avx2(std::string_view haystack, std::string_view needle) {
  return find_with<Bytes32>(haystack, needle);
}
#endif

}  // namespace

std::size_t find_bytes(std::string_view haystack, std::string_view needle) {
#ifdef __x86_64__
  if (__builtin_cpu_supports("avx2")) return find_avx2(haystack, needle);
#endif
  return find_with<Bytes16>(haystack, needle);
}

}  // namespace fatbin
