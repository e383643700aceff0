// What to try on a GPU, and what the rules expect of it.
#pragma once

#include <functional>

#include "machine/host.hpp"
#include "reach/context.hpp"
#include "scan/fatbin_finder.hpp"

namespace imgcheck {

struct PlanRequest {
  /// Where the source's root is on this machine. Nothing when its files are not there to be opened.
  std::optional<std::string> root;
  /// Lists all fatbins of a file. Without this function, one fatbin of each group of the image's
  /// own code is tried.
  std::function<std::vector<Fatbin>(const File&)> list;
  /// How long the driver may spend on compiling PTX, in all.
  double jit_seconds = 0.5;
};

ProbePlan plan_probe(const Context& context, const PlanRequest& request);

/// The libraries that a plan will most likely try, known before any file is read: those of NVIDIA's
/// wheels in the first of `sites` that has any.
std::vector<LibraryLoadTest> likely_libraries(const Tree& tree, const Strings& sites,
                                              const Matrix& matrix);

}  // namespace imgcheck
