// Where things are, found from the test program's own path so that a build can be moved to a GPU.
#pragma once

#include <string>

namespace testing {

std::string imgcheck_path();
std::string fake_driver_directory();
std::string source_path(const std::string& relative);

bool has_program(const std::string& name);
bool has_gpu();

/// Use as `if (skip_unless(...)) return;`. CTest then shows the whole file as skipped.
bool skip_unless(bool present, const std::string& what);

}  // namespace testing
