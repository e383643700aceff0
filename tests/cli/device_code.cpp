// One file's code against a GPU and a driver: failures that people really met.
#include "support/product.hpp"

using namespace testing;

namespace {

Report one_fatbin(const std::string& entries, const std::string& target,
                  const FatbinOptions& options = {}, const Strings& more = {}) {
  const Sandbox box;
  return check(box.library("lib.so", entries, options), target, more);
}

}  // namespace

TEST_CASE("a GPU newer than the build needs a newer build") {
  const Report report = one_fatbin("sm_50 sm_60 sm_70 sm_80 sm_90", "RTX 5090");
  CHECK(report.status() == 1);
  CHECK(report.problems() == "error:no-kernel-image");
  CHECK(report.coverage() == "none");
  CHECK_HAS(report.message("no-kernel-image"),
            "has sm_50 sm_60 sm_70 sm_80 sm_90, no PTX; needs sm_120");
  CHECK_HAS(report.help("no-kernel-image"), "CUDA 12.8 or later");
}

TEST_CASE("a GPU older than the build needs an older build") {
  for (const char* toolkit : {"12.8", "13.0"}) {
    const Report report =
        one_fatbin("sm_75 sm_80 sm_120 compute_120", "GTX 1080 Ti", {.toolkit = toolkit});
    CHECK(report.problems() == "error:no-kernel-image");
    CHECK_HAS(report.help("no-kernel-image"), "older");
  }
}

TEST_CASE("a range of targets has holes") {
  CHECK(one_fatbin("sm_50 sm_70 sm_80", "6.1").problems() == "error:no-kernel-image");
  CHECK(one_fatbin("sm_80 sm_90a sm_100a", "b300").problems() == "error:no-kernel-image");
  CHECK(one_fatbin("sm_86", "a100").problems() == "error:no-kernel-image");
  CHECK(one_fatbin("sm_86", "l4").verdict() == "pass");
}

TEST_CASE("GB10 runs code for 12.0") {
  for (const char* entry : {"sm_120", "sm_120f"})
    CHECK(one_fatbin(entry, "gb10,cpu=x86_64").verdict() == "pass");
}

TEST_CASE("a discrete GPU's code on Orin is a warning") {
  CHECK(one_fatbin("sm_80", "Jetson Orin,cpu=x86_64").problems() == "warning:tegra-unsupported");
  // No JetPack for this board has CUDA 12.
  CHECK_HAS(one_fatbin("sm_53", "Jetson Nano,cpu=x86_64").problems(), "error:driver-too-old");
}

TEST_CASE("kernels that a profile says are for one GPU are not missed on another") {
  const Sandbox box;
  const auto problems_with = [&](const std::string& kernel) {
    return check(box.build("lib.so", {.fatbins = {make_fatbin("sm_75 sm_100"),
                                                  make_fatbin("sm_75", {.kernels = {kernel}})}}),
                 "b200")
        .problems();
  };
  CHECK(problems_with("_ZN9turbomind4gemm11gemm_kernelINS0_4Sm75EEEvv") == "");
  CHECK(problems_with("_ZN5other4gemm11gemm_kernelINS0_4Sm75EEEvv") != "");
}

TEST_CASE("PTX that the driver cannot read") {
  const Sandbox box;
  const FatbinOptions marlin = {.kernels = {"marlin"}};
  const std::string path =
      box.build("lib.so", {.fatbins = {make_fatbin("sm_80 sm_90"), make_fatbin("sm_80 sm_90"),
                                       make_fatbin("sm_80 compute_80@8.8", marlin)}});
  const Report report = check(path, "h100,driver=570");
  CHECK(report.problems() == "warning:ptx-too-new");
  CHECK(report.coverage() == "partial");
  CHECK_HAS(report.message("ptx-too-new"), "1 of 3 fatbins");
  CHECK_HAS(report.message("ptx-too-new"), "marlin");
  CHECK_HAS(report.help("ptx-too-new"), "575");
  CHECK(check(path, "h100,driver=575").finding("ptx-jit", "severity") == "note");
  CHECK(one_fatbin("sm_80 compute_80@8.8", "h100,driver=570").problems() == "error:ptx-too-new");
}

TEST_CASE("JIT is a warning, with its time and what becomes of the cache") {
  const auto message = [](const std::string& setting) {
    return one_fatbin("sm_50 compute_50", "a100", {.kernels = kernels_named("kernel", 60000)},
                      {"--env", setting})
        .message("ptx-jit");
  };
  CHECK_HAS(message("A=1"), "about 7 seconds");
  CHECK_HAS(message("A=1"), "lost with the container");
  CHECK_HAS(message("CUDA_CACHE_PATH=/cache"), "lasts if CUDA_CACHE_PATH (/cache)");
  CHECK_HAS(message("CUDA_CACHE_MAXSIZE=1000"), "too small");
  CHECK_HAS(message("CUDA_CACHE_DISABLE=1"), "every start");
  const Report report = one_fatbin("sm_50 compute_50!", "a100");
  CHECK(report.status() == 0);
  CHECK(report.verdict() == "warn");
  CHECK(report.coverage() == "jit");
}

