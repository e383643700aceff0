// Libraries that are missing, or of which the wrong copy is loaded.
#include <filesystem>

#include "support/root.hpp"

using namespace testing;

namespace {

const std::string kWheels = "$ORIGIN/../../nvidia";

/// cuDNN 9: a dispatcher that opens its parts by name.
void add_cudnn(const Root& root, const std::string& directory, int minor) {
  const Strings parts = {"graph", "ops", "engines_tensor_ir"};
  Library dispatcher{.runpath = "$ORIGIN"};
  for (const std::string& part : parts) {
    dispatcher.strings.push_back("libcudnn_" + part + ".so.9");
    root.add(directory + "/" + dispatcher.strings.back(),
             {.source = "const int cudnn_" + part +
                        "_version = " + std::to_string(9 << 16 | minor << 8 | 2) + ";"});
  }
  root.add(directory + "/libcudnn.so.9", dispatcher);
}

void add_torch_with_cudnn(const Root& root, int minor) {
  root.add_torch({.needed = {"libcudnn.so.9"}, .runpath = kWheels + "/cudnn/lib"});
  add_cudnn(root, kSite + "/nvidia/cudnn/lib", minor);
}

}  // namespace

TEST_CASE("a library of another version is named") {
  const Root root;
  root.add("app/libprovider.so", {.code = "sm_80", .needed = {"libcublasLt.so.11"}});
  root.add(kSystem + "/libcublasLt.so.12");
  const Report report = root.check();
  CHECK(report.problems() == "error:missing-library");
  CHECK_HAS(report.message("missing-library"), "libcublasLt.so.12");
  CHECK_HAS(report.help("missing-library"), "cuBLAS for CUDA 11");
}

TEST_CASE("a library in a wheel that nothing puts on the path is pointed at") {
  const Root root;
  root.add(kSite + "/app/libprovider.so", {.code = "sm_80", .needed = {"libcublas.so.12"}});
  root.add(kSite + "/nvidia/cublas/lib/libcublas.so.12");
  const std::string directory = "/" + kSite + "/nvidia/cublas/lib";
  CHECK(root.check().problems() == "error:missing-library");
  CHECK(root.check().help("missing-library") == "add " + directory + " to LD_LIBRARY_PATH");
  const Report fixed = root.check("a100", {"LD_LIBRARY_PATH=" + directory});
  CHECK(fixed.verdict() == "pass");
  CHECK(fixed.library("libcublas.so.12", "reason") == "LD_LIBRARY_PATH");
}

TEST_CASE("a root sees neither the checker's environment nor its files") {
  const Root root;
  root.add("app/lib.so", {.code = "sm_80", .needed = {"libdep.so", "libc.so.6"}});
  root.add("extra/libdep.so");
  root.link(kSystem + "/libc.so.6", "../../../../../../../../../" + kSystem + "/libm.so.6");
  const Report report({"-v", "--root", root.path(), "--target", "a100"},
                      {"LD_LIBRARY_PATH=/extra:" + root.path("extra")});
  CHECK(report.library("libdep.so") == "null");
  CHECK(report.library("libc.so.6") == "null");
}

TEST_CASE("ld.so.conf counts where the runtime rebuilds the cache, and the cache elsewhere") {
  const Root root;
  root.add("app/lib.so", {.code = "sm_80", .needed = {"libdep.so.1"}});
  root.add("extra/libdep.so.1");
  root.write("etc/ld.so.conf.d/extra.conf", "/extra # comment\n");
  CHECK(root.check().library("libdep.so.1", "reason") == "ld.so.conf");
  CHECK(root.check("a100,runtime=apptainer").problems() == "error:missing-library");
  if (run({"/sbin/ldconfig", "-r", root.path()}).status != 0) return;  // It needs chroot.
  CHECK(root.check("a100,runtime=apptainer").library("libdep.so.1", "reason") == "ld.so.cache");
}

