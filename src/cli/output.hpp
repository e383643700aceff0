// Where reports and complaints go.
#pragma once

#include <functional>

#include "cli/options.hpp"

namespace imgcheck {

/// Writes what `render` gives for each of the outputs. A file appears whole or not at all.
/// Throws Error.
void write_reports(const Options& options,
                   const std::function<std::string(const ReportFormat&, Style)>& render);

void print(std::string_view text);
/// "imgcheck: MESSAGE" on standard error.
void complain(std::string_view message);

}  // namespace imgcheck
