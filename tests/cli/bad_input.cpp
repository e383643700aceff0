#include <random>

#include "support/product.hpp"

using namespace testing;

TEST_CASE("a damaged file is named with the cause, and the rest is still checked") {
  const Sandbox box;
  const std::string good = read_file(box.library("good.so", "sm_80"));
  const std::string fatbin = make_fatbin("sm_80", {.compression = "zstd"});
  std::string cause;
  SUBCASE("cut") {
    box.write("bad.so", good.substr(0, good.size() / 2));
    cause = "cut short";
  }
  SUBCASE("cut in its first bytes") {
    box.write("bad.so", good.substr(0, 20));
    cause = "inside its ELF header";
  }
  SUBCASE("empty") {
    box.write("bad.so", "");
    cause = "is empty";
  }
  SUBCASE("zeroed") {
    box.write("bad.so", std::string(5000, '\0'));
    cause = "not those of an ELF file";
  }
  SUBCASE("never fetched") {
    box.write("bad.so", "version https://git-lfs.github.com/spec/v1\noid sha256:00\n");
    cause = "Git LFS";
  }
  SUBCASE("a fatbin that is longer than its section") {
    box.build("bad.so", {.fatbins = {patched<std::uint64_t>(fatbin, 8, 1 << 20)}});
    cause = "section .nv_fatbin: a fatbin of 1048576 bytes is cut short";
  }
  SUBCASE("a payload that does not decompress") {
    box.build("bad.so", {.fatbins = {patched<std::uint64_t>(fatbin, 16 + 64, 0)}});
    cause = "damaged zstd data";
  }
  SUBCASE("a cut archive") {
    must_run({"ar", "rc", box.path("bad.so"),
              box.build("../a.o", {.fatbins = {fatbin}, .flags = {"-c"}})});
    const std::string archive = read_file(box.path("bad.so"));
    box.write("bad.so", archive.substr(0, archive.size() - 100));
    cause = "member a.o: the archive is cut short";
  }
  SUBCASE("only a kind of entry that is not understood") {
    box.build("bad.so", {.fatbins = {patched<std::uint16_t>(fatbin, 16, 0x80)}});
    cause = "kind 0x80";
  }
  const Report report = check(box.path(), "a100");
  CHECK(report.status() == 2);
  CHECK(report.verdict() == "unknown");
  CHECK(report.problems() == "error:unreadable-file");
  CHECK(report.finding("unreadable-file", "path") == "bad.so");
  CHECK_HAS(report.message("unreadable-file"), cause);
  CHECK(report.file("good.so", "coverage") == "native");
  CHECK(report.file("bad.so", "coverage") == "unknown");
  CHECK(check(box.path(), "t4").status() == 1);
  CHECK(check(box.path("bad.so"), "a100").problems() == "error:unreadable-file");
}

TEST_CASE("list names a damaged file on standard error") {
  const Sandbox box;
  box.write("bad.fatbin", make_fatbin("sm_80").substr(0, 100));
  const Ran ran = imgcheck_run({"list", box.path()});
  CHECK(ran.status == 2);
  CHECK_HAS(ran.err, "bad.fatbin could not be read: a fatbin of");
}

TEST_CASE("NVSHMEM's archive of LTO IR is named .fatbin and is not damaged") {
  const Sandbox box;
  box.library("good.so", "sm_80");
  box.write("device.ltoir.fatbin",
            std::string("\xed\x43\x4e\x7f\x01\x00", 6) + std::string(100, '\1'));
  CHECK(check(box.path(), "a100").verdict() == "pass");
}

TEST_CASE("random damage to a library never crashes the program") {
  const Sandbox box;
  const std::string good = read_file(
      box.build("../good.so",
                {.linked = {make_fatbin("sm_80")},
                 .needed = {"libcudart.so.12"},
                 .flags = {"-shared", "-nostdlib", "-s", "-Wl,-z,noseparate-code,-z,norelro"}}));
  std::mt19937 random(3);
  for (int index = 0; index < 1500; ++index) {
    std::string bytes = good;
    for (int hit = 0; hit < 6; ++hit) bytes[random() % bytes.size()] = static_cast<char>(random());
    box.write("lib" + std::to_string(index) + ".so", bytes);
  }
  const Report report = check(box.path(), "a100");
  CHECK((report.status() == 1 || report.status() == 2));
  CHECK_HAS(report.problems(), "error:unreadable-file");
  CHECK(Report({"list", box.path()}).status() == 2);
}

TEST_CASE("a name with control characters stays text") {
  const Sandbox box;
  box.library("lib\x1b[2J\xff.so", "sm_70");
  const Ran ran = imgcheck_run({box.path(), "--target", "a100"});
  CHECK_HAS(ran.out, "lib\\x1b[2J\\xff.so");
  CHECK_FALSE(contains(ran.out, "\x1b"));
  CHECK(check(box.path(), "a100").verdict() == "fail");
}
