#pragma once

#include <optional>
#include <string_view>

namespace imgcheck {

/// The processors that CUDA runs on.
enum class Cpu { x86_64, aarch64 };

#ifdef __aarch64__
inline constexpr Cpu kThisCpu = Cpu::aarch64;
#else
inline constexpr Cpu kThisCpu = Cpu::x86_64;
#endif

inline const char* name_of(Cpu cpu) { return cpu == Cpu::x86_64 ? "x86_64" : "aarch64"; }

inline const char* platform_of(Cpu cpu) {
  return cpu == Cpu::x86_64 ? "linux/amd64" : "linux/arm64";
}

/// Takes the kernel's names and Docker's, in lower case.
inline std::optional<Cpu> parse_cpu(std::string_view name) {
  if (name == "x86_64" || name == "x86-64" || name == "amd64") return Cpu::x86_64;
  if (name == "aarch64" || name == "arm64") return Cpu::aarch64;
  return std::nullopt;
}

}  // namespace imgcheck
