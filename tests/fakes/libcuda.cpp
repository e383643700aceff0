// A driver for the faults that one healthy GPU cannot show. settings.hpp says how it is set up.

#include <cstdlib>
#include <cstring>

#include "fakes/settings.hpp"

using namespace fake;

extern "C" {

int cuInit(unsigned /*flags*/) {
  if (gpus().empty()) return 100;
  const bool fails_together = variable("FAKE_FAULT") == "together" && gpus().size() > 1;
  return fails_together ? 101 : fault("cuInit");
}

int cuDeviceGetUuid(char* uuid, int device) {
  std::memset(uuid, 0, 16);
  uuid[15] = static_cast<char>(device);
  return 0;
}

int cuModuleLoadData(void** /*module*/, const char* image) {
  return std::memcmp(image, "\x50\xed\x55\xba", 4) == 0 ? fault("fatbin")
                                                        : fault("cuModuleLoadData");
}

int cuModuleGetFunction(const char** kernel, void* /*module*/, const char* name) {
  *kernel = name;
  return 0;
}

int cuMemcpyHtoD_v2(void* to, const void* from, std::size_t size) {
  std::memcpy(to, from, size);
  return 0;
}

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
  *free = free_memory();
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

int cuLaunchKernel(const char* kernel, int /*grid_x*/, int /*grid_y*/, int /*grid_z*/,
                   int /*block_x*/, int /*block_y*/, int /*block_z*/, int /*shared*/,
                   void* /*stream*/, void** parameters) {
  if (std::strcmp(kernel, "imgcheck_pattern") == 0) {
    unsigned* wrong = *static_cast<unsigned**>(parameters[3]);
    if (wrong != nullptr && fault("memory") == kWrongValues) ++*wrong;
    return 0;
  }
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

ONLY_FAULTS(cuDevicePrimaryCtxRetain)
ONLY_FAULTS(cuCtxSetCurrent)
ONLY_FAULTS(cuCtxSynchronize)
ONLY_FAULTS(cuCtxGetDevice)
ONLY_FAULTS(cuModuleUnload)
ONLY_FAULTS(cuLinkCreate_v2)
ONLY_FAULTS(cuLinkAddData_v2)
ONLY_FAULTS(cuLinkDestroy)
}
