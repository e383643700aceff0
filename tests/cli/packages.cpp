// Which package a file belongs to, and what its failure means for that package.
#include "support/product.hpp"

using namespace testing;

namespace {

void install_torch(const Sandbox& box) {
  box.library("torch/lib/libtorch_cuda.so", "sm_75 sm_80 sm_90");
  box.install("torch", "2.6.0", "torch");
}

}  // namespace

TEST_CASE("an extension that lacks the GPU is named, beside a framework that has it") {
  const Sandbox box;
  install_torch(box);
  box.build("myops/_C.so", {.fatbins = {make_fatbin("sm_70 sm_75", {.toolkit = "10.2"})},
                            .needed = {"libc10.so"}});
  box.install("myops", "1.2.0", "myops");
  const Ran ran = imgcheck_run({box.path(), "--target", "a100,driver=535.104.05"});
  CHECK(ran.status == 1);
  CHECK(ran.out ==
        "a100 (compute capability 8.0, driver 535.104.05): FAIL\n\n"
        "error[no-kernel-image]: myops 1.2.0 has no code for this GPU\n"
        "  in myops/_C.so\n"
        "  has sm_70 sm_75, no PTX; needs sm_80\n"
        "  you would see: no kernel image is available for execution on the device (209)\n"
        "\nto fix:\n"
        "  # rebuild myops 1.2.0 with TORCH_CUDA_ARCH_LIST=\"8.0\" on CUDA 11.0 to 12.9\n");
}

TEST_CASE("the package is found from each kind of record") {
  const Sandbox box;
  const std::string path = box.library("usr/lib/pkg/sub/lib.so", "sm_80");
  std::string version = "1.2";
  Strings source = {path};
  SUBCASE("dist-info above what was asked for") { box.install("pkg", "1.2", "pkg", "usr/lib"); }
  SUBCASE("dist-info with no RECORD") { box.write("usr/lib/pkg-1.2.dist-info/INSTALLER", "pip"); }
  SUBCASE("conda") {
    box.write("usr/conda-meta/pkg-1.2-h0_0.json",
              R"({"depends": [], "files": ["a[1]", "lib/pkg/sub/lib.so"]})");
  }
  SUBCASE("dpkg") {
    box.write("var/lib/dpkg/info/pkg:amd64.list", "/.\n/lib/pkg/sub/lib.so\n");
    box.write("var/lib/dpkg/status",
              "Package: other\nVersion: 9\n\nPackage: pkg\nVersion: 2:1.2\n\n");
    box.link("lib", "usr/lib");
    source = {"--root", box.path()};
  }
  SUBCASE("none") {
    box.write("usr/lib/pkg/__init__.py", "");
    version = "";
  }
  const Report report(source + Strings{"--target", "a100"});
  CHECK(report.file("lib.so", "package") == "pkg");
  CHECK(report.file("lib.so", "version") == version);
}

TEST_CASE("a side library that cannot run is a warning, unless it was asked for by name") {
  const Sandbox box;
  const std::string side =
      box.library("torch/lib/libtorch_cuda_linalg.so", "sm_80 sm_90 sm_100 sm_120");
  install_torch(box);
  CHECK(check(box.path(), "t4").problems() == "warning:no-kernel-image");
  CHECK(check(box.path(), "b200").problems() == "error:no-kernel-image");
  CHECK(check(side, "t4").problems() == "error:no-kernel-image");
}

TEST_CASE("the plan names an official build") {
  const Sandbox box;
  install_torch(box);
  CHECK_HAS(check(box.path(), "rtx5090").at("/sources/0/plan/0/commands"), "pip install torch==2.");
}

TEST_CASE("of variants, the best is judged") {
  const Sandbox box;
  SUBCASE("by name") {
    box.library("bnb/libbnb_cuda118.so", "sm_60 sm_70 sm_80", {.toolkit = "11.8"});
    box.library("bnb/libbnb_cuda130.so", "sm_80 sm_120", {.toolkit = "13.0"});
    box.install("bnb", "1", "bnb");
  }
  SUBCASE("by directory, with no package") {
    box.library("ollama/cuda_v11/libggml.so", "sm_60 sm_70 sm_80", {.toolkit = "11.8"});
    box.library("ollama/cuda_v13/libggml.so", "sm_80 sm_120", {.toolkit = "13.0"});
  }
  for (const char* target : {"v100", "a100,driver=470", "rtx5090"})
    CHECK(check(box.path(), target).verdict() == "pass");
  CHECK(check(box.path(), "h100").problems() == "error:no-kernel-image");
}

