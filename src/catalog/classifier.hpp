#pragma once

#include "matrix/matrix.hpp"
#include "scan/file_classifier.hpp"

namespace imgcheck {

/// The matrix must outlive the classifier.
FileClassifier make_classifier(const Matrix& matrix);

}  // namespace imgcheck
