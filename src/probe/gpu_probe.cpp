#include "probe/gpu_probe.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <array>

#include "probe/libraries.hpp"
#include "probe/test_module.hpp"
#include "util/environment.hpp"
#include "util/format.hpp"
#include "util/parallel.hpp"
#include "util/phrases.hpp"

namespace imgcheck {
namespace {

// CUdevice_attribute
constexpr int kClockRate = 13;
constexpr int kCapabilityMajor = 75;
constexpr int kCapabilityMinor = 76;

std::string read_fatbin(const FatbinLoadTest& test) {
  const Descriptor file(open(test.path.c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC));
  std::string bytes(test.range.size, '\0');
  if (pread(file.get(), bytes.data(), bytes.size(), static_cast<off_t>(test.range.offset)) !=
      static_cast<ssize_t>(bytes.size())) {
    throw CallFailed("read", 0, test.path + " changed while it was being checked");
  }
  return bytes;
}

/// Whether the driver objects to the code, as against being unable to load any.
bool is_about_the_code(int result) {
  return has(std::vector{0, 1, 200, 209, 218, 222, 223, 300, 302, 303, 500}, result);
}

SharedLibrary load(const LibraryLoadTest& test) {
  for (const std::string& file : test.files) const SharedLibrary dependency(file);
  return SharedLibrary(test.files.back());
}

}  // namespace

bool GpuProbe::describe() {
  return recorder_.step(kDescribeStep, [&] {
    std::array<char, 256> name{};
    std::size_t memory = 0;
    driver_.check("cuDeviceGet", &device_, index_);
    driver_.check("cuDeviceGetName", name.data(), static_cast<int>(name.size() - 1), device_);
    recorder_.send({.name = name.data()});
    sm_ = driver_.attribute(device_, kCapabilityMajor) * 10 +
          driver_.attribute(device_, kCapabilityMinor);
    recorder_.send({.sm = sm_});
    recorder_.send({.clock_mhz = driver_.attribute(device_, kClockRate) / 1000});
    driver_.check("cuDeviceTotalMem_v2", &memory, device_);
    recorder_.send({.total_memory = memory});
    if (driver_.library().has("cuDeviceGetUuid")) recorder_.send({.uuid = uuid()});
    return "";
  });
}

std::string GpuProbe::uuid() const {
  std::array<unsigned char, 16> bytes{};
  driver_.check("cuDeviceGetUuid", bytes.data(), device_);
  std::string result = "GPU";
  for (std::size_t at = 0; at < bytes.size(); ++at) {
    result += text("{}{:02x}", at % 2 == 0 && at <= 10 && at != 2 ? "-" : "", bytes.at(at));
  }
  return result;
}

void GpuProbe::enter_context() const {
  void* context = nullptr;
  driver_.check("cuDevicePrimaryCtxRetain", &context, device_);
  driver_.check("cuCtxSetCurrent", context);
}

bool GpuProbe::create_context() const {
  return recorder_.step(kContextStep, [&] {
    enter_context();
    recorder_.send({.free_memory = driver_.free_memory()});
    return "";
  });
}

bool GpuProbe::run_test_module() const {
  if (!recorder_.step(kSassStep, [&] { return run_test_module_from_sass(driver_, sm_); }))
    return false;
  if (Environment::of_this_process().get("CUDA_DISABLE_PTX_JIT") != "1")
    return recorder_.step(kPtxStep, [&] { return run_test_module_from_ptx(driver_); });
  recorder_.skip(kPtxStep, "CUDA_DISABLE_PTX_JIT=1");
  return true;
}

bool GpuProbe::load_fatbins(const std::vector<FatbinLoadTest>& tests) const {
  return tests.empty() || recorder_.step(kFatbinStep, [&] {
    for (std::size_t index = 0; index < tests.size(); ++index) {
      void* module = nullptr;
      const int result =
          driver_.try_call("cuModuleLoadData", &module, read_fatbin(tests[index]).c_str());
      if (!is_about_the_code(result)) driver_.fail("cuModuleLoadData", result);
      if (result == 0) driver_.check("cuModuleUnload", module);
      recorder_.send({.fatbin_results = {{index, result}}});
      if (index % 64 == 63)
        recorder_.send({.progress = text("fatbin {} of {}", with_commas(index + 1),
                                         with_commas(tests.size()))});
    }
    return "";
  });
}

bool GpuProbe::try_library(const LibraryLoadTest& test, bool is_full) const {
  const std::string& path = test.files.back();
  const bool is_cudnn = test.name == kCudnnStep;
  const auto once = [&] {
    const SharedLibrary library = load(test);
    enter_context();
    recorder_.send(
        {.library_versions = {{path, (is_cudnn ? cudnn_version : cublas_version)(library)}}});
    (is_cudnn ? convolve_once : multiply_matrices)(driver_, library);
    return "";
  };
  const auto every_way = [&] {
    return convolve_every_way(driver_, load(test), [&] { recorder_.send({.progress = ""}); });
  };
  if (recorder_.step(test.name, once, path) &&
      (!is_cudnn || !is_full || recorder_.step(kConvolutionStep, every_way, path)))
    return true;
  // Neither library says so when memory is what it lacks.
  if (std::array<std::size_t, 2> memory{};
      driver_.try_call("cuMemGetInfo_v2", memory.data(), &memory[1]) == 0)
    recorder_.send({.free_memory = memory[0]});
  return false;
}

ProbePlan GpuProbe::plan_in(const ProbeRequest& request) const {
  const auto found = request.plans.find(index_);
  return found != request.plans.end() ? found->second : ProbePlan{.library_sets = {{}}};
}

void GpuProbe::run_in_turn(Requests& requests) const {
  if (create_context() && run_test_module()) follow(requests.await_plans());
}

void GpuProbe::run_side_by_side(Requests& requests) const {
  parallel_for(2, 2, [&](std::size_t half) {
    if (half == 0) {
      if (create_context() && run_test_module())
        load_fatbins(plan_in(requests.await_plans()).fatbins);
    } else {
      const std::vector<LibraryLoadTest>& expected = requests.await_expected_libraries();
      try_libraries_side_by_side(
          expected.empty() ? plan_in(requests.await_plans()).library_sets.front() : expected);
    }
  });
}

void GpuProbe::try_libraries_side_by_side(const std::vector<LibraryLoadTest>& tests) const {
  // cuDNN opens cuBLAS by its name, and must find the job's copy already loaded. While cuDNN opens
  // its parts it holds the loader's lock, for which the start of cuBLAS would have to wait.
  for (const LibraryLoadTest& test : tests) {
    const auto load_it = [&] {
      const SharedLibrary library = load(test);
      if (test.name == kCublasStep) {
        enter_context();
        start_cublas(library);
      }
      return "";
    };
    if (!recorder_.step(test.name, load_it, test.files.back())) return;
  }
  parallel_for(tests.size(), static_cast<unsigned>(tests.size()),
               [&](std::size_t index) { try_library(tests[index], false); });
}

void GpuProbe::follow(const ProbeRequest& request) const {
  const ProbePlan plan = plan_in(request);
  if (!load_fatbins(plan.fatbins)) return;
  const auto start = Clock::now();
  for (int round = 1;; ++round) {
    bool is_well = round == 1 || run_test_module();
    for (const LibraryLoadTest& test : plan.library_sets.front())
      is_well = is_well && try_library(test, request.is_full);
    is_well = is_well && (!request.tests_memory || recorder_.step(kMemoryStep, [&] {
                return test_free_memory(driver_, sm_);
              }));
    if (request.soak_seconds <= 0) return;
    const double spent = std::chrono::duration<double>(Clock::now() - start).count();
    recorder_.send({.progress = text("round {}, {:.0f} of {:.0f} seconds", round, spent,
                                     request.soak_seconds)});
    if (is_well && spent < request.soak_seconds) continue;
    recorder_.step("soak", [&] {
      return text("{} in {:.0f} seconds", counted(is_well ? round : round - 1, "good round"),
                  spent);
    });
    return;
  }
}

}  // namespace imgcheck
