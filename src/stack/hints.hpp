#pragma once

#include "scan/binary_reader.hpp"
#include "target/matrix.hpp"

namespace imgcheck {

/// The matrix must outlive them.
ScanHints hints_from(const Matrix& matrix);

}  // namespace imgcheck
