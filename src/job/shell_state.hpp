// What is known of a shell's variables at one point of a script, and the expansion of words.
#pragma once

#include <functional>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "source/tree.hpp"
#include "util/environment.hpp"

namespace imgcheck {

/// Text that a script computes. It is unset where only running the script would tell.
using ShellValue = std::optional<std::string>;
using ShellValues = std::vector<ShellValue>;

struct ShellState {
  /// The last known value of each variable that is set.
  Environment variables;
  /// The variables whose value in `variables` may have been replaced by one that is not known.
  std::set<std::string, std::less<>> unknown;
  std::set<std::string, std::less<>> exported;
  /// $0, $1 and so on. A value that is not known may stand for any number of arguments.
  ShellValues arguments = {"sh"};
  ShellValue directory = "/";
  /// `set -e`
  bool exits_on_error = false;
  /// dash, which is Debian's and Ubuntu's `sh`, has `.` but no `source`.
  bool has_source_command = true;

  static ShellState with(const Environment& environment);

  bool includes_with(std::string_view command) const {
    return command == "." || (command == "source" && has_source_command);
  }
  /// An unset variable is empty.
  ShellValue get(std::string_view name) const;
  void set(const std::string& name, const ShellValue& value);
  /// The exported variables, each with its last known value.
  Environment environment() const;
  /// The absolute path that `path` names from the working directory.
  ShellValue absolute(const ShellValue& path) const;
  /// The state that a new shell starts with.
  ShellState for_child() const;
  /// Puts a virtual environment or a conda prefix first on PATH.
  void activate(const ShellValue& prefix);
  /// `name` is an environment's name or path.
  void activate_conda(const ShellValue& name, const Tree& tree);
  /// Forgets whatever differs in `other`, which another branch of the script led to.
  void merge(const ShellState& other);
};

/// Expands variables, command substitutions and quotes.
struct ShellExpander {
  ShellState& state;
  /// Gives what a script in $(...) would print.
  std::function<ShellValue(std::string_view)> output_of;

  /// As on the right of an assignment: one value, with no splitting and no patterns.
  ShellValue value(std::string_view word) const;
  /// As in a command: any number of arguments. A pattern of file names is not known.
  ShellValues fields(std::string_view word) const;
};

}  // namespace imgcheck
