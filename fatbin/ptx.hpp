// The little that is needed from PTX text.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "fatbin/code.hpp"

namespace fatbin {

/// Whether a file that begins with `head` is worth giving to read_ptx_header.
bool may_be_ptx(std::string_view head);

/// The `.version` and `.target` that must open a PTX module. Nothing when `text` is not PTX;
/// FormatError when it has the first and lacks the second.
std::optional<CodeTarget> read_ptx_header(std::string_view text);

/// Throws FormatError when `text` is not PTX.
std::vector<std::string> ptx_kernels(std::string_view text);

}  // namespace fatbin
