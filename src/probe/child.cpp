// The probe works in two stages. It first lists the GPUs. While it goes on to the test module, its
// parent works out what else to try on them, and sends that.
#include "probe/child.hpp"

#include <unistd.h>

#include <deque>
#include <mutex>

#include "probe/gpu_probe.hpp"
#include "probe/nvml.hpp"
#include "util/parallel.hpp"

namespace imgcheck {
namespace {

/// Gives the number of GPUs, which is 0 after a failure.
int start_driver(std::optional<Driver>& driver, const Recorder& recorder) {
  int count = 0;
  const auto load = [&] {
    try {
      recorder.send({.libcuda_path = driver.emplace().library().path()});
    } catch (const CallFailed& failure) {
      // dlerror starts with the file's path if there is a file, and with its bare name if not.
      recorder.send({.has_unloadable_libcuda = *failure.what() == '/'});
      throw;
    }
    return "";
  };
  const auto start = [&] {
    const int cuda = driver->cuda_version();
    recorder.send({.cuda = Version(cuda / 1000, cuda % 1000 / 10)});
    driver->check("cuInit", 0U);
    driver->check("cuDeviceGetCount", &count);
    if (count <= 0) throw CallFailed("cuDeviceGetCount", 100, "no CUDA-capable device is detected");
    return "";
  };
  return recorder.step(kLoadStep, load) && recorder.step(kInitStep, start) ? count : 0;
}

}  // namespace

void run_probe_child(const Strings& arguments) {
  Channel channel{Descriptor(Channel::kChildFd)};
  const Recorder recorder(channel, ProbeMessage::kWholeHost);
  // The tests use one stream, and each further queue makes a context slower to start and to end.
  setenv("CUDA_DEVICE_MAX_CONNECTIONS", "1", 0);  // NOLINT(concurrency-mt-unsafe): no thread yet.
  std::optional<Driver> driver;
  std::deque<GpuProbe> gpus;
  for (int index = 0, count = start_driver(driver, recorder); index < count; ++index) {
    if (!gpus.emplace_back(*driver, channel, index).describe()) gpus.pop_back();
  }
  recorder.send({.ends_stage = true});

  Requests requests(channel);
  if (arguments.empty()) gpus.clear();
  parallel_for(gpus.size() + 1, static_cast<unsigned>(gpus.size() + 1), [&](std::size_t index) {
    if (index == gpus.size()) {
      ask_nvml(channel);
      requests.await_plans();
    } else if (has(arguments, kSideBySideArgument)) {
      gpus[index].run_side_by_side(requests);
    } else {
      gpus[index].run_in_turn(requests);
    }
  });
  recorder.send({.ends_stage = true});
  // The driver's own exit handlers are slow, and can hang too.
  _exit(0);
}

}  // namespace imgcheck
