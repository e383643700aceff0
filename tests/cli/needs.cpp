// What features need besides their libraries: programs, headers, packages and parts of the driver.
#include "support/root.hpp"

using namespace testing;

namespace {

struct Triton : Root {
  Triton() {
    add_triton("12.4");
    uses({"triton"});
  }

  std::string message(const Strings& variables = {}) const {
    return check("a100", variables).message("missing-tool");
  }
};

void add_user_code(const Root& root, const Library& library = {.code = "sm_80"}) {
  root.add(kSite + "/myops/_C.so", library);
  root.package("myops", "1.0", "myops");
}

void add_pyav(const Root& root) {
  root.add(kSite + "/av/libavcodec.so", {.strings = {"libnvidia-encode.so.1", "libnvcuvid.so.1"}});
  root.package("av", "16.0.0", "av");
}

}  // namespace

TEST_CASE("each part of a compiler is looked for") {
  for (const auto& [path, name] : {std::pair("usr/bin/as", "assembler"),
                                   {"usr/bin/ld", "linker"},
                                   {"usr/lib/gcc/any-linux-gnu/12/cc1", "cc1"},
                                   {"usr/lib/gcc/any-linux-gnu/12/crtbeginS.o", "crtbeginS.o"},
                                   {"usr/lib/gcc/any-linux-gnu/12/libgcc.a", "libgcc.a"},
                                   {"usr/include/stdlib.h", "stdlib.h"},
                                   {"usr/include/python3.12/Python.h", "Python.h"},
                                   {"sbin/ldconfig", "ldconfig"}}) {
    const Triton root;
    root.write("usr/lib/gcc/any-linux-gnu/14/crtbeginS.o", "Another gcc's is of no use.");
    must_run({"rm", root.path(path)});
    CHECK_HAS(root.message(), name);
  }
}

TEST_CASE("a program must be able to start") {
  const Triton root;
  SUBCASE("it is not executable") {
    must_run({"chmod", "a-x", root.path(kSite + "/triton/backends/nvidia/bin/ptxas")});
    CHECK_HAS(root.message(), "ptxas is not executable");
  }
  SUBCASE("it lacks a library") {
    root.add("usr/bin/as", {.needed = {"libbfd.so"}});
    CHECK_HAS(root.message(), "cannot start without libbfd.so");
  }
  SUBCASE("it is for another processor") {
    switch_cpu(root.add("usr/bin/as"));
    CHECK_HAS(root.message(), "is for another processor");
  }
}

TEST_CASE("CC names the only compiler that is tried") {
  const Triton root;
  CHECK_HAS(root.message({"CC=gcc-99"}), "CC is set to gcc-99");
  CHECK(root.check("a100", {"CC=/usr/bin/gcc-12"}).problems() == "");
  CHECK_HAS(root.message({"PATH=/opt/none"}), "gcc on PATH");
  root.link("usr/lib/ccache/gcc", "/usr/bin/ccache");
  root.add_program("usr/bin/ccache");
  for (const char* no_name : {"CC=ccache gcc", "CC="})
    CHECK_HAS(root.message({no_name}), "CC is set to");
  const Strings cached = {"PATH=/usr/lib/ccache:/usr/bin"};
  CHECK(root.check("a100", cached).problems() == "");
  must_run({"rm", root.path("usr/bin/gcc")});
  CHECK_HAS(root.message(cached), "cannot find a C compiler");
}

TEST_CASE("a site with no Python of its own takes the headers of the one on the path") {
  const Triton root;
  must_run({"rm", "-r", root.path("opt/venv/bin"), root.path("usr/include/python3.12")});
  CHECK(root.check().help("missing-tool") == "apt-get update && apt-get install -y python3.12-dev");
}

TEST_CASE("a requirement that is not installed is an error only if the import names it") {
  const Root root;
  root.write(kSite + "/myops/__init__.py",
             "import numpy as np\nfrom typing_extensions import Self");
  root.add(kSite + "/myops/_C.so", {.code = "sm_80"});
  root.package("myops", "1.0", "myops", {"numpy>=2", "typing-extensions", "sympy"});
  root.write(kSite + "/typing_extensions.py", "");
  CHECK(root.check().problems() == "error:missing-package");
  CHECK(root.check().help("missing-package") == "pip install 'numpy>=2'");
  root.write("app/numpy/__init__.py", "");
  CHECK(root.check("a100", {"PYTHONPATH=/app"}).problems() == "");
  root.write(kSite + "/hook.pth", "import sys\n");
  CHECK(root.check().problems() == "error:missing-package");
  root.write(kSite + "/app.pth", "/app\n");
  CHECK(root.check().problems() == "");
}