TEST_CASE("an extension needs no path to its framework, but does need the framework") {
  const Root root;
  root.add(kSite + "/myops/_C.so", {.code = "sm_80", .needed = {"libtorch_cuda.so"}});
  CHECK(root.check().problems() == "error:missing-library");
  root.add_torch();
  CHECK(root.check().verdict() == "pass");
}

TEST_CASE("Python environments are judged apart") {
  const Root root;
  root.add_torch();
  root.add("opt/other/lib/python3.12/site-packages/myops/_C.so",
           {.code = "sm_80", .needed = {"libtorch_cuda.so"}});
  root.write("opt/other/pyvenv.cfg", "include-system-site-packages = false\n");
  CHECK(root.check().finding("missing-library", "package") == "myops");
}

TEST_CASE("what is optional, or loaded by nothing, is a note at most") {
  const Root root;
  add_torch_with_cudnn(root, 10);
  SUBCASE("an optional cuDNN engine") {
    std::filesystem::remove(root.path(kSite + "/nvidia/cudnn/lib/libcudnn_engines_tensor_ir.so.9"));
  }
  SUBCASE("TensorRT") { root.add("app/lib.so", {.code = "sm_80", .strings = {"libnvinfer.so.8"}}); }
  SUBCASE("another toolkit") {
    root.add("usr/local/cuda-10.1/lib64/libcublas.so.10",
             {.code = "sm_70", .needed = {"libgone.so"}});
  }
  SUBCASE("a broken library that is no GPU code") {
    root.add(kSystem + "/libother.so", {.needed = {"libgone.so"}});
  }
  CHECK(root.check().verdict() == "pass");
}

TEST_CASE("a part of cuDNN that is gone is an error") {
  const Root root;
  add_torch_with_cudnn(root, 10);
  std::filesystem::remove(root.path(kSite + "/nvidia/cudnn/lib/libcudnn_ops.so.9"));
  CHECK(root.check().problems() == "error:missing-library");
  CHECK_HAS(root.check().message("missing-library"), "libcudnn_ops.so.9");
}

TEST_CASE("TensorFlow needs the libraries that it opens by name") {
  const Root root;
  root.add(kSite + "/tensorflow/python/_pywrap_tensorflow_internal.so",
           {.code = "sm_80", .toolkit = "11.2"});
  root.write(kSite + "/tensorflow/python/platform/build_info.py",
             "build_info = {'cuda_version': '11.2', 'cudnn_version': '8'}");
  root.package("tensorflow", "2.6.0", "tensorflow");
  for (const char* name : {"cudart.so.11.0", "cublas.so.11", "cublasLt.so.11", "cufft.so.10",
                           "cusolver.so.11", "cusparse.so.11"})
    root.add(kSystem + "/lib" + name);
  CHECK_HAS(root.check().message("missing-library"), "libcudnn.so.8");
  root.add(kSystem + "/libcudnn.so.8");
  CHECK(root.check().finding("compiler-missing", "severity") == "note");
  root.write(kSite + "/tensorflow-2.6.0.dist-info/METADATA", "Name: tensorflow\nVersion: 2.11.0\n");
  CHECK(root.check().problems() == "warning:compiler-missing");
  root.write("cuda/nvvm/libdevice/libdevice.10.bc", "BC");
  CHECK(root.check("a100", {"XLA_FLAGS=--other --xla_gpu_cuda_data_dir=/cuda"}).verdict() ==
        "pass");
}

