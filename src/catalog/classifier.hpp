#pragma once

#include "matrix/matrix.hpp"
#include "scan/binary_reader.hpp"

namespace imgcheck {

/// The matrix must outlive them.
ScanHints hints_from(const Matrix& matrix);

}  // namespace imgcheck
