// cuDNN on the CPU, for the fake driver's memory. FAKE_CUDNN is its version. With the fault
// "convolution:wrong", one backward pass in five goes wrong. "cudnnLoad" stands for its
// constructors.
#include "fakes/settings.hpp"

using namespace fake;

namespace {

int images = 0;
int channels = 0;
int side = 0;

[[gnu::constructor]] void on_load() { fault("cudnnLoad"); }

/// Calls `visit` with the indexes of each input, weight and output that meet.
template <typename Visit>
int for_each_product(float* result, int size, Visit visit) {
  std::fill_n(result, size, 0.0F);
  for (int out = 0; out < images * channels * side * side; ++out) {
    const int plane = out / (side * side);
    for (int tap = 0; tap < channels * 9; ++tap) {
      const int row = out / side % side + tap % 9 / 3 - 1;
      const int column = out % side + tap % 3 - 1;
      if (row < 0 || row >= side || column < 0 || column >= side) continue;
      visit(((plane / channels * channels + tap / 9) * side + row) * side + column,
            plane % channels * channels * 9 + tap, out);
    }
  }
  return 0;
}

/// Only the first algorithm and the seventh work. The others are refused as cuDNN 8 and 9 do it.
int status_of(int algorithm) {
  if (algorithm % 6 == 0) return 0;
  return algorithm == 1 ? 9 : 3012;
}

}  // namespace

#define CONVOLUTION(function)                                                          \
  int function##Size(void*, void*, void*, void*, void*, int algorithm, std::size_t*) { \
    return status_of(algorithm);                                                       \
  }
#define OPERANDS                                                                       \
  void *, void *, void *, const float *a, void *, const float *b, void *, int, void *, \
      std::size_t, void *, void *, float *result

extern "C" {

std::size_t cudnnGetVersion() { return std::stoul(variable("FAKE_CUDNN", "91002")); }

int cudnnSetTensor4dDescriptor(void* /*tensor*/, int /*layout*/, int /*type*/, int n, int c, int h,
                               int /*w*/) {
  images = n;
  channels = c;
  side = h;
  return 0;
}

int cudnnConvolutionForward(OPERANDS) {
  return for_each_product(result, images * channels * side * side,
                          [&](int in, int weight, int out) { result[out] += a[in] * b[weight]; });
}

int cudnnConvolutionBackwardData(OPERANDS) {
  static int calls = 0;
  for_each_product(result, images * channels * side * side,
                   [&](int in, int weight, int out) { result[in] += a[weight] * b[out]; });
  if (fault("convolution") == kWrongValues && ++calls % 5 == 0) result[7] += 1;
  return 0;
}

int cudnnConvolutionBackwardFilter(OPERANDS) {
  return for_each_product(result, channels * channels * 9,
                          [&](int in, int weight, int out) { result[weight] += a[in] * b[out]; });
}

CONVOLUTION(cudnnGetConvolutionForwardWorkspace)
CONVOLUTION(cudnnGetConvolutionBackwardDataWorkspace)
CONVOLUTION(cudnnGetConvolutionBackwardFilterWorkspace)
ONLY_FAULTS(cudnnCreate)
ONLY_FAULTS(cudnnDestroy)
ONLY_FAULTS(cudnnCreateTensorDescriptor)
ONLY_FAULTS(cudnnDestroyTensorDescriptor)
ONLY_FAULTS(cudnnCreateFilterDescriptor)
ONLY_FAULTS(cudnnSetFilter4dDescriptor)
ONLY_FAULTS(cudnnDestroyFilterDescriptor)
ONLY_FAULTS(cudnnCreateConvolutionDescriptor)
ONLY_FAULTS(cudnnSetConvolution2dDescriptor)
ONLY_FAULTS(cudnnDestroyConvolutionDescriptor)
}
