// The variables that a root keeps in files of its own.
#pragma once

#include "source/tree.hpp"
#include "util/environment.hpp"

namespace imgcheck {

/// Reads a file of NAME=VALUE lines, or Apptainer's directory of shell scripts. Nothing is run:
/// only plain assignments at the start of a line count.
Environment read_assignments(const Tree& tree, const std::string& path);

/// What a shell would make of the right side of an assignment that runs no command.
std::string expand_assigned_value(std::string_view word, const Environment& environment);

}  // namespace imgcheck
