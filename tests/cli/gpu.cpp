// On a real GPU. Without one, these are skipped.
#include "support/product.hpp"

using namespace testing;

namespace {

std::string nvidia_smi(const std::string& field) {
  return std::string(imgcheck::trim(
      must_run({"nvidia-smi", "-i", "0", "--format=csv,noheader", "--query-gpu=" + field})));
}

}  // namespace

TEST_CASE("host agrees with nvidia-smi") {
  if (skip_unless(has_gpu(), "GPU")) return;
  const Report report({"host"}, {"CUDA_DEVICE_ORDER=PCI_BUS_ID"});
  CHECK(report.status() == 0);
  CHECK(report.at("/driver") == nvidia_smi("driver_version"));
  CHECK(report.at("/gpus/0/name") == nvidia_smi("name"));
  CHECK(report.at("/gpus/0/uuid") == nvidia_smi("uuid"));
  CHECK(report.at("/gpus/0/compute_capability") == nvidia_smi("compute_cap"));
  CHECK(std::stoull(report.at("/gpus/0/memory_free")) <
        std::stoull(report.at("/gpus/0/memory_total")));
}

TEST_CASE(
    "a library for this GPU passes with the test module confirmed, and one for another fails") {
  if (skip_unless(has_gpu() && has_program("nvcc"), "GPU with nvcc")) return;
  const Sandbox box;
  const std::string own = imgcheck::replace_all(nvidia_smi("compute_cap"), ".", "");
  const auto build = [&](const std::string& sm) {
    must_run({"nvcc", "-shared", "-Xcompiler", "-fPIC", "-gencode",
              "arch=compute_" + sm + ",code=sm_" + sm, source_path("kernels/test_module.cu"), "-o",
              box.path("lib.so")});
    return box.path("lib.so");
  };
  const Ran good = imgcheck_run({"--libs", build(own)});
  CHECK(good.status == 0);
  CHECK_HAS(good.out, "test module from SASS, test module from PTX");
  for (const char* variable : {"CUDA_FORCE_PTX_JIT=1", "CUDA_DISABLE_PTX_JIT=1"})
    CHECK(imgcheck_run({"host"}, {variable}).status == 0);
  const Report bad({"--libs", build(own.starts_with('8') ? "90" : "80")});
  CHECK(bad.status() == 1);
  CHECK(bad.problems() == "error:no-kernel-image");
}
