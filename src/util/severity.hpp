#pragma once

namespace imgcheck {

/// An error will fail. A warning may fail, or will be slow. In ascending order.
enum class Severity { note, warning, error };

inline const char* name_of(Severity severity) {
  if (severity == Severity::error) return "error";
  return severity == Severity::warning ? "warning" : "note";
}

}  // namespace imgcheck