TEST_CASE("an accelerator for newer GPUs is off beside a framework that runs, and an error alone") {
  const Sandbox box;
  box.library("flash_attn/ext.so", "sm_80 sm_86");
  box.install("flash_attn", "2.8.0", "flash_attn");
  CHECK(check(box.path(), "t4").problems() == "error:no-kernel-image");
  install_torch(box);
  CHECK(check(box.path(), "t4").problems() == "");
  CHECK(check(box.path(), "t4").feature("flash-attn") == "off");
  CHECK(check(box.path(), "h100").problems() == "error:no-kernel-image");
}

TEST_CASE("loose kernels and archives beside a framework are not held against it") {
  const Sandbox box;
  box.write("cache/k.cubin", cubin("100"));
  CHECK(check(box.path(), "a100").verdict() == "fail");
  box.write("cache/k_sm80.cubin", cubin("80"));
  install_torch(box);
  CHECK(check(box.path(), "a100").verdict() == "pass");
}

TEST_CASE("a CPU-only build is called that") {
  const Sandbox box;
  box.build("torch/lib/libtorch_cpu.so", {});
  box.write("torch/version.py", "__all__ = ['cuda', 'hip']\ncuda = None\nhip = None\n");
  box.install("torch", "2.7.1+cpu", "torch");
  box.build("triton/libtriton.so", {});
  box.install("triton", "3.3.0", "triton");
  const Report report = check(box.path(), "a100");
  CHECK(report.problems() == "error:no-gpu-code");
  CHECK_HAS(report.message("no-gpu-code"), "torch 2.7.1+cpu is the CPU-only build");
  CHECK(check(box.path("triton"), "a100").verdict() == "pass");
}

TEST_CASE("an empty directory is no pass") {
  const Sandbox box;
  CHECK(check(box.path(), "a100").problems() == "error:no-gpu-code");
}

TEST_CASE("a small helper that is built for more GPUs is not the main file of a large package") {
  const Sandbox box;
  box.library("big/libhelper.so", "sm_50 sm_60 sm_70 sm_80 sm_90");
  // Only the first fatbin is opened, so the others can claim to hold more than they do.
  const std::string one = make_fatbin("sm_70 sm_80", {.compression = "zstd"});
  box.build("big/libcore.so",
            {.fatbins = {one, patched(one, 16 + 0x38, std::uint64_t{100} << 20U)}});
  box.install("big", "1.0", "big");
  CHECK(check(box.path(), "h100").problems() == "error:no-kernel-image");
}

TEST_CASE("kernels for Hopper that a serving stack always installs are off on older GPUs") {
  const Sandbox box;
  box.library("deep_ep/_C.so", "sm_90");
  box.install("sgl_deep_ep", "0.1.2", "deep_ep");
  install_torch(box);
  CHECK(check(box.path(), "a100").problems() == "");
  CHECK(check(box.path(), "a100").feature("deep-ep") == "off");
}

TEST_CASE("a fix does not contradict itself") {
  const Sandbox box;
  box.library("tensorflow/lib.so", "sm_70", {.toolkit = "10.1"});
  box.install("tensorflow", "2.3.0", "tensorflow");
  CHECK_HAS(check(box.path(), "l4").at("/sources/0/plan/0/title"), "install tensorflow 2.");
  const Sandbox other;
  CHECK(check(other.library("lib.so", "sm_80", {.toolkit = "13.0"}), "a100,driver=580.10")
            .help("driver-too-old") == "upgrade the driver to 580.65.06 or later");
}

TEST_CASE("modules of one name with other kernels are not variants") {
  const Sandbox box;
  box.library("ops/nms/_C.so", "sm_86", {.kernels = {"nms"}});
  box.library("ops/roi/_C.so", "sm_80 sm_90", {.kernels = {"roi"}});
  box.install("ops", "1.0", "ops");
  CHECK(check(box.path(), "a100").problems() == "warning:no-kernel-image");
  box.library("ops/nms/_C.so", "sm_86", {.kernels = {"roi"}});
  CHECK(check(box.path(), "a100").problems() == "");
}

TEST_CASE("a few kernels for this GPU do not make up for a library that is for newer ones") {
  const Sandbox box;
  const std::string path = box.build(
      "lib.so", {.fatbins = {make_fatbin("sm_75 sm_80 sm_90"), make_fatbin("sm_80"),
                             make_fatbin("sm_90", {.kernels = kernels_named("hopper", 200)})}});
  CHECK(check(path, "a100").coverage() == "none");
}

TEST_CASE("of objects from two toolkits, the newer sets the driver's floor") {
  const Sandbox box;
  const std::string newer =
      make_fatbin("sm_80", {.kernels = kernels_named("new", 10), .toolkit = "13.0"});
  const std::string path = box.build(
      "lib.so", {.fatbins = {make_fatbin("sm_80"), patched<std::uint16_t>(newer, 16 + 0x18, 8)}});
  CHECK(check(path, "a100,driver=575").problems() == "error:driver-too-old");
}
