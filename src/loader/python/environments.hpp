// Python environments, found without running Python.
#pragma once

#include "source/tree.hpp"
#include "util/environment.hpp"

namespace imgcheck {

/// The real paths of the site-packages directories that `python` could be using: those of
/// PYTHONPATH, the active venv or conda environment, each Python on PATH, and the usual places.
Strings find_python_sites(const Tree& tree, const Environment& environment);

/// "/opt/venv" for "/opt/venv/lib/python3.12/site-packages". Empty for any other kind of directory.
std::string prefix_of_site(const std::string& site);
/// The interpreter of a site. Empty when there is none.
std::string interpreter_of(const Tree& tree, const std::string& site);
/// Whether the site's Python also imports from the system's sites.
bool sees_system_sites(const Tree& tree, const std::string& site);

}  // namespace imgcheck
