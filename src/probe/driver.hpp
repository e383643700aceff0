// The CUDA driver API. Only the probe's child process may use it.
#pragma once

#include <cstdint>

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

  int attribute(int device, int which) const;
  /// 12040 for CUDA 12.4.
  int cuda_version() const;

 private:
  [[noreturn]] void fail(const char* function, int code) const;

  SharedLibrary library_;
};

class DeviceMemory {
 public:
  DeviceMemory(const Driver& driver, std::size_t size);
  DeviceMemory(const DeviceMemory&) = delete;
  DeviceMemory& operator=(const DeviceMemory&) = delete;
  ~DeviceMemory();

  DevicePointer pointer() const { return pointer_; }
  void upload(const void* from) const { driver_.check("cuMemcpyHtoD_v2", pointer_, from, size_); }
  void download(void* to) const { driver_.check("cuMemcpyDtoH_v2", to, pointer_, size_); }

 private:
  const Driver& driver_;
  std::size_t size_;
  DevicePointer pointer_ = 0;
};

}  // namespace imgcheck
