#pragma once

#include <string>

namespace imgcheck {

const char* program_version();
/// The linker's hash of this very program.
std::string build_id();

}  // namespace imgcheck