TEST_CASE("an older nvJitLink ahead of the wheel's names both copies and the variable") {
  const Root root;
  const std::string good =
      root.add(kSite + "/nvidia/nvjitlink/lib/libnvJitLink.so.12",
               {.exports = {"__nvJitLinkAddData_12_4"}, .version = "libnvJitLink.so.12"});
  root.add("usr/local/cuda/lib64/libnvJitLink.so.12",
           {.exports = {"__nvJitLinkAddData_12_1"}, .version = "libnvJitLink.so.12"});
  root.add(kSite + "/nvidia/cusparse/lib/libcusparse.so.12",
           {.runpath = "$ORIGIN/../../nvjitlink/lib",
            .imports = {"__nvJitLinkAddData_12_4"},
            .against = {good}});
  root.add_torch({.needed = {"libcusparse.so.12"}, .runpath = kWheels + "/cusparse/lib"});
  CHECK(root.check().verdict() == "pass");
  const Report report = root.check("a100", {"LD_LIBRARY_PATH=/usr/local/cuda/lib64"});
  CHECK(report.problems() == "error:missing-symbol");
  for (const char* part : {"__nvJitLinkAddData_12_4", "/usr/local/cuda/lib64/libnvJitLink.so.12",
                           "nvjitlink/lib/libnvJitLink.so.12", "LD_LIBRARY_PATH"}) {
    CHECK_HAS(report.message("missing-symbol"), part);
  }
  CHECK(report.finding("missing-symbol", "symbols") == R"(["__nvJitLinkAddData_12_4"])");
}

TEST_CASE("two packages that own one file are named") {
  const Root root;
  root.add(kSite + "/nvidia/nccl/lib/libnccl.so.2", {.exports = {"ncclAllReduce"}});
  root.package("nvidia-nccl-cu11", "2.14.3", "nvidia/nccl");
  root.package("nvidia-nccl-cu12", "2.21.5", "nvidia/nccl");
  root.add_torch({.needed = {"libnccl.so.2"},
                  .runpath = kWheels + "/nccl/lib",
                  .imports = {"ncclAllReduce", "ncclCommRegister"}});
  const Report report = root.check();
  CHECK(report.problems() == "error:missing-symbol warning:package-conflict");
  for (const char* part :
       {"ncclCommRegister", "nvidia-nccl-cu11 2.14.3", "nvidia-nccl-cu12 2.21.5"})
    CHECK_HAS(report.message("missing-symbol"), part);
}

TEST_CASE("an extension for the other string ABI is told so, demangled") {
  const Root root;
  root.add_torch({.exports = {"_ZN2at4cuda4failERKSs"}});
  root.add(kSite + "/myops/_C.so",
           {.code = "sm_80",
            .needed = {"libtorch_cuda.so"},
            .imports = {"_ZN2at4cuda4failERKNSt7__cxx1112basic_stringIcSt11char_traitsIcESaIcEEE",
                        "PyLong_FromLong", "cuInit"}});
  const Report report = root.check();
  CHECK(report.problems() == "error:missing-symbol");
  CHECK_HAS(report.message("missing-symbol"), "needs 1 symbol");
  CHECK_HAS(report.message("missing-symbol"), "at::cuda::fail(std::__cxx11::basic_string");
  CHECK_HAS(report.message("missing-symbol"), "_GLIBCXX_USE_CXX11_ABI=1");
  CHECK_HAS(report.help("missing-symbol"), "for torch 2.5.1");
}

TEST_CASE("a symbol version that the loaded copy lacks") {
  for (const auto& [name, version] :
       {std::pair("libc.so.6", "GLIBC_2.32"), {"libstdc++.so.6", "GLIBCXX_3.4.30"}}) {
    const Root root;
    const std::string library = kSystem + "/" + name;
    root.add("app/lib.so",
             {.code = "sm_80",
              .imports = {"f"},
              .against = {root.add(library, {.exports = {"f"}, .version = version})}});
    CHECK(root.check().verdict() == "pass");
    root.add(library, {.exports = {"f"}, .version = "OLDER_1"});
    CHECK(root.check().problems() == "error:missing-symbol");
    CHECK_HAS(root.check().message("missing-symbol"), version);
  }
}

