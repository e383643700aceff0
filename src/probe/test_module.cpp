#include "probe/test_module.hpp"

#include <array>
#include <vector>

#include "fatbin/payload.hpp"
#include "util/embedded.hpp"
#include "util/format.hpp"

namespace imgcheck {
namespace {

constexpr unsigned kThreads = 256;
/// Enough blocks for every multiprocessor, and not a multiple of the block size.
constexpr unsigned kCount = kThreads * 1024 - 3;

std::string_view embedded(std::string_view suffix) {
  for (const EmbeddedFile& file : embedded_kernels()) {
    if (file.name.ends_with(suffix)) return file.bytes;
  }
  return {};
}

unsigned expected(unsigned index, unsigned seed) {
  return (index ^ seed) * 2654435761U + (index & 1023U) * 3 + 1;
}

/// Each run has its own `seed`, so that what an earlier one left in memory cannot pass for it.
void run(const Driver& driver, const void* image, unsigned seed) {
  void* module = nullptr;
  void* kernel = nullptr;
  driver.check("cuModuleLoadData", &module, image);
  driver.check("cuModuleGetFunction", &kernel, module, "imgcheck_test");
  const DeviceMemory memory(driver, kCount * sizeof(unsigned));
  DevicePointer out = memory.pointer();
  unsigned count = kCount;
  std::array<void*, 3> parameters = {&out, &count, &seed};
  void* const none = nullptr;
  driver.check("cuLaunchKernel", kernel, (kCount + kThreads - 1) / kThreads, 1U, 1U, kThreads, 1U,
               1U, 0U, none, parameters.data(), none);
  driver.check("cuCtxSynchronize");
  std::vector<unsigned> values(kCount);
  memory.download(values.data());
  driver.check("cuModuleUnload", module);
  unsigned wrong = 0;
  for (unsigned index = 0; index < kCount; ++index)
    wrong += values[index] != expected(index, seed) ? 1 : 0;
  if (wrong > 0)
    throw CallFailed("", 0,
                     text("{} of the {} values that the kernel wrote are wrong", wrong, kCount));
}

/// The built-in cubin for exactly this GPU, if the driver is of its toolkit's major or later.
std::string built_in_cubin(const Driver& driver, int sm) {
  const fatbin::MemoryInput input(embedded(".fatbin"));
  std::string cubin;
  fatbin::walk_containers(input, {0, input.size()}, [&](const fatbin::Container& container) {
    for (const fatbin::Entry& entry : container.entries) {
      if (entry.code.kind != fatbin::Kind::cubin || entry.code.arch.sm != sm) continue;
      const auto toolkit = fatbin::read_contents(input, entry).toolkit;
      if (toolkit && toolkit->major <= driver.cuda_version() / 1000)
        cubin = fatbin::read_payload(input, entry);
    }
  });
  return cubin;
}

std::string assemble_with_driver(const Driver& driver) {
  constexpr int kPtxInput = 1;
  const std::string_view ptx = embedded(".ptx");
  void* const none = nullptr;
  void* link = nullptr;
  const char* cubin = nullptr;
  std::size_t size = 0;
  driver.check("cuLinkCreate_v2", 0U, none, none, &link);
  driver.check("cuLinkAddData_v2", link, kPtxInput, ptx.data(), ptx.size() + 1, "test_module.ptx",
               0U, none, none);
  driver.check("cuLinkComplete", link, &cubin, &size);
  std::string result(cubin, size);
  driver.check("cuLinkDestroy", link);
  return result;
}

}  // namespace

std::string run_test_module_from_sass(const Driver& driver, int sm) {
  constexpr unsigned kSeed = 0x5a55;
  if (const std::string cubin = built_in_cubin(driver, sm); !cubin.empty()) {
    run(driver, cubin.data(), kSeed);
    return text("sm_{}, built by nvcc", sm);
  }
  run(driver, assemble_with_driver(driver).data(), kSeed);
  return text("sm_{}, assembled by the driver", sm);
}

std::string run_test_module_from_ptx(const Driver& driver) {
  run(driver, embedded(".ptx").data(), 0x97c5);
  return "compiled by the driver";
}

}  // namespace imgcheck
