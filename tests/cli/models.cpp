// TensorRT engines, AOTInductor models, and caches of compiled kernels.
#include "support/root.hpp"

using namespace testing;

namespace {

class Server : public Root {
 public:
  explicit Server(const std::string& tensorrt, const std::string& library = "libnvinfer") {
    add(kSystem + "/" + library + ".so." + tensorrt, {.soname = library + ".so.1"});
  }

  std::string problems_with(const std::string& plan, const std::string& target) const {
    write("models/net.plan", plan);
    return check(target).problems();
  }
};

constexpr const char* kCannotRun = "error:model-mismatch";
constexpr const char* kMayNotRun = "warning:model-mismatch";

void add_aot_model(const Root& root, const std::string& name, const std::string& target) {
  const Sandbox unpacked;
  for (const std::string kernel : {"first", "second"})
    unpacked.write("m/data/aotinductor/model/" + kernel + ".cubin",
                   cubin(target, {.kernels = {kernel}}));
  root.write(name, "");
  must_run({"/usr/bin/python3", "-m", "zipfile", "-c", root.path(name), unpacked.path("m")});
}

}  // namespace

TEST_CASE("an engine's mismatch is an error unless a compatibility option could cover it") {
  const Server server("10.3.0");
  CHECK(server.problems_with(engine({10, 3, 0}, 80), "a100") == "");
  CHECK(server.problems_with(engine({10, 3, 0}, 86), "a100") == kMayNotRun);
  CHECK(server.problems_with(engine({10, 3, 0}, 75), "a100") == kCannotRun);
  CHECK(server.problems_with(engine({10, 3, 0}, 80), "t4") == kCannotRun);
  CHECK(server.problems_with(engine({10, 0, 1}, 80), "a100") == kMayNotRun);
  CHECK(server.problems_with(engine({10, 9, 0}, 80), "a100") == kCannotRun);
  CHECK(server.problems_with("ptrt" + std::string(0x200, '\0'), "a100") == kCannotRun);
  CHECK(server.problems_with(engine({10, 3, 0}, 80).replace(0x1c, 1, "u"), "a100") == kCannotRun);
  CHECK(server.problems_with(engine({10, 3, 0}, 80).substr(0, 400), "a100") ==
        "error:unreadable-file");
  const std::string metadata("\7\0\0\0{\"a\":1}", 11);
  CHECK(server.problems_with(metadata + engine({10, 3, 0}, 75), "a100") == kCannotRun);
}

TEST_CASE("one finding names both the version and the GPU, and says to export again") {
  const Server server("11.0.0");
  CHECK(server.problems_with(engine({8, 6, 1}, 86), "h100") == kMayNotRun);
  const Report report = server.check("h100");
  CHECK(report.finding("model-mismatch", "required") ==
        R"({"gpu":"compute capability 8.6","version":"8.6.1"})");
  CHECK(report.help("model-mismatch").starts_with("export the model again"));
}

TEST_CASE("the GPU of an engine whose layout was never seen is unchecked") {
  const Server server("10.13.0");
  CHECK(server.problems_with(engine({10, 13, 0}, 75), "a100") == "");
  CHECK(server.check().at("/sources/0/unchecked/0/kind") == "model");
}

TEST_CASE("a TensorRT-RTX engine lists its GPUs, and needs its very version") {
  const Server server("1.7.1", "libtensorrt_rtx");
  const auto rtx = [](char minor, int mask) {
    return patched("v" + engine({1, minor, 1}, 0).substr(1), 0x20, mask);
  };
  CHECK(server.problems_with(rtx(7, 0x11), "t4") == "");
  CHECK(server.problems_with(rtx(7, 0x11), "l4") == kCannotRun);
  CHECK(server.problems_with(rtx(6, 0x11), "t4") == kCannotRun);
  CHECK(server.problems_with(rtx(7, 0x7e), "h100") == kMayNotRun);
  CHECK(server.problems_with(rtx(7, 0x7e), "t4") == kCannotRun);
}

TEST_CASE("of one model for each GPU, one that fits is enough") {
  const Server server("10.3.0");
  server.write("models/net_t4.plan", engine({10, 3, 0}, 75));
  server.write("models/net_a100.plan", engine({10, 3, 0}, 80));
  server.write("other/sm75/net.plan", engine({10, 3, 0}, 75));
  server.write("other/sm80/net.plan", engine({10, 3, 0}, 80));
  CHECK(server.check("t4").verdict() == "pass");
  CHECK(server.check("a100").verdict() == "pass");
  CHECK(server.check("l4").verdict() == "fail");
  server.write("third/1/net.plan", engine({10, 3, 0}, 75));
  CHECK(server.check("a100").problems() == kCannotRun);
}

TEST_CASE("another model in the same directory does not stand in for one that cannot run") {
  const Server server("10.3.0");
  server.write("models/encoder.plan", engine({10, 3, 0}, 80));
  server.write("models/decoder.plan", engine({10, 3, 0}, 75));
  CHECK(server.check("a100").problems() == kCannotRun);
  server.write("models/decoder.Ampere.sm_80.plan", engine({10, 3, 0}, 80));
  CHECK(server.check("a100").verdict() == "pass");
}

TEST_CASE("an AOTInductor package is judged by its cubins, also beside a framework") {
  const Root root;
  root.add_torch();
  add_aot_model(root, "models/h100.pt2", "90a");
  CHECK(root.check("h100").verdict() == "pass");
  const Report report = root.check("a100");
  CHECK(report.problems() == kCannotRun);
  CHECK(report.finding("model-mismatch", "path").starts_with("/models/h100.pt2!/m/data/"));
  CHECK_HAS(report.help("model-mismatch"), "aoti_compile_and_package");
  CHECK(check(root.path("models/h100.pt2"), "a100").problems() == kCannotRun);
  add_aot_model(root, "models/a100.pt2", "80");
  CHECK(root.check("a100").verdict() == "pass");
}

TEST_CASE("a cache of Triton or Inductor never fails a check") {
  const Root root;
  root.add("app/lib.so", {.code = "sm_80"});
  root.write("root/.triton/cache/AB/cut.cubin", cubin("90a").substr(0, 99));
  root.add("tmp/torchinductor_app/ab/c.so", {.code = "sm_90", .needed = {"libgone.so"}});
  root.write("own/KEY/kernel.cubin", cubin("90a"));
  root.write("own/KEY/__grp__kernel.json", "{}");
  CHECK(root.check().count("/targets/0/findings") == 0);
  CHECK(check(root.path("own"), "a100").verdict() == "pass");
}
