// The fake libraries are set up through the environment:
//   FAKE_GPUS   "Tesla T4:75,NVIDIA A100-SXM4-40GB:80"
//   FAKE_FREE   MiB of free memory
//   FAKE_FAULT  "cuInit:802", "cuLaunchKernel:hang", "cuInit:crash" or "cuLaunchKernel:wrong",
//   where
//               "fatbin" and "memory" stand for the image's fatbins and the pattern test; or
//               "together", for a driver that starts only with one GPU
#pragma once

#include <unistd.h>

#include <csignal>
#include <cstdlib>
#include <sstream>
#include <string>
#include <vector>

namespace fake {

inline std::string variable(const char* name, const char* fallback = "") {
  const char* value = std::getenv(name);
  return value != nullptr ? value : fallback;
}

struct Gpu {
  std::string name;
  int sm = 0;
};

/// CUDA_VISIBLE_DEVICES picks by its first entry alone.
inline std::vector<Gpu> gpus() {
  std::vector<Gpu> found;
  std::istringstream list(variable("FAKE_GPUS"));
  const std::string visible = variable("CUDA_VISIBLE_DEVICES", "unset");
  int index = 0;
  for (std::string one; std::getline(list, one, ','); ++index) {
    if (visible != "unset" && visible.substr(0, visible.find(',')) != std::to_string(index))
      continue;
    found.push_back({one.substr(0, one.find(':')), std::stoi(one.substr(one.find(':') + 1))});
  }
  return found;
}

inline std::size_t free_memory() { return std::stoull(variable("FAKE_FREE", "1024")) << 20U; }

inline constexpr int kWrongValues = -1;

inline int fault(const std::string& function) {
  const std::string setting = variable("FAKE_FAULT");
  if (!setting.starts_with(function + ":")) return 0;
  const std::string what = setting.substr(function.size() + 1);
  // A sanitizer would turn the signal into an exit.
  if (what == "crash" && std::signal(SIGSEGV, SIG_DFL) != SIG_ERR) std::raise(SIGSEGV);
  while (what == "hang") pause();
  return what == "wrong" ? kWrongValues : std::stoi(what);
}

}  // namespace fake

#define ONLY_FAULTS(function) \
  int function() { return fake::fault(#function); }
