#include "probe/driver.hpp"

#include <string_view>

namespace imgcheck {

int Driver::attribute(int device, int which) const {
  int value = 0;
  check("cuDeviceGetAttribute", &value, which, device);
  return value;
}

int Driver::cuda_version() const {
  int version = 0;
  check("cuDriverGetVersion", &version);
  return version;
}

void Driver::fail(const char* function, int code) const {
  const char* meaning = nullptr;
  // The toolkit's stub fails this call too.
  if (!library_.has("cuGetErrorString") || library_.call("cuGetErrorString", code, &meaning) != 0)
    meaning = nullptr;
  const std::string_view name = function;
  throw CallFailed(std::string(name.substr(0, name.find("_v"))), code,
                   meaning != nullptr ? meaning : "");
}

DeviceMemory::DeviceMemory(const Driver& driver, std::size_t size) : driver_(driver), size_(size) {
  driver.check("cuMemAlloc_v2", &pointer_, size);
}

DeviceMemory::~DeviceMemory() {
  try {
    driver_.check("cuMemFree_v2", pointer_);
  } catch (const CallFailed&) {
    // The context is broken, and the call that broke it has been reported.
  }
}

}  // namespace imgcheck
