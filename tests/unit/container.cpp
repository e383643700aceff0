#include "fatbin/container.hpp"

#include <random>

#include "fatbin/payload.hpp"
#include "fatbin/search.hpp"
#include "support/product.hpp"

using namespace testing;

namespace {

using Finder = void (*)(const imgcheck::ByteSource&, const fatbin::ContainerSink&);

void walk(const imgcheck::ByteSource& input, const fatbin::ContainerSink& sink) {
  fatbin::walk_containers(input, {0, input.size()}, sink);
}
void search(const imgcheck::ByteSource& input, const fatbin::ContainerSink& sink) {
  fatbin::search_containers(input, {0, input.size()}, sink);
}

std::vector<fatbin::Container> found_by(Finder finder, const std::string& bytes) {
  std::vector<fatbin::Container> found;
  finder(imgcheck::MemoryBytes(bytes),
         [&](fatbin::Container one) { found.push_back(std::move(one)); });
  return found;
}

}  // namespace

TEST_CASE("an entry's kind, target, suffix and ISA come from its header") {
  const auto found = found_by(walk, make_fatbin("sm_75 sm_90a sm_100f compute_120@8.7 lto_80"));
  REQUIRE(found.size() == 1);
  Strings names;
  for (const fatbin::Entry& entry : found[0].entries) names.push_back(entry.code.name());
  CHECK(imgcheck::join(names, " ") == "sm_75 sm_90a sm_100f compute_120 lto_80");
  CHECK(found[0].entries[3].code.isa.str() == "8.7");
}

TEST_CASE("kernels and the toolkit are read through each compression") {
  for (const char* compression : {"none", "lz4", "zstd"}) {
    CAPTURE(compression);
    const std::string bytes = make_fatbin(
        "sm_80 compute_80", {{"a", "_ZN3cub11EmptyKernelIvEEvv", "b"}, "11.8", compression});
    const auto entries = found_by(walk, bytes).at(0).entries;
    const fatbin::Contents sass = fatbin::read_contents(imgcheck::MemoryBytes(bytes), entries[0]);
    CHECK(sass.kernels == Strings{"a", "b"});
    CHECK(sass.toolkit == fatbin::Release{11, 8});
    CHECK(fatbin::read_contents(imgcheck::MemoryBytes(bytes), entries[1]).kernels ==
          Strings{"a", "b"});
  }
}

TEST_CASE("containers may have padding between them, and nothing else") {
  const std::string one = make_fatbin("sm_80");
  CHECK(found_by(walk, one + std::string(5000, '\0') + one + std::string(3, '\0')).size() == 2);
  CHECK_THROWS_AS(found_by(walk, one + "garbage!" + one), imgcheck::FormatError);
}

TEST_CASE("an unknown version, kind or flag is never guessed at") {
  const std::string one = make_fatbin("sm_80");
  CHECK_THROWS_WITH(found_by(walk, patched<std::uint16_t>(one, 4, 2)),
                    "fatbin version 2 with a header of 16 bytes is not understood (at offset 0x0)");
  CHECK(found_by(walk, patched<std::uint16_t>(one, 16, 0x80))[0].entries[0].code.name() ==
        "kind 0x80 for 80");
  CHECK_FALSE(found_by(walk, patched<std::uint64_t>(one, 16 + 0x28, 0x400011))[0]
                  .entries[0]
                  .code.understood());
}

TEST_CASE("a fatbin that is cut anywhere is refused") {
  const std::string whole = make_fatbin("sm_80 compute_80");
  for (std::size_t size = 1; size < whole.size(); ++size)
    CHECK_THROWS_AS(found_by(walk, whole.substr(0, size)), imgcheck::FormatError);
}

TEST_CASE("a size that would exhaust memory is refused before anything is allocated") {
  const std::string bytes =
      patched(make_fatbin("sm_80", {.compression = "zstd"}), 16 + 0x38, std::uint64_t{1} << 40U);
  CHECK_THROWS_AS(
      fatbin::read_payload(imgcheck::MemoryBytes(bytes), found_by(walk, bytes)[0].entries[0]),
      imgcheck::FormatError);
}

TEST_CASE("the search finds a fatbin at every offset around the edge of a read") {
  const std::string one = make_fatbin("sm_80");
  for (std::size_t offset = 131072 - 120; offset < 131072 + 20; ++offset) {
    const auto found =
        found_by(search, (std::string(offset, 'x') + one).append(offset % 700, 'y') + one);
    REQUIRE(found.size() == 2);
    CHECK(found[0].range.offset == offset);
  }
}

TEST_CASE("the signature alone, as a parser holds it, is not a fatbin") {
  CHECK(found_by(search, make_fatbin("sm_80").substr(0, 8) + std::string(200, 'x')).empty());
}

TEST_CASE("the vectorised search agrees with the standard one") {
  std::mt19937 random(1);
  for (int round = 0; round < 3000; ++round) {
    const auto noise = [&](std::size_t size) {
      std::string bytes(size, '\0');
      for (char& byte : bytes) byte = "ab\xba"[random() % 3];
      return bytes;
    };
    const std::string haystack = noise(random() % 700);
    const std::string needle = noise(3 + random() % 7);
    REQUIRE(fatbin::find_bytes(haystack, needle) == haystack.find(needle));
  }
}

TEST_CASE("random damage gives a imgcheck::FormatError or entries that lie inside the input") {
  std::mt19937 random(2);
  int refused = 0;
  for (int round = 0; round < 6000; ++round) {
    std::string bytes =
        make_fatbin("sm_80 compute_80", {.compression = round % 2 == 0 ? "lz4" : "none"});
    for (int hit = 0; hit < 3; ++hit) bytes[random() % bytes.size()] = static_cast<char>(random());
    try {
      for (const auto& container : found_by(round % 3 == 0 ? search : walk, bytes)) {
        for (const fatbin::Entry& entry : container.entries) {
          REQUIRE(entry.payload.end() <= bytes.size());
          if (entry.size < 1'000'000) fatbin::read_contents(imgcheck::MemoryBytes(bytes), entry);
        }
      }
    } catch (const imgcheck::FormatError&) {
      ++refused;
    }
  }
  CHECK(refused > 500);
}
