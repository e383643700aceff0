// The versions of NVIDIA's programs and libraries, read from their bytes. Nothing is run.
#pragma once

#include "elf/elf_file.hpp"
#include "util/version.hpp"

namespace imgcheck {

/// From what cudnnGetVersion returns, whose digits moved in cuDNN 9.
std::optional<Version> cudnn_version_from(std::uint32_t number);
/// Of libcudnn 7, or of one of the parts of cuDNN 8 and 9. Their dispatcher does not have it.
std::optional<Version> read_cudnn_version(const ElfFile& elf);

/// The CUDA release of ptxas, NVRTC or nvJitLink.
std::optional<Version> read_compiler_version(const OpenFile& file);

/// The "535.104.05" among the strings of one of the driver's programs.
std::optional<Version> read_driver_version(const OpenFile& file);

}  // namespace imgcheck
