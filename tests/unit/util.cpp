#include <fnmatch.h>

#include <random>

#include "matrix/matrix.hpp"
#include "scan/package_records.hpp"
#include "support/product.hpp"
#include "util/parallel.hpp"
#include "util/path.hpp"
#include "util/phrases.hpp"

using namespace imgcheck;

TEST_CASE("versions compare field by field and keep their spelling") {
  CHECK(Version::parse("12.10") > Version::parse("12.9"));
  CHECK(Version::parse("570.124.06") > Version::parse("570.26"));
  CHECK(Version::parse("535") == Version::parse("535.0"));
  CHECK(Version::parse_prefix("535.104.05-1").value_or(Version()).first(3).str() == "535.104.05");
  CHECK(Version::parse_prefix("2.11.0+cu130").value_or(Version()).first(2).str() == "2.11");
  for (const char* bad : {"", "1.", ".1", "1..2", "-1", "1e3", "99999999999"})
    CHECK_FALSE(Version::parse(bad));
}

TEST_CASE("text from an image cannot control a terminal") {
  CHECK(printable("a\x1b[2Jb\n") == "a\\x1b[2Jb\\x0a");
  CHECK(printable("caf\xc3\xa9") == "caf\xc3\xa9");
  CHECK(printable("\xc2\x9b\xff\xe2\x82") == "\\xc2\\x9b\\xff\\xe2\\x82");
}

TEST_CASE("kernel names are shortened") {
  CHECK(short_symbol_name("_ZN6marlin6MarlinI13__nv_bfloat16Ll5629") == "marlin::Marlin");
  CHECK(short_symbol_name("_ZN2at12_GLOBAL__N_14fillEv") == "at::fill");
  CHECK(short_symbol_name("_Z4spinl") == "spin");
  CHECK(short_symbol_name("plain") == "plain");
}

TEST_CASE("paths") {
  CHECK(normal_path("/a//b/./../c/") == "/a/c");
  CHECK(normal_path("/../..") == "/");
  CHECK(is_within("/a/b", "/a"));
  CHECK_FALSE(is_within("/ab", "/a"));
  CHECK(is_shared_library_name("libx.so.1.2"));
  CHECK_FALSE(is_shared_library_name("ld.so.cache"));
}

TEST_CASE("a library is known under the names that packagers give it") {
  for (const char* name : {"libcudart.so.12", "libcudart-d0da41ae.so.11.0",
                           "libcudart.4a0b5c81.so.13", "libcudart_static.a"}) {
    CHECK(library_stem(name) == "libcudart");
  }
  CHECK(library_stem("libnvrtc-builtins.so.13.0") == "libnvrtc-builtins");
}

TEST_CASE("work is done whole where no thread can start") {
  pthread_attr_t usual;
  pthread_attr_t impossible;
  pthread_getattr_default_np(&usual);
  pthread_attr_init(&impossible);
  pthread_attr_setstacksize(&impossible, std::size_t{1} << 60U);
  pthread_setattr_default_np(&impossible);
  auto result = start_in_background([names = Strings{"a", "b"}] { return names.size(); });
  pthread_setattr_default_np(&usual);
  CHECK(result.wait_for(std::chrono::seconds(0)) == std::future_status::deferred);
  CHECK(result.get() == 2);
}

TEST_CASE("build information is read in each form that frameworks write") {
  CHECK(parse_build_info("__all__ = ['cuda', 'hip']\ncuda: Optional[str] = '13.0'\n").at("cuda") ==
        "13.0");
  CHECK(parse_build_info("cuda = None\n").at("cuda") == "None");
  CHECK(parse_build_info("info = {'cuda_version': '10.1', 'cudnn_version': '7'}")
            .at("cudnn_version") == "7");
  CHECK(parse_build_info("OrderedDict([('a', True), ('cuda_version', '12.5.1')])")
            .at("cuda_version") == "12.5.1");
}

TEST_CASE("a pattern matches what fnmatch matches") {
  std::mt19937 random(1);
  const auto any_text = [&] {
    constexpr std::string_view kCharacters = "aab*?[]\\";
    std::string made(random() % 5, ' ');
    for (char& c : made) c = kCharacters[random() % kCharacters.size()];
    return made;
  };
  for (int round = 0; round < 20'000; ++round) {
    const std::string pattern = any_text();
    const std::string name = any_text();
    REQUIRE_MESSAGE(
        imgcheck::matches(pattern, name) == (fnmatch(pattern.c_str(), name.c_str(), 0) == 0),
        pattern, " ", name);
  }
}
