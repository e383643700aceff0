#include "probe/child.hpp"

#include <unistd.h>

#include <array>

#include "probe/recorder.hpp"
#include "probe/test_module.hpp"
#include "util/format.hpp"
#include "util/parallel.hpp"

namespace imgcheck {
namespace {

// CUdevice_attribute
constexpr int kClockRate = 13;
constexpr int kCapabilityMajor = 75;
constexpr int kCapabilityMinor = 76;

class GpuProbe {
 public:
  GpuProbe(const Driver& driver, Channel& channel, int index)
      : driver_(driver), recorder_(channel, index), index_(index) {}

  bool describe() {
    return recorder_.step(kDescribeStep, [&] {
      std::array<char, 256> name{};
      std::size_t memory = 0;
      driver_.check("cuDeviceGet", &device_, index_);
      driver_.check("cuDeviceGetName", name.data(), static_cast<int>(name.size() - 1), device_);
      recorder_.fact("name", name.data());
      sm_ = driver_.attribute(device_, kCapabilityMajor) * 10 +
            driver_.attribute(device_, kCapabilityMinor);
      recorder_.fact("sm", std::to_string(sm_));
      recorder_.fact("clock_mhz", std::to_string(driver_.attribute(device_, kClockRate) / 1000));
      driver_.check("cuDeviceTotalMem_v2", &memory, device_);
      recorder_.fact("total_memory", std::to_string(memory));
      if (driver_.library().has("cuDeviceGetUuid")) recorder_.fact("uuid", uuid());
      return "";
    });
  }

  bool create_context() {
    return recorder_.step(kContextStep, [&] {
      void* context = nullptr;
      std::size_t free = 0;
      std::size_t total = 0;
      driver_.check("cuDevicePrimaryCtxRetain", &context, device_);
      driver_.check("cuCtxSetCurrent", context);
      driver_.check("cuMemGetInfo_v2", &free, &total);
      recorder_.fact("free_memory", std::to_string(free));
      return "";
    });
  }

  void run_test_module() {
    if (!recorder_.step(kSassStep, [&] { return run_test_module_from_sass(driver_, sm_); })) return;
    if (Environment::of_this_process().get("CUDA_DISABLE_PTX_JIT") == "1") {
      recorder_.skip(kPtxStep, "CUDA_DISABLE_PTX_JIT=1");
    } else {
      recorder_.step(kPtxStep, [&] { return run_test_module_from_ptx(driver_); });
    }
  }

 private:
  std::string uuid() const {
    std::array<unsigned char, 16> bytes{};
    driver_.check("cuDeviceGetUuid", bytes.data(), device_);
    std::string result = "GPU";
    for (std::size_t at = 0; at < bytes.size(); ++at) {
      result += text("{}{:02x}", at % 2 == 0 && at <= 10 && at != 2 ? "-" : "", bytes.at(at));
    }
    return result;
  }

  const Driver& driver_;
  Recorder recorder_;
  int index_;
  int device_ = 0;
  int sm_ = 0;
};

void probe(Channel& channel, const Recorder& recorder, const Strings& arguments) {
  std::optional<Driver> driver;
  const bool loaded = recorder.step(kLoadStep, [&] {
    recorder.fact("libcuda", driver.emplace().library().path());
    return "";
  });
  if (!loaded) return;
  int count = 0;
  const bool started = recorder.step(kInitStep, [&] {
    recorder.fact("cuda", std::to_string(driver->cuda_version()));
    driver->check("cuInit", 0U);
    driver->check("cuDeviceGetCount", &count);
    if (count <= 0) throw CallFailed("cuDeviceGetCount", 100, "no CUDA-capable device is detected");
    return "";
  });
  if (!started) return;
  parallel_for(static_cast<std::size_t>(count), static_cast<unsigned>(count),
               [&](std::size_t index) {
                 GpuProbe gpu(*driver, channel, static_cast<int>(index));
                 if (gpu.describe() && has(arguments, "module") && gpu.create_context())
                   gpu.run_test_module();
               });
}

}  // namespace

void run_probe_child(const Strings& arguments) {
  Channel channel{Descriptor(Channel::kChildFd)};
  const Recorder recorder(channel, Recorder::kWholeHost);
  probe(channel, recorder, arguments);
  recorder.done();
  // The driver's own exit handlers are slow, and can hang too.
  _exit(0);
}

}  // namespace imgcheck
