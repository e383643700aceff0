// What --target takes: a GPU, a capability or an instance type, then details after commas.
#pragma once

#include "machine/target.hpp"

namespace imgcheck {

/// Throws UsageError, with a suggestion where there is one.
Target parse_target(std::string_view spec, const Matrix& matrix);

/// By its short name or the driver's, however it is spaced or capitalised. Null when unknown.
const Gpu* find_gpu(std::string_view name, const Matrix& matrix);

bool is_instance_type(std::string_view name, const Matrix& matrix);

}  // namespace imgcheck
