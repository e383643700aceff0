// The versions of NVIDIA's programs and libraries, read from their bytes. Nothing is run.
#pragma once

#include "elf/elf_file.hpp"
#include "util/strings.hpp"
#include "util/version.hpp"

namespace imgcheck {

/// Decodes what cudnnGetVersion returns, whose digits moved in cuDNN 9.
std::optional<Version> cudnn_version_from(std::uint32_t number);
/// Reads the version of libcudnn 7, or of one of the parts of cuDNN 8 and 9. Their dispatcher does
/// not state one.
std::optional<Version> read_cudnn_version(const ElfFile& elf, const Strings& symbol_patterns);

/// Gives the constants of a program, or all of a file that is not one, to `find` piece by piece,
/// until it finds a version.
std::optional<Version> search_constants(
    const ByteSource& file, const std::function<std::optional<Version>(std::string_view)>& find);

}  // namespace imgcheck