TEST_CASE("a header whose package has lost another is a warning") {
  const Triton root;
  root.write("var/lib/dpkg/info/libc6-dev:amd64.list",
             "/usr/include/stdlib.h\n/usr/include/errno.h\n/usr/share/doc/libc6-dev/copyright\n");
  CHECK(root.check().problems() == "warning:missing-tool");
  CHECK_HAS(root.message(), "libc6-dev is missing errno.h");
  root.write("usr/include/errno.h", "");
  CHECK(root.check().problems() == "");
}

TEST_CASE("Numba needs an NVVM for the GPU, and looks only where CUDA_HOME says") {
  const Root root;

  root.add(kSite + "/numba/_dispatcher.so");
  root.package("numba", "0.61.0", "numba");
  root.add("usr/local/cuda/nvvm/lib64/libnvvm.so", compiler("13.0"));
  root.write("usr/local/cuda/nvvm/libdevice/libdevice.10.bc", "");
  root.uses({"numba.cuda"});
  CHECK(root.check().problems() == "");
  CHECK_HAS(root.check("a100", {"CUDA_HOME=/opt/none"}).message("missing-library"), "NVVM");
  CHECK(root.check("v100").problems() == "error:compiler-too-new");
  CHECK(root.check("a100", {"NUMBA_DISABLE_CUDA=1"}).problems() == "error:feature-disabled");
}

TEST_CASE("video and EGL need their driver capabilities") {
  const Root root;
  add_user_code(root);
  add_pyav(root);
  CHECK(root.check("l4").problems() == "");
  const Report egl = root.check("l4", {"MUJOCO_GL=egl"});
  CHECK(egl.verdict() == "warn");
  CHECK_HAS(egl.message("missing-capability"), "graphics");
  root.uses({"nvenc"});
  CHECK(root.check("l4").problems() == "error:missing-capability");
  const Strings video = {"NVIDIA_DRIVER_CAPABILITIES=compute,video"};
  CHECK(root.check("l4", video).problems() == "");
  CHECK(root.check("l4,driver=550", video).problems() == "error:driver-too-old");
  CHECK(root.check("a100", video).problems() == "error:feature-unavailable");
}

TEST_CASE("PyAV alone does not make an image one for the GPU") {
  const Root root;
  add_pyav(root);
  CHECK(root.check("l4").finding("no-gpu-code", "severity") == "error");
}

TEST_CASE("a function that the driver lacks is an error") {
  const Root root;
  add_user_code(
      root,
      {.code = "sm_80", .needed = {"libcuda.so.1"}, .imports = {"cuInit", "cuGreenCtxDestroy"}});
  const Report old = root.check("a100,driver=535");
  CHECK(old.problems() == "error:driver-lacks-function");
  CHECK_HAS(old.message("driver-lacks-function"), "cuGreenCtxDestroy");
  CHECK_HAS(old.help("driver-lacks-function"), "550");
  CHECK(root.check("a100,driver=550").problems() == "");
}

TEST_CASE("an NCCL plugin that cannot load is a warning, and none at all is no fault") {
  const Root root;
  add_user_code(root, {.code = "sm_80", .needed = {"libnccl.so.2"}});
  root.add(kSystem + "/libnccl.so.2");
  CHECK(root.check().problems() == "");
  root.add(kSystem + "/libnccl-net.so", {.needed = {"libfabric.so.1"}});
  CHECK(root.check().problems() == "warning:missing-library");
  CHECK_HAS(root.check().finding("missing-library", "symptom"), "sockets");
}

TEST_CASE("TensorRT refuses a GPU that it does not know, whatever PTX it has") {
  const Root root;
  root.add(kSite + "/tensorrt/libnvinfer.so.8", {.code = "sm_80 sm_90 compute_90"});
  root.package("tensorrt", "8.5.3.1", "tensorrt");
  CHECK(root.check("h100").problems() == "");
  CHECK(root.check("b200").problems() == "error:gpu-unsupported-by-library");
}

TEST_CASE("a module that __init__.py always imports is core, and one in a try block is not") {
  const auto problems = [](const std::string& source) {
    const Root root;
    root.write(kSite + "/myops/__init__.py", source);
    root.add(kSite + "/myops/fast.so", {.needed = {"libgone.so"}});
    add_user_code(root);
    return root.check().problems();
  };
  for (const char* source : {"from . import fast", "from .fast import add", "import myops.fast",
                             "from myops import (\n  slow,\n  fast as f,\n)"})
    CHECK(problems(source) == "error:missing-library");
  for (const char* source : {"try:\n  from . import fast\nexcept ImportError:\n  pass",
                             "'''\nimport myops.fast\n'''", "# import myops.fast"})
    CHECK(problems(source) == "warning:missing-library");
}
