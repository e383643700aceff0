// libFuzzer's way in. FUZZ_TARGET chooses the parser. With FUZZ_SEEDS, it only writes the seeds
// there, a directory for each target.
#include <cstdint>
#include <cstdlib>
#include <filesystem>
#include <fstream>

#include "fuzz/targets.hpp"

extern "C" int LLVMFuzzerInitialize(int* /*argc*/, char*** /*argv*/) {
  const char* directory = std::getenv("FUZZ_SEEDS");
  if (directory == nullptr) return 0;
  for (const auto& [target, seeds] : testing::make_seeds()) {
    const std::filesystem::path place = std::filesystem::path(directory) / target;
    std::filesystem::create_directories(place);
    for (std::size_t index = 0; index < seeds.size(); ++index)
      std::ofstream(place / std::to_string(index)) << seeds[index];
  }
  std::exit(0);
}

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* bytes, std::size_t size) {
  static const std::string target = std::getenv("FUZZ_TARGET");
  testing::feed(target, {reinterpret_cast<const char*>(bytes), size});
  return 0;
}
