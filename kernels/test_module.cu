// The test module. test_module.ptx is the same kernel for builds without nvcc, and
// src/probe/test_module.cpp checks what it writes: keep the three in step.
extern "C" __global__ void imgcheck_test(unsigned* out, unsigned count, unsigned seed) {
  const unsigned index = blockIdx.x * blockDim.x + threadIdx.x;
  if (index >= count) return;
  const unsigned mixed = (index ^ seed) * 2654435761U;
  // Exact in single precision, so the floating-point unit is checked with no tolerance.
  const float scaled = static_cast<float>(index & 1023U) * 3.0F + 1.0F;
  out[index] = mixed + static_cast<unsigned>(scaled);
}

// Fills memory with a pattern that depends on the address or, when `wrong` is given, counts the
// words that no longer hold it.
extern "C" __global__ void imgcheck_pattern(unsigned* words, unsigned count, unsigned seed,
                                            unsigned* wrong) {
  const unsigned index = blockIdx.x * blockDim.x + threadIdx.x;
  if (index >= count) return;
  const unsigned value = index * 2654435761U ^ seed;
  if (wrong == nullptr) {
    words[index] = value;
  } else if (words[index] != value) {
    atomicAdd(wrong, 1U);
  }
}
