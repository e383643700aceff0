// NVML beside the fake driver. FAKE_ECC is its count of errors, and FAKE_MODE its compute mode.
#include <cstdint>
#include <cstring>

#include "fakes/settings.hpp"

using namespace fake;

extern "C" {

ONLY_FAULTS(nvmlInit_v2)
ONLY_FAULTS(nvmlDeviceGetHandleByIndex_v2)

int nvmlDeviceGetCount_v2(unsigned* count) {
  *count = static_cast<unsigned>(std::stoi(variable("FAKE_NVML_COUNT", "1")));
  return 0;
}

int nvmlDeviceGetUUID(void* /*gpu*/, char* uuid, unsigned size) {
  std::string("GPU-00000000-0000-0000-0000-000000000000").copy(uuid, size);
  return 0;
}

int nvmlDeviceGetMemoryInfo(void* /*gpu*/, std::uint64_t* total_free_used) {
  total_free_used[1] = free_memory();
  return 0;
}

int nvmlDeviceGetTotalEccErrors(void* /*gpu*/, int /*kind*/, int /*counter*/,
                                std::uint64_t* count) {
  *count = std::stoull(variable("FAKE_ECC", "0"));
  return 0;
}

int nvmlDeviceGetComputeMode(void* /*gpu*/, int* mode) {
  *mode = std::stoi(variable("FAKE_MODE", "0"));
  return 0;
}

int nvmlDeviceGetComputeRunningProcesses_v3(void* /*gpu*/, unsigned* count,
                                            std::uint64_t* pid_and_bytes) {
  *count = 1;
  pid_and_bytes[0] = 99'999'999;
  pid_and_bytes[1] = std::uint64_t{15'000} << 20U;
  return 0;
}
}
