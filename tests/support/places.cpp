#include "support/places.hpp"

#include <filesystem>

#include "support/process.hpp"

namespace testing {
namespace {

std::filesystem::path own_directory() {
  return std::filesystem::read_symlink("/proc/self/exe").parent_path();
}

}  // namespace

std::string imgcheck_path() { return own_directory().parent_path() / "imgcheck"; }
std::string fake_driver_directory() { return own_directory() / "fake"; }
std::string source_path(const std::string& relative) { return SOURCE_DIR "/" + relative; }

bool has_program(const std::string& name) {
  return run({"sh", "-c", "command -v \"$0\"", name}).status == 0;
}
// Not by /dev/nvidiactl, which any libcuda that root loads will make.
bool has_gpu() { return run({"nvidia-smi", "-L"}).status == 0; }

}  // namespace testing
