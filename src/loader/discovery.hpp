#pragma once

#include "source/tree.hpp"
#include "util/environment.hpp"

namespace imgcheck {

/// Where frameworks and CUDA are installed, as real paths: the Python environments that are in
/// reach, their conda prefixes, and the toolkit. `program` is what is about to be run, if known.
Strings find_installations(const Tree& tree, Environment environment, const std::string& program);

/// The real paths of the library directories of the CUDA toolkits in reach.
Strings find_toolkits(const Tree& tree, const Environment& environment);

}  // namespace imgcheck
