// A driver for the faults that one healthy GPU cannot show. It is set up through the environment:
//   FAKE_GPUS   "Tesla T4:75,NVIDIA A100-SXM4-40GB:80"
//   FAKE_FAULT  "cuInit:802", "cuLaunchKernel:hang", "cuInit:crash" or "cuLaunchKernel:wrong"
#include <unistd.h>

#include <csignal>
#include <cstdlib>
#include <cstring>
#include <sstream>
#include <string>
#include <vector>

namespace {

std::string variable(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

struct Gpu {
  std::string name;
  int sm = 0;
};

std::vector<Gpu> gpus() {
  std::vector<Gpu> found;
  std::istringstream list(variable("FAKE_GPUS"));
  for (std::string one; std::getline(list, one, ',');) {
    found.push_back({one.substr(0, one.find(':')), std::stoi(one.substr(one.find(':') + 1))});
  }
  return found;
}

constexpr int kWrongValues = -1;

int fault(const std::string& function) {
  const std::string setting = variable("FAKE_FAULT");
  if (!setting.starts_with(function + ":")) return 0;
  const std::string what = setting.substr(function.size() + 1);
  if (what == "crash") std::raise(SIGSEGV);
  while (what == "hang") pause();
  return what == "wrong" ? kWrongValues : std::stoi(what);
}

}  // namespace

extern "C" {

int cuInit(unsigned /*flags*/) { return gpus().empty() ? 100 : fault("cuInit"); }

int cuDriverGetVersion(int* version) {
  *version = 13000;
  return 0;
}

int cuDeviceGetCount(int* count) {
  *count = static_cast<int>(gpus().size());
  return 0;
}

int cuDeviceGet(int* device, int index) {
  *device = index;
  return 0;
}

int cuDeviceGetName(char* name, int size, int device) {
  gpus()[device].name.copy(name, size);
  return 0;
}

int cuDeviceGetAttribute(int* value, int attribute, int device) {
  *value = 1'500'000;
  if (attribute == 75) *value = gpus()[device].sm / 10;
  if (attribute == 76) *value = gpus()[device].sm % 10;
  return 0;
}

int cuDeviceTotalMem_v2(std::size_t* bytes, int /*device*/) {
  *bytes = std::size_t{16} << 30U;
  return 0;
}

int cuMemGetInfo_v2(std::size_t* free, std::size_t* total) {
  *free = std::size_t{15} << 30U;
  return cuDeviceTotalMem_v2(total, 0);
}

int cuMemAlloc_v2(void** pointer, std::size_t size) {
  *pointer = std::calloc(size, 1);
  return 0;
}

int cuMemFree_v2(void* pointer) {
  std::free(pointer);
  return 0;
}

int cuMemcpyDtoH_v2(void* to, const void* from, std::size_t size) {
  std::memcpy(to, from, size);
  return 0;
}

int cuLinkComplete(void* /*link*/, const char** cubin, std::size_t* size) {
  *cubin = "cubin";
  *size = 5;
  return 0;
}

int cuLaunchKernel(void* /*kernel*/, int /*grid_x*/, int /*grid_y*/, int /*grid_z*/,
                   int /*block_x*/, int /*block_y*/, int /*block_z*/, int /*shared*/,
                   void* /*stream*/, void** parameters) {
  unsigned* out = *static_cast<unsigned**>(parameters[0]);
  const unsigned count = *static_cast<unsigned*>(parameters[1]);
  const unsigned seed = *static_cast<unsigned*>(parameters[2]);
  for (unsigned index = 0; index < count; ++index)
    out[index] = (index ^ seed) * 2654435761U + (index & 1023U) * 3 + 1;
  const int result = fault("cuLaunchKernel");
  if (result != kWrongValues) return result;
  out[count / 2] ^= 1U;
  return 0;
}

#define ONLY_FAULTS(function) \
  int function() { return fault(#function); }

ONLY_FAULTS(cuDevicePrimaryCtxRetain)
ONLY_FAULTS(cuCtxSetCurrent)
ONLY_FAULTS(cuCtxSynchronize)
ONLY_FAULTS(cuModuleLoadData)
ONLY_FAULTS(cuModuleGetFunction)
ONLY_FAULTS(cuModuleUnload)
ONLY_FAULTS(cuLinkCreate_v2)
ONLY_FAULTS(cuLinkAddData_v2)
ONLY_FAULTS(cuLinkDestroy)
}
