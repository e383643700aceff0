// The subcommands. Each returns the exit status, or throws Error.
#pragma once

#include "cli/options.hpp"
#include "cli/progress.hpp"
#include "fleet/fleet.hpp"
#include "source/source.hpp"

namespace imgcheck {

inline constexpr int kExitOk = 0;
inline constexpr int kExitIncompatible = 1;
inline constexpr int kExitCouldNotCheck = 2;
inline constexpr int kExitHostFault = 3;

int run_check(const Options& options);
int run_list(const Options& options);
int run_host(const Options& options);
int run_targets(const Options& options);
int run_scan(const Options& options);
int run_prepare(const Options& options);
int run_requires(const Options& options);
int run_suggest(const Options& options);
int run_diff(const Options& options);
int run_explain(const Options& options);

/// The targets of --target and --fleet. Throws UsageError.
Fleet targets_of(const Options& options, const Matrix& matrix);
ProbeSettings probe_settings(const Options& options, Progress& progress);
ReadOptions read_options(const Options& options, Progress& progress);
int exit_status(Outcome outcome);

}  // namespace imgcheck
