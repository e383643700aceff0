#include <array>

#include "probe/libraries.hpp"
#include "util/format.hpp"

namespace imgcheck {
namespace {

template <typename... Args>
void check(const SharedLibrary& cublas, const char* function, Args... arguments) {
  const std::string_view name = function;
  if (const int code = cublas.call(function, arguments...); code != 0)
    throw CallFailed(std::string(name.substr(0, name.find("_v"))), code, "");
}

}  // namespace

Version cublas_version(const SharedLibrary& cublas) {
  std::array<int, 3> fields{};
  for (int field = 0; field < 3 && cublas.has("cublasGetProperty"); ++field)
    cublas.call("cublasGetProperty", field, &fields.at(field));
  return Version::parse(text("{}.{}.{}", fields[0], fields[1], fields[2])).value_or(Version());
}

void start_cublas(const SharedLibrary& cublas) {
  void* handle = nullptr;
  check(cublas, "cublasCreate_v2", &handle);
  check(cublas, "cublasDestroy_v2", handle);
}

void multiply_matrices(const Driver& driver, const SharedLibrary& cublas) {
  constexpr int kSize = 64;
  const std::vector<float> left = small_numbers(kSize * kSize, 1);
  const std::vector<float> right = small_numbers(kSize * kSize, 2);
  std::vector<float> expected(left.size());
  for (int column = 0; column < kSize; ++column) {
    for (int inner = 0; inner < kSize; ++inner) {
      for (int row = 0; row < kSize; ++row)
        expected[column * kSize + row] += left[inner * kSize + row] * right[column * kSize + inner];
    }
  }
  void* handle = nullptr;
  check(cublas, "cublasCreate_v2", &handle);
  const DeviceFloats a(driver, left);
  const DeviceFloats b(driver, right);
  const DeviceFloats product(driver, left);
  const float one = 1;
  const float zero = 0;
  check(cublas, "cublasSgemm_v2", handle, 0, 0, kSize, kSize, kSize, &one, a.pointer(), kSize,
        b.pointer(), kSize, &zero, product.pointer(), kSize);
  driver.check("cuCtxSynchronize");
  product.compare(expected, "a matrix product");
  check(cublas, "cublasDestroy_v2", handle);
}

}  // namespace imgcheck