TEST_CASE("the JIT variables are judged") {
  CHECK(
      one_fatbin("sm_70 compute_70", "a100", {}, {"--env", "CUDA_DISABLE_PTX_JIT=1"}).problems() ==
      "error:jit-disabled");
  const Report forced = one_fatbin("sm_80", "a100", {}, {"--env", "CUDA_FORCE_PTX_JIT=1"});
  CHECK(forced.help("no-kernel-image") == "unset CUDA_FORCE_PTX_JIT");
}

TEST_CASE("minor version compatibility holds from CUDA 11 on") {
  CHECK(one_fatbin("sm_80", "a100,driver=535", {.toolkit = "12.9"}).verdict() == "pass");
  CHECK(one_fatbin("sm_80", "a100,driver=525.60.11", {.toolkit = "12.9"}).problems() ==
        "error:driver-too-old");
  CHECK(one_fatbin("sm_70", "v100,driver=418", {.toolkit = "10.2"}).problems() ==
        "error:driver-too-old");
  CHECK(one_fatbin("sm_70", "v100,driver=450", {.toolkit = "11.8"}).verdict() == "pass");
}

TEST_CASE("zstd needs driver 550") {
  const FatbinOptions options = {.toolkit = "12.9", .compression = "zstd"};
  const Report report = one_fatbin("sm_80", "a100,driver=535", options);
  CHECK(report.problems() == "error:compression-too-new");
  CHECK_HAS(report.finding("compression-too-new", "symptom"), "device kernel image is invalid");
  CHECK(one_fatbin("sm_80", "a100,driver=550", options).verdict() == "pass");
  CHECK(one_fatbin("sm_80", "a100", options).at("/targets/0/oldest_driver") == "550.54.14");
}

TEST_CASE("each sign of CUDA 13 sets the driver's floor") {
  const Sandbox box;
  ElfRecipe elf = {.fatbins = {make_fatbin("sm_80")}};
  SUBCASE("the toolkit of its cubins") {
    elf.fatbins = {make_fatbin("sm_80", {.toolkit = "13.0"})};
  }
  SUBCASE("the runtime that it links") { elf.needed = {"libcudart.so.13"}; }
  SUBCASE("a bundled runtime") { elf.needed = {"libcudart-0123abcd.so.13"}; }
  SUBCASE("another library that it links") { elf.needed = {"libcufft.so.12"}; }
  SUBCASE("the runtime that it opens") { elf.strings = {"libcudart.so.13"}; }
  SUBCASE("no kernels, only cuBLAS") { elf = {.needed = {"libcublas.so.13"}}; }
  const Report report = check(box.build("lib.so", elf), "a100,driver=575");
  CHECK(report.problems() == "error:driver-too-old");
  CHECK_HAS(report.help("driver-too-old"), "580.65.06");
  CHECK(check(box.path("lib.so"), "a100,driver=580").verdict() == "pass");
}

TEST_CASE("of several runtimes that a program tries, the oldest will do") {
  const Sandbox box;
  const ElfRecipe elf = {.fatbins = {make_fatbin("sm_80")},
                         .strings = {"libcudart.so.13", "libcudart.so.12"}};
  CHECK(check(box.build("lib.so", elf), "a100,driver=575").verdict() == "pass");
}

TEST_CASE("drivers drop GPUs, and do not know newer ones") {
  const FatbinOptions old = {.toolkit = "11.4"};
  CHECK(one_fatbin("sm_70", "v100,driver=590", old).problems() ==
        "error:gpu-unsupported-by-driver");
  CHECK(one_fatbin("sm_37", "k80,driver=525", old).problems() == "error:gpu-unsupported-by-driver");
  CHECK(one_fatbin("sm_100", "b200,driver=550", old).problems() ==
        "error:gpu-unsupported-by-driver");
  const Report assumed = one_fatbin("sm_37", "k80", old);
  CHECK(assumed.verdict() == "pass");
  CHECK(assumed.at("/targets/0/driver") == "470.256.02");
  CHECK(assumed.at("/targets/0/driver_assumed") == "true");
}

TEST_CASE("a GPU or driver newer than the matrix is judged by the general rules") {
  const Report gpu = one_fatbin("sm_90 compute_90!", "sm_150");
  CHECK(gpu.problems() == "warning:ptx-jit");
  CHECK(gpu.finding("unknown-target", "severity") == "note");
  CHECK(one_fatbin("compute_80@12.0!", "a100,driver=900.1").problems() == "warning:ptx-jit");
}

TEST_CASE("code for the other processor") {
  const Sandbox box;
  const std::string path = box.library("lib.so", "sm_90");
  CHECK(check(path, "gh200").problems() == "error:wrong-cpu");
  switch_cpu(path);
  CHECK(check(path, "gh200").verdict() == "pass");
  CHECK(check(path, "h100").at("/targets/0/cpu") == "aarch64");
  CHECK(check(path, "p5.48xlarge").problems() == "error:wrong-cpu");
}

TEST_CASE("an x86-64 library in an arm64 image is named") {
  const Sandbox box;
  box.write("etc/os-release", "ID=test\n");
  switch_cpu(box.build("lib/ld-linux-aarch64.so.1", {}));
  box.build("opt/lib.so", {.fatbins = {make_fatbin("sm_90")}, .flags = {"-shared", "-nostdlib"}});
  CHECK(check(box.path(), "h100").finding("wrong-cpu", "path") == "/opt/lib.so");
}
