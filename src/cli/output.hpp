// Where reports and complaints go.
#pragma once

#include <functional>

#include "cli/options.hpp"
#include "util/error.hpp"

namespace imgcheck {

/// Writes what `render` gives for each of the outputs. A file appears whole or not at all.
/// Throws Error.
void write_outputs(const Options& options,
                   const std::function<std::string(const ReportFormat&, Style)>& render);

/// Throws UsageError unless each format that was asked for has that report.
template <typename T>
void require_report(const Options& options, Renderer<T> ReportFormat::*report) {
  for (const Output& output : options.outputs) {
    if (output.format->*report == nullptr)
      throw UsageError(options.command + " has no " + output.format->name +
                       " report; use text or json");
  }
}

template <typename T>
void write_reports(const Options& options, Renderer<T> ReportFormat::*report, const T& value) {
  require_report(options, report);
  write_outputs(options, [&](const ReportFormat& format, Style style) {
    return (format.*report)(value, style);
  });
}

void print(std::string_view text);
/// "imgcheck: MESSAGE" on standard error.
void warn(std::string_view message);

}  // namespace imgcheck
