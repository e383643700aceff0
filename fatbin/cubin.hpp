#pragma once

#include <optional>
#include <string>
#include <vector>

#include "fatbin/code.hpp"
#include "fatbin/libelf.hpp"

namespace fatbin {

/// EM_CUDA, which an old glibc's header lacks.
inline constexpr int kCudaMachine = 190;

/// An ELF file of GPU machine code.
class Cubin {
 public:
  /// `bytes` must outlive this object. Throws FormatError unless they are a whole cubin.
  explicit Cubin(std::string& bytes);

  Arch arch() const;
  std::vector<std::string> kernels() const;
  std::optional<Release> toolkit() const;

 private:
  /// The bytes of the section of that name; empty when there is none.
  std::string_view section(std::string_view name) const;
  std::string_view contents(const GElf_Shdr& header) const;

  std::string_view bytes_;
  ElfHandle elf_;
  GElf_Ehdr header_{};
};

/// Finds the "release 12.4" that NVIDIA's compilers leave in their output.
std::optional<Release> find_toolkit_release(std::string_view text);

}  // namespace fatbin
