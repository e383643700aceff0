// This host, with a fake driver for what one healthy GPU cannot show. gpu.cpp uses a real one.
#include "support/product.hpp"

using namespace testing;

namespace {

Strings fake(const std::string& gpus, const std::string& fault = "") {
  return {"LD_LIBRARY_PATH=" + fake_driver_directory(), "FAKE_GPUS=" + gpus, "FAKE_FAULT=" + fault};
}

}  // namespace

TEST_CASE("with no GPU, that is said, with what the code would run on") {
  const Sandbox box;
  const Strings arguments = {"--libs", box.library("lib.so", "sm_80 compute_80")};
  const Ran ran = imgcheck_run(arguments, fake(""));
  CHECK(ran.status == 3);
  CHECK_HAS(ran.out, "error[no-gpu]");
  CHECK_HAS(ran.out, "runs on: 8.0 (A100), 8.6");
  CHECK_HAS(ran.out, "runs after JIT on: 9.0 (H100)");
  CHECK(Report(arguments, fake("")).verdict() == "host-fault");
}

TEST_CASE("with no driver, the advice is to mount one and not to upgrade") {
  const Sandbox box;
  box.write("libcuda.so.1", "");
  const Ran ran = imgcheck_run({"host"}, {"LD_LIBRARY_PATH=" + box.path()});
  CHECK(ran.status == 3);
  CHECK_FALSE(contains(ran.out, "upgrade"));
}

TEST_CASE("the image's fault outranks the host's") {
  const Sandbox box;
  CHECK(Report({"--libs", box.path()}, fake("")).status() == 1);
  CHECK(Report({"--libs", box.write("cut.so", "\177ELF")}, fake("")).status() == 2);
}

TEST_CASE("each model of GPU gets one verdict") {
  const Sandbox box;
  const Report report({"--libs", box.library("lib.so", "sm_75")},
                      fake("GeForce GTX 1080 Ti:61,GeForce RTX 2080 Ti:75,GeForce RTX 2080 Ti:75"));
  CHECK(report.count("/targets") == 2);
  CHECK(report.problems(0) == "error:no-kernel-image");
  CHECK(report.at("/targets/1/verdict") == "pass");
  CHECK(report.count("/targets/1/gpus") == 2);
}

TEST_CASE("a driver that fails, hangs, crashes or computes wrongly is the host's fault") {
  const Sandbox box;
  const Strings arguments = {"--libs", box.library("lib.so", "sm_75"), "--timeout", "2"};
  const std::vector<std::pair<std::string, std::string>> faults = {
      {"cuInit:999", "cuInit returned 999"},
      {"cuInit:crash", "segmentation fault"},
      {"cuLaunchKernel:hang", "did not finish"},
      {"cuLaunchKernel:wrong", "values that the kernel wrote are wrong"}};
  for (const auto& [fault, message] : faults) {
    const Report report(arguments, fake("Tesla T4:75", fault));
    CHECK(report.status() == 3);
    CHECK(report.problems() == "error:probe-failed");
    CHECK_HAS(report.message("probe-failed"), message);
  }
  CHECK(Report(arguments + Strings{"--probe", "off"}, fake("Tesla T4:75", "cuLaunchKernel:crash"))
            .verdict() == "pass");
}
