// The command line and the IMGCHECK_* variables. docs/command-line.md describes them.
#pragma once

#include <chrono>

#include "probe/probe.hpp"
#include "report/report.hpp"
#include "stream/read_limits.hpp"

namespace imgcheck {

enum class FailOn { error, warning, never };

struct Output {
  const ReportFormat* format = nullptr;
  std::string path;  ///< Empty for standard output.
};

struct Options {
  std::string command = "check";
  Strings arguments;
  Strings wrapped;  ///< The command after `--`.
  Strings libs;
  std::optional<std::string> root;
  Strings targets;
  Strings matrices;
  Strings fleets;
  Strings waivers;
  Strings source_lists;
  /// Of every `second` sources, the one at `first`, counted from 0.
  std::optional<std::pair<std::size_t, std::size_t>> shard;
  std::optional<Cpu> platform;
  /// Where `scan` writes.
  std::string destination;

  bool plain_http = false;
  Strings ca_files;
  std::uint64_t cache_size = std::uint64_t{1} << 30;
  std::uint64_t expansion = ReadLimits::kDefaultExpansion;

  Environment environment;  ///< From --env.
  std::vector<Output> outputs;
  FailOn fail_on = FailOn::error;
  ProbeLevel probe = ProbeLevel::quick;
  std::chrono::duration<double> timeout{60};
  double soak_seconds = 0;
  bool allow_no_gpu = false;
  std::string termination_log = "/dev/termination-log";
  unsigned jobs = 1;
  Verbosity verbosity = Verbosity::normal;
  bool help = false;
  bool version = false;
};

/// The values that turn a switch off are 0, false, no and off.
bool means_on(std::string_view value);

/// A flag wins over its variable. Throws UsageError.
Options parse_options(const Strings& arguments, const Environment& variables,
                      const Strings& commands);

/// The part of --help that lists the options.
std::string describe_options();

}  // namespace imgcheck