TEST_CASE("the parts of one library come from two installations") {
  const Root root;
  SUBCASE("cuDNN") {
    add_torch_with_cudnn(root, 10);
    add_cudnn(root, "other", 3);
    std::filesystem::remove(root.path("other/libcudnn.so.9"));
  }
  SUBCASE("cuBLAS") {
    root.add(kSite + "/nvidia/cublas/lib/libcublas.so.12",
             {.needed = {"libcublasLt.so.12"}, .runpath = "$ORIGIN"});
    root.add(kSite + "/nvidia/cublas/lib/libcublasLt.so.12");
    root.add("other/libcublasLt.so.12");
    root.add_torch({.needed = {"libcublas.so.12"}, .runpath = kWheels + "/cublas/lib"});
  }
  CHECK(root.check().verdict() == "pass");
  const Report report = root.check("a100", {"LD_LIBRARY_PATH=/other"});
  CHECK(report.problems() == "error:mixed-libraries");
  CHECK(report.help("mixed-libraries") == "remove /other from LD_LIBRARY_PATH");
}

TEST_CASE("cuDNN may be newer than the build's, and not older") {
  const Root root;
  add_torch_with_cudnn(root, 10);
  root.package("torch", "2.5.1", "torch",
               {"nvidia-cudnn-cu12==9.13.0.50; platform_system == 'Linux'"});
  CHECK(root.check().problems() == "error:cudnn-too-old");
  CHECK_HAS(root.check().message("cudnn-too-old"),
            "built with cuDNN 9.13.0, but would load 9.10.2");
  root.package("torch", "2.5.1", "torch", {"nvidia-cudnn-cu12==9.5.1.17"});
  CHECK(root.check().verdict() == "pass");
}

TEST_CASE("torchvision must be for PyTorch's CUDA major, and bitsandbytes follows it") {
  const Root root;
  root.add_torch();
  root.add(kSite + "/bitsandbytes/libbitsandbytes_cuda124.so", {.code = "sm_80"});
  root.add(kSite + "/bitsandbytes/libbitsandbytes_cuda130.so",
           {.code = "sm_80", .needed = {"libcudart.so.13"}, .toolkit = "13.0"});
  root.package("bitsandbytes", "0.45.0", "bitsandbytes");
  CHECK(root.check().verdict() == "pass");
  CHECK(root.check("a100", {"BNB_CUDA_VERSION=130"}).problems() == "error:missing-library");
  CHECK(root.check("a100", {"BNB_CUDA_VERSION=118"}).help("mixed-libraries") ==
        "unset BNB_CUDA_VERSION");
  root.add(kSite + "/torchvision/_C.so", {.code = "sm_80", .toolkit = "11.8"});
  root.package("torchvision", "0.20.1", "torchvision");
  CHECK(root.check().problems() == "error:mixed-libraries");
  CHECK(root.check().finding("mixed-libraries", "package") == "torchvision");
}

TEST_CASE("a combination that JAX is known to refuse") {
  const Root root;
  root.add(kSite + "/jax_plugins/xla_cuda_plugin.so",
           {.code = "sm_90 sm_100", .needed = {"libcublas.so.12"}, .toolkit = "12.9"});
  root.package("jax-cuda12-pjrt", "0.7.0", "jax_plugins");
  root.add(kSite + "/nvidia/cublas/lib/libcublas.so.12");
  root.package("nvidia-cublas-cu12", "12.9.1.4", "nvidia/cublas");
  CHECK_HAS(root.check("b200").message("known-conflict"), "cuBLAS 12.9.1");
  CHECK_FALSE(root.check("h100").has_finding("known-conflict"));
}

TEST_CASE("an unverified GPU excuses missing code, and not a missing library") {
  const Root root;
  root.add("opt/app/lib.so", {.code = "sm_80", .needed = {"libcublas.so.12"}});
  const std::string matrix =
      root.write("tmp/m.toml", "[gpu.X1]\ncapability = '9.0'\nunverified = ['capability']\n");
  CHECK(Report({"--root", root.path(), "--matrix", matrix, "--target=x1"}).problems() ==
        "error:missing-library warning:no-kernel-image");
}

