#include "probe/driver.hpp"

#include "util/format.hpp"

#include <cmath>
#include <random>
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

std::size_t Driver::free_memory() const {
  std::size_t free = 0;
  std::size_t total = 0;
  check("cuMemGetInfo_v2", &free, &total);
  return free;
}

bool Driver::shares_memory() const {
  constexpr int kIntegrated = 18;
  int device = 0;
  check("cuCtxGetDevice", &device);
  return attribute(device, kIntegrated) == 1;
}

DeviceFloats::DeviceFloats(const Driver& driver, const std::vector<float>& values)
    : DeviceMemory(driver, values.size() * sizeof(float)) {
  upload(values.data());
}

void DeviceFloats::compare(const std::vector<float>& expected, const std::string& what) const {
  // The FFT and Winograd algorithms round, but by far less than this.
  constexpr float kTolerance = 0.4F;
  std::vector<float> values(expected.size());
  download(values.data());
  std::size_t wrong = 0;
  for (std::size_t index = 0; index < values.size(); ++index)
    wrong += std::abs(values[index] - expected[index]) <= kTolerance ? 0 : 1;
  if (wrong > 0)
    throw CallFailed("", 0,
                     text("{} of the {} values of {} are wrong", wrong, values.size(), what));
}

std::vector<float> small_numbers(std::size_t count, unsigned seed) {
  std::minstd_rand random(seed);
  std::vector<float> values(count);
  for (float& value : values) value = static_cast<float>(random() % 5) - 2;
  return values;
}

}  // namespace imgcheck
