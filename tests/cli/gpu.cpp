// On a real GPU. Without one, these are skipped.
#include "probe/driver.hpp"
#include "support/product.hpp"

#include <filesystem>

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
  CHECK(bad.at("/targets/0/gpus/0/fatbins_as_predicted") == "1");
}

TEST_CASE("PTX that is newer than the driver is predicted, and refused") {
  if (skip_unless(has_gpu(), "GPU")) return;
  const Sandbox box;
  std::string ptx = read_file(source_path("kernels/test_module.ptx"));
  const std::size_t version = ptx.find(".version");
  ptx.replace(version, ptx.find('\n', version) - version, ".version 9.9");
  const Report report({"--libs", box.write("new.ptx", ptx)});
  INFO(report.json());
  CHECK(report.status() == 1);
  CHECK(report.problems() == "error:ptx-too-new");
  CHECK(report.at("/targets/0/gpus/0/fatbins_as_predicted") == "1");
}

TEST_CASE("PTX whose text is for another GPU than its header says is predicted, and refused") {
  if (skip_unless(has_gpu() && has_program("nvcc"), "GPU with nvcc")) return;
  const Sandbox box;
  must_run({"nvcc", "-fatbin", "-gencode", "arch=compute_121,code=compute_121",
            source_path("kernels/test_module.cu"), "-o", box.path("true.fatbin")});
  constexpr std::size_t kTargetOfFirstEntry = 0x2c;
  const std::string fatbin = box.write(
      "false.fatbin",
      patched<std::uint32_t>(read_file(box.path("true.fatbin")), kTargetOfFirstEntry, 75));
  for (const char* probe : {"--probe=quick", "--probe=full"}) {
    const Report report({"--libs", fatbin, probe});
    INFO(report.json());
    CHECK(report.problems() == "error:invalid-ptx");
    CHECK(report.at("/targets/0/gpus/0/fatbins_as_predicted") == "1");
  }
}

TEST_CASE("the toolkit's stub is the image's fault, and a bad CUDA_VISIBLE_DEVICES the host's") {
  const std::string stub = "/usr/local/cuda/lib64/stubs/libcuda.so";
  if (skip_unless(has_gpu() && std::filesystem::exists(stub), "GPU with a toolkit")) return;
  const Sandbox box;
  box.link("libcuda.so.1", stub);
  const Report stubbed({"host"}, {"LD_LIBRARY_PATH=" + box.path()});
  CHECK(stubbed.status() == 1);
  CHECK(stubbed.at("/findings/0/rule") == "stub-driver");
  for (const auto& [value, words] :
       {std::pair("99", "there is no GPU 99"), {"0,0", "twice"}, {"all", "numbers or UUIDs"}}) {
    const Report hidden({"host"}, {std::string("CUDA_VISIBLE_DEVICES=") + value});
    CHECK(hidden.status() == 3);
    CHECK_HAS(hidden.at("/findings/0/message"), words);
  }
}

TEST_CASE("the full probe passes, and memory that is taken is the host's fault") {
  if (skip_unless(has_gpu(), "GPU")) return;
  CHECK_HAS(imgcheck_run({"host", "--probe=full"}).out, "memory pattern (");
  const imgcheck::Driver driver;
  void* context = nullptr;
  driver.check("cuInit", 0U);
  driver.check("cuDevicePrimaryCtxRetain", &context, 0);
  driver.check("cuCtxSetCurrent", context);
  const imgcheck::DeviceMemory all(driver, driver.free_memory() - (64U << 20U));
  const Report report({"host"});
  CHECK(report.status() == 3);
  CHECK_HAS(report.at("/findings/0/message"), "out of memory");
}

TEST_CASE("--smoke computes on the GPU with this Python's PyTorch") {
  const Ran found = has_gpu() ? run({"python3", "-c", "import torch; print(torch.__path__[0])"})
                              : Ran{.status = 1};
  if (skip_unless(found.status == 0, "GPU with PyTorch")) return;
  const Report report(
      {"--smoke", "--uses=torch", "--libs", std::string(imgcheck::trim(found.out))});
  CHECK(report.status() == 0);
  CHECK(report.feature("torch", "smoke") == "passed");
}
