// The features that a user names.
#pragma once

#include "matrix/matrix.hpp"

namespace imgcheck {

/// Gives the ids of the features in a list. Throws UsageError, which starts with `origin`.
Strings feature_ids_in(std::string_view list, std::string_view origin, const Matrix& matrix);

}  // namespace imgcheck
