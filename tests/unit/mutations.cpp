// A short run of the fuzz targets, the same each time. It tells most in a build with sanitizers.

#include <doctest/doctest.h>

#include <random>

#include "fuzz/targets.hpp"

using namespace testing;

namespace {

void mutate(std::string& bytes, std::mt19937& random) {
  const auto somewhere = [&] { return random() % (bytes.size() + 1); };
  const std::size_t at = somewhere();
  const auto how = random() % 6;
  if (how == 0) bytes.erase(at, random() % 16);
  if (how == 1) bytes.insert(at, bytes.substr(somewhere(), random() % 16));
  if (how == 2) bytes.replace(at, 4, 4, '\xff');
  if (how == 3) bytes.replace(at, 1, 1, static_cast<char>(random()));
  if (const std::size_t digit = bytes.find_first_of("0123456789", at);
      how > 3 && digit != std::string::npos)
    bytes[digit] = static_cast<char>('0' + random() % 10);
}

}  // namespace

TEST_CASE("no mutation of a valid input gets past a parser's own errors") {
  std::mt19937 random(1);
  for (const auto& entry : make_seeds()) {
    for (int round = 0; round < 600; ++round) {
      std::string bytes = entry.second[round % entry.second.size()];
      for (int count = round % 4; count > 0; --count) mutate(bytes, random);
      INFO(entry.first, ", round ", round);
      CHECK_NOTHROW(feed(entry.first, bytes));
    }
  }
}