TEST_CASE("a missing library is put to the package that needs it, and not to its users") {
  const Root root;
  root.add(kSite + "/addon/ext.so", {.code = "sm_80", .needed = {"libtorch_cuda.so"}});
  root.package("addon", "1.0", "addon");
  root.add_torch({.needed = {"libcudnn.so.9"}});
  CHECK(root.check().finding("missing-library", "package") == "torch");
}

TEST_CASE("a symbol is not taken for one that differs in its last digit") {
  for (const int others : {0, 40}) {
    const Root root;
    root.add(kSystem + "/libdep.so",
             {.exports = kernels_named("other", others) + Strings{"f_v2", "g_v3"}});
    root.add("app/lib.so", {.code = "sm_80",
                            .needed = {"libdep.so"},
                            .imports = {"f_v1", "f_v2", "f_v3", "g_v2", "g_v3", "g_v4"}});
    const std::string missing = root.check().finding("missing-symbol", "symbols");
    for (const char* name : {"f_v1", "f_v3", "g_v2", "g_v4"}) CHECK_HAS(missing, name);
    for (const char* name : {"f_v2", "g_v3"}) CHECK_FALSE(contains(missing, name));
  }
}

TEST_CASE("a library that is named by a link has the link's directory for its $ORIGIN") {
  const Root root;
  root.add("store/libapp.so", {.code = "sm_80", .needed = {"libdep.so"}, .runpath = "$ORIGIN"});
  root.link("app/libapp.so", "../store/libapp.so");
  root.add("app/libdep.so");
  CHECK(Report({"--libs", root.path("app/libapp.so"), "--target=a100"}).verdict() == "pass");
  CHECK(Report({"--root", root.path(), "--libs=/app/libapp.so", "--target=a100"}).verdict() ==
        "pass");
  CHECK(Report({"--libs", root.path("store/libapp.so"), "--target=a100"}).verdict() == "fail");
}

TEST_CASE("a library that is only in glibc-hwcaps is found") {
  const Root root;
  root.add("app/lib.so", {.code = "sm_80", .needed = {"libdep.so"}});
  root.add(kSystem + "/glibc-hwcaps/x86-64-v2/libdep.so");
  CHECK(root.check().verdict() == "pass");
}

TEST_CASE("a soname that outlasts a CUDA major is to be installed for the build's own") {
  const Root root;
  root.add("app/lib.so", {.code = "sm_80", .needed = {"libcurand.so.10"}});
  CHECK(root.check().help("missing-library") == "install cuRAND for CUDA 12");
}

TEST_CASE("bitsandbytes before 0.50 needs its library for PyTorch's very CUDA") {
  const auto problems = [](const std::string& version, const Strings& variables = {}) {
    const Root root;
    root.add_torch({.toolkit = "12.8"});
    root.add(kSite + "/bitsandbytes/libbitsandbytes_cuda124.so", {.code = "sm_80"});
    root.package("bitsandbytes", version, "bitsandbytes");
    root.write(kSite + "/packaging/__init__.py", "");
    root.package("packaging", "25.0", "packaging");
    return root.check("a100", variables).problems();
  };
  CHECK(problems("0.45.0") == "error:mixed-libraries");
  CHECK(problems("0.45.0", {"BNB_CUDA_VERSION=124"}) == "");
  CHECK(problems("0.50.0") == "");
}

TEST_CASE("ollama's backends find the libraries beside and above them") {
  const Root root;
  root.add("usr/lib/ollama/cuda_v12/libggml-cuda.so",
           {.code = "sm_80", .needed = {"libcudart.so.12", "libggml-base.so"}});
  root.add("usr/lib/ollama/libggml-base.so");
  root.add("usr/lib/ollama/cuda_v13/libcudart.so.12");
  CHECK(root.check().problems() == "error:missing-library");
  root.add("usr/lib/ollama/cuda_v12/libcudart.so.12");
  CHECK(root.check().problems() == "");
}
