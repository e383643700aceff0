#pragma once

#include "matrix/matrix.hpp"
#include "scan/binary_reader.hpp"

namespace imgcheck {

/// The matrix must outlive them.
FileClassifier make_classifier(const Matrix& matrix);

}  // namespace imgcheck
