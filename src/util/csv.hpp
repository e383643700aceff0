// RFC 4180, through libcsv.
#pragma once

#include <functional>

#include "util/strings.hpp"

namespace imgcheck {

/// Takes the cells of a row, and the number of the line on which the row ends.
using CsvRowSink = std::function<void(const Strings& cells, std::size_t line)>;

/// Lines may end in LF, CR or both, and empty ones are skipped. Spaces around a cell are dropped.
/// Throws Error for a quote that is never closed, which would hide every later row.
void for_each_csv_row(std::string_view document, char separator, const CsvRowSink& sink);

}  // namespace imgcheck
