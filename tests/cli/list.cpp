// Finding device code, wherever it lies.
#include <elf.h>
#include <sys/stat.h>
#include <unistd.h>

#include "support/product.hpp"

using namespace testing;

TEST_CASE("every fatbin of a library is counted, and broken down by place") {
  const Sandbox box;
  const Report report(
      {"list", box.build("lib.so",
                         {.fatbins = {make_fatbin("sm_75 sm_90a compute_50"), make_fatbin("sm_75")},
                          .relocatable = {make_fatbin("sm_75 compute_75@8.4")},
                          .embedded = {make_fatbin("sm_100f lto_80", {.compression = "zstd"})}})});
  CHECK(report.status() == 0);
  CHECK(report.at("/schema") == "1");
  CHECK(report.at("/files/0/path") == "lib.so");
  CHECK(report.at("/files/0/fatbins") == "4");
  CHECK(report.at("/files/0/sass") == R"({"sm_100f":1,"sm_75":3,"sm_90a":1})");
  CHECK(report.at("/files/0/ptx") == R"({"compute_50":1,"compute_75":1})");
  CHECK(report.at("/files/0/lto") == R"({"lto_80":1})");
  CHECK(report.at("/files/0/places/.rodata/compression") == R"(["zstd"])");
  CHECK(report.at("/files/0/places/__nv_relfatbin/ptx_isa") == R"(["8.4"])");
}

TEST_CASE("code is found by content in every kind of file") {
  const Sandbox box;
  const std::string fatbin = make_fatbin("sm_80");
  std::string path;
  SUBCASE("an executable") {
    path = box.build("tool", {.fatbins = {fatbin}, .source = "int main() {}", .flags = {}});
  }
  SUBCASE("an object") { path = box.build("a.o", {.fatbins = {fatbin}, .flags = {"-c"}}); }
  SUBCASE("an archive") {
    path = box.path("a.a");
    must_run({"ar", "rc", path, box.write("../odd.txt", "odd"),
              box.build("../a.o", {.fatbins = {fatbin}, .flags = {"-c"}})});
  }
  SUBCASE("a stripped library under another name") {
    path = box.build("notes.txt", {.fatbins = {fatbin}, .flags = {"-shared", "-s"}});
  }
  SUBCASE("a library for the other processor") {
    switch_cpu(path = box.library("lib.so", "sm_80"));
  }
  SUBCASE("a library with no section headers") {
    const std::string bytes = patched<Elf64_Off>(read_file(box.library("lib.so", "sm_80")),
                                                 offsetof(Elf64_Ehdr, e_shoff), 0);
    path = box.write("lib.so", patched<std::uint32_t>(bytes, offsetof(Elf64_Ehdr, e_shnum), 0));
  }
  SUBCASE("a fatbin") { path = box.write("blob", fatbin); }
  SUBCASE("a cubin") { path = box.write("blob", cubin("80")); }
  const Report report({"list", box.path()});
  CHECK(box.path(report.at("/files/0/path")) == path);
  CHECK(report.at("/files/0/sass") == R"({"sm_80":1})");
  CHECK(check(box.path(), "a100").problems().empty());
  CHECK(check(box.path(), "h100").problems() == "error:no-kernel-image");
}

TEST_CASE("the bit that marks sm_90a means something else in older cubins") {
  const Sandbox box;
  CHECK(Report({"list", box.write("old", cubin("60a"))}).at("/files/0/sass") == R"({"sm_60":1})");
  CHECK(Report({"list", box.write("new", cubin("90a"))}).at("/files/0/sass") == R"({"sm_90a":1})");
}

TEST_CASE("a PTX file is found under any name") {
  const Sandbox box;
  box.write("cache/entry", ptx("90a", "8.4"));
  box.write("notes.ptx", "not PTX at all");
  const Report report({"list", box.path()});
  CHECK(report.count("/files") == 1);
  CHECK(report.at("/files/0/ptx") == R"({"compute_90a":1})");
}

TEST_CASE("an inode is read once, and what is not a file is passed over quietly") {
  const Sandbox box;
  const std::string real = box.library("libk.so.1", "sm_80");
  REQUIRE(link(real.c_str(), box.path("libk.so.1.0").c_str()) == 0);
  REQUIRE(mkfifo(box.path("pipe.so").c_str(), 0600) == 0);
  box.link("libk.so", "libk.so.1");
  box.link("dangling.so", "nowhere");
  box.link("loop.so", "loop.so");
  box.link("sub/up", "..");
  box.link("sub/everything", "/");
  box.write("libc.so", "/* GNU ld script */\nGROUP ( libc.so.6 )\n");
  must_run({"objcopy", "--only-keep-debug", real, box.path("libk.debug")});
  CHECK(Report({"list", box.path()}).count("/files") == 1);
  const Report report = check(box.path(), "a100");
  CHECK(report.verdict() == "pass");
  CHECK(report.count("/targets/0/files") == 1);
}

TEST_CASE("links that lead out of the directory are followed") {
  const Sandbox box;
  box.link("env/libk.so", box.library("store/libk.so", "sm_70"));
  box.library("store2/pkg/libj.so", "sm_80");
  box.link("env/pkg", "../store2/pkg");
  const Report report = check(box.path("env"), "a100");
  CHECK(report.finding("no-kernel-image", "path") == "libk.so");
  CHECK(report.file("libj.so", "coverage") == "native");
}

TEST_CASE("the text shows counts, and with -v each entry") {
  const Sandbox box;
  const std::string path = box.library("lib.so", "sm_75 compute_75@8.4");
  CHECK(imgcheck_run({"list", path}).out ==
        "lib.so: 1 fatbin (in .nv_fatbin)\n  SASS  sm_75:1\n  PTX   compute_75:1 (ISA 8.4)\n");
  CHECK_HAS(imgcheck_run({"list", "-v", path}).out, "fatbin at 0x");
}
