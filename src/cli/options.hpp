// The command line and the IMGCHECK_* variables. docs/command-line.md describes them.
#pragma once

#include <chrono>

#include "report/report.hpp"

namespace imgcheck {

enum class FailOn { error, warning, never };
enum class ProbeLevel { off, quick };

struct Output {
  const ReportFormat* format = nullptr;
  std::string path;  ///< Empty for standard output.
};

struct Options {
  std::string command = "check";
  Strings arguments;
  Strings libs;
  std::optional<std::string> root;
  Strings targets;
  Strings matrices;
  Environment environment;  ///< From --env.
  std::vector<Output> outputs;
  FailOn fail_on = FailOn::error;
  ProbeLevel probe = ProbeLevel::quick;
  std::chrono::duration<double> timeout{60};
  unsigned jobs = 1;
  Verbosity verbosity = Verbosity::normal;
  bool help = false;
  bool version = false;
};

/// A flag wins over its variable. Throws UsageError.
Options parse_options(const Strings& arguments, const Environment& variables,
                      const Strings& commands);

/// The part of --help that lists the options.
std::string describe_options();

}  // namespace imgcheck
