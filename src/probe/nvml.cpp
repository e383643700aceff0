#include "probe/nvml.hpp"

#include <unistd.h>

#include <array>

#include "probe/recorder.hpp"
#include "probe/shared_library.hpp"
#include "util/error.hpp"
#include "util/files.hpp"
#include "util/format.hpp"
#include "util/phrases.hpp"

namespace imgcheck {
namespace {

/// nvmlProcessInfo_v2_t
struct Holder {
  unsigned pid = 0;
  std::uint64_t bytes = 0;
  std::array<unsigned, 2> mig_instance{};
};

std::string name_of_process(unsigned pid) {
  const auto name = read_if_there(text("/proc/{}/comm", pid));  // It may be in another container.
  return name ? text(" ({})", trim(*name)) : "";
}

class Nvml {
 public:
  template <typename... Args>
  bool ask(const char* function, Args... arguments) const {
    return library_.has(function) && library_.call(function, arguments...) == 0;
  }

  int start() const { return library_.call("nvmlInit_v2"); }

  void describe(unsigned index, const Recorder& recorder) const {
    constexpr int kUncorrected = 1;
    constexpr int kSinceReset = 0;
    void* gpu = nullptr;
    std::array<char, 96> uuid{};
    if (!ask("nvmlDeviceGetHandleByIndex_v2", index, &gpu)) return;
    ask("nvmlDeviceGetUUID", gpu, uuid.data(), static_cast<unsigned>(uuid.size() - 1));
    ManagedGpu managed{uuid.data()};
    if (std::array<std::uint64_t, 3> memory{}; ask("nvmlDeviceGetMemoryInfo", gpu, memory.data()))
      managed.free_memory = memory[1];
    if (std::uint64_t errors = 0;
        ask("nvmlDeviceGetTotalEccErrors", gpu, kUncorrected, kSinceReset, &errors))
      managed.uncorrected_errors = errors;
    if (std::array<unsigned, 2> mig{}; ask("nvmlDeviceGetMigMode", gpu, mig.data(), &mig[1]))
      managed.has_mig = mig[0] == 1;
    if (int mode = 0; ask("nvmlDeviceGetComputeMode", gpu, &mode)) managed.compute_mode = mode;
    for (const Holder& holder : holders(gpu)) {
      const std::string size = holder.bytes == ~std::uint64_t{0}
                                   ? ""
                                   : text(" with {} MiB", with_commas(holder.bytes >> 20U));
      managed.holders.push_back(text("pid {}{}{}", holder.pid, name_of_process(holder.pid), size));
    }
    recorder.send({.managed = managed});
  }

 private:
  std::vector<Holder> holders(void* gpu) const {
    unsigned count = 256;
    std::vector<Holder> found(count);
    const bool told =
        ask("nvmlDeviceGetComputeRunningProcesses_v3", gpu, &count, found.data()) ||
        ask("nvmlDeviceGetComputeRunningProcesses_v2", gpu, &(count = 256), found.data());
    found.resize(told ? std::min<std::size_t>(count, found.size()) : 0);
    std::erase_if(
        found, [](const Holder& holder) { return holder.pid == static_cast<unsigned>(getpid()); });
    std::sort(found.begin(), found.end(),
              [](const Holder& a, const Holder& b) { return a.bytes > b.bytes; });
    return found;
  }

  SharedLibrary library_{"libnvidia-ml.so.1"};
};

}  // namespace

void ask_nvml(Channel& channel) {
  const Recorder recorder(channel, ProbeMessage::kWholeHost);
  recorder.step(kNvmlStep, [&] {
    try {
      const Nvml nvml;
      const int status = nvml.start();
      recorder.send({.nvml_status = status});
      unsigned count = 0;
      if (status != 0 || !nvml.ask("nvmlDeviceGetCount_v2", &count)) return "";
      for (unsigned index = 0; index < count; ++index) nvml.describe(index, recorder);
    } catch (const CallFailed&) {
      // Containers often have no NVML, and jobs run without it.
    }
    return "";
  });
}

}  // namespace imgcheck
