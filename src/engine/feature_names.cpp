#include "engine/feature_names.hpp"

#include <algorithm>

#include "util/error.hpp"
#include "util/format.hpp"

namespace imgcheck {

Strings feature_ids_in(std::string_view list, std::string_view origin, const Matrix& matrix) {
  const Strings known = list.empty() ? Strings() : matrix.feature_ids();
  Strings ids;
  for (const std::string_view word : words(list, ",; \n")) {
    const auto id = std::ranges::find(known, fold_name(word), fold_name);
    if (id == known.end()) {
      const std::string guess = did_you_mean(word, known);
      throw UsageError(text("{}: '{}' is not a known feature{}", origin, word,
                            guess.empty() ? "; imgcheck explain features lists them" : guess));
    }
    add_once(ids, *id);
  }
  return ids;
}

}  // namespace imgcheck
