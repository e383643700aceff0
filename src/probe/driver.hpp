// The CUDA driver API. Only the probe's child process may use it.
#pragma once

#include <cstdint>
#include <vector>

#include "probe/shared_library.hpp"

namespace imgcheck {

using DevicePointer = std::uint64_t;

class Driver {
 public:
  Driver() : library_("libcuda.so.1") {}

  const SharedLibrary& library() const { return library_; }

  /// Throws CallFailed unless the function returns CUDA_SUCCESS.
  template <typename... Args>
  void check(const char* function, Args... arguments) const {
    if (const int code = library_.call(function, arguments...); code != 0) fail(function, code);
  }

  /// Gives what the function returns, and -1 when the driver lacks it.
  template <typename... Args>
  int try_call(const char* function, Args... arguments) const noexcept {
    try {
      return library_.call(function, arguments...);
    } catch (const CallFailed&) {
      return -1;
    }
  }
  // Of the current context's GPU.
  std::size_t free_memory() const;
  bool shares_memory() const;
  int attribute(int device, int which) const;
  /// 12040 for CUDA 12.4.
  int cuda_version() const;
  [[noreturn]] void fail(const char* function, int code) const;

 private:
  SharedLibrary library_;
};

class DeviceMemory {
 public:
  DeviceMemory(const Driver& driver, std::size_t size);
  DeviceMemory(const DeviceMemory&) = delete;
  DeviceMemory& operator=(const DeviceMemory&) = delete;
  ~DeviceMemory() { driver_.try_call("cuMemFree_v2", pointer_); }

  DevicePointer pointer() const { return pointer_; }
  void upload(const void* from) const { driver_.check("cuMemcpyHtoD_v2", pointer_, from, size_); }
  void download(void* to) const { driver_.check("cuMemcpyDtoH_v2", to, pointer_, size_); }

 private:
  const Driver& driver_;
  std::size_t size_;
  DevicePointer pointer_ = 0;
};

/// Numbers on the GPU, for cuBLAS and cuDNN.
class DeviceFloats : public DeviceMemory {
 public:
  DeviceFloats(const Driver& driver, const std::vector<float>& values);

  /// Throws CallFailed unless they are `expected`, which are whole numbers.
  void compare(const std::vector<float>& expected, const std::string& what) const;
};

/// Whole numbers from -2 to 2, whose sums of products are exact in any arithmetic that a GPU uses.
std::vector<float> small_numbers(std::size_t count, unsigned seed);

}  // namespace imgcheck
