#include "probe/test_module.hpp"

#include <array>
#include <deque>
#include <vector>

#include "fatbin/payload.hpp"
#include "util/embedded.hpp"
#include "util/format.hpp"
#include "util/phrases.hpp"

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

class Module {
 public:
  Module(const Driver& driver, const void* image) : driver_(driver) {
    driver.check("cuModuleLoadData", &module_, image);
  }
  Module(const Module&) = delete;
  Module& operator=(const Module&) = delete;
  ~Module() { driver_.try_call("cuModuleUnload", module_); }

  template <typename... Args>
  void launch(const char* name, unsigned threads, Args... arguments) const {
    void* kernel = nullptr;
    void* const none = nullptr;
    std::array<void*, sizeof...(Args)> parameters = {&arguments...};
    driver_.check("cuModuleGetFunction", &kernel, module_, name);
    driver_.check("cuLaunchKernel", kernel, (threads + kThreads - 1) / kThreads, 1U, 1U, kThreads,
                  1U, 1U, 0U, none, parameters.data(), none);
    driver_.check("cuCtxSynchronize");
  }

 private:
  const Driver& driver_;
  void* module_ = nullptr;
};

/// Each run has its own `seed`, so that what an earlier one left in memory cannot pass for it.
void run(const Driver& driver, const void* image, unsigned seed) {
  const DeviceMemory memory(driver, kCount * sizeof(unsigned));
  Module(driver, image).launch("imgcheck_test", kCount, memory.pointer(), kCount, seed);
  std::vector<unsigned> values(kCount);
  memory.download(values.data());

  unsigned wrong = 0;
  for (unsigned index = 0; index < kCount; ++index)
    wrong += values[index] != expected(index, seed) ? 1 : 0;
  if (wrong > 0)
    throw CallFailed("", 0,
                     text("{} of the {} values that the kernel wrote are wrong", wrong, kCount));
}

/// The built-in cubin for exactly this GPU, if the driver is of its toolkit's major or later.
std::string built_in_cubin(const Driver& driver, int sm) {
  const MemoryBytes input(embedded(".fatbin"));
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

std::string test_free_memory(const Driver& driver, int sm) {
  constexpr std::size_t kPiece = std::size_t{256} << 20;
  constexpr unsigned kWords = kPiece / sizeof(unsigned);
  constexpr int kOutOfMemory = 2;
  const std::string cubin = built_in_cubin(driver, sm);
  const Module module(driver, cubin.empty() ? embedded(".ptx").data() : cubin.data());
  unsigned wrong = 0;
  const DeviceMemory counter(driver, sizeof wrong);
  counter.upload(&wrong);
  // Where the GPU shares the processor's memory, taking all of it would bring down the machine.
  const std::size_t free = driver.free_memory();
  const std::size_t most = driver.shares_memory() ? free / 4 : free - std::min(free, 2 * kPiece);
  std::deque<DeviceMemory> pieces;
  try {
    while ((pieces.size() + 1) * kPiece <= most) pieces.emplace_back(driver, kPiece);
  } catch (const CallFailed& failure) {
    if (failure.code != kOutOfMemory) throw;
  }
  // A pattern and its complement, so that every bit holds both values.
  for (const unsigned flip : {0U, ~0U}) {
    for (const DevicePointer counts_into : {DevicePointer{0}, counter.pointer()}) {
      unsigned seed = 0;
      for (const DeviceMemory& piece : pieces)
        module.launch("imgcheck_pattern", kWords, piece.pointer(), kWords, seed++ ^ flip,
                      counts_into);
    }
  }
  counter.download(&wrong);
  std::string tested = with_commas(pieces.size() * kPiece >> 20U) + " MiB";
  if (wrong > 0)
    throw CallFailed("", 0,
                     text("{} of {} did not hold the pattern", counted(wrong, "word"), tested));
  return tested;
}

}  // namespace imgcheck
