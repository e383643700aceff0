#include "cli/commands.hpp"
#include "cli/output.hpp"
#include "loader/linker.hpp"
#include "probe/probe.hpp"
#include "rules/judge.hpp"
#include "rules/loaded_driver.hpp"
#include "scan/scanner.hpp"
#include "target/spec.hpp"

namespace imgcheck {
namespace {

ScanHints hints_from(const Matrix& matrix) {
  return {.role_of =
              [&matrix](std::string_view path) {
                const Library* library = matrix.library_of(path);
                if (library == nullptr) return Role::own;
                return library->role == LibraryRole::vendor ? Role::vendor : Role::tool;
              },
          .build_info_of =
              [&matrix](const std::string& package) {
                const Framework* framework = matrix.framework_of(package);
                return framework != nullptr ? framework->build_info : "";
              }};
}

}  // namespace

int run_check(const Options& options) {
  const std::vector<Source> sources = open_sources(options);
  std::optional<Probe> probe;
  if (options.targets.empty()) {
    // What --env says about an image that is not running here must not reach this host's driver.
    const bool is_elsewhere = sources.front().setting == Setting::root;
    probe.emplace(options.probe == ProbeLevel::off ? ProbeDepth::describe : ProbeDepth::module,
                  is_elsewhere ? Environment::of_this_process() : host_environment(options));
  }
  const Matrix matrix = Matrix::load(options.matrices);
  std::vector<Target> targets;
  targets.reserve(options.targets.size());
  for (const std::string& spec : options.targets) targets.push_back(parse_target(spec, matrix));

  std::vector<Inventory> inventories;
  inventories.reserve(sources.size());
  const ScanHints hints = hints_from(matrix);
  for (const Source& source : sources) {
    std::set<CacheState> states;
    for (const Target& target : targets) states.insert(cache_state_under(target.runtime));
    if (targets.empty() && !source.is_live) states.insert(CacheState::rebuilt);
    link(inventories.emplace_back(scan(source, hints, options.jobs)), source, matrix, hints, states,
         options.jobs);
  }
  const std::optional<Host> host =
      probe ? std::optional(probe->finish(options.timeout)) : std::nullopt;

  Result result;
  Findings all;
  for (const Inventory& inventory : inventories) {
    const Judge judge(
        inventory, matrix,
        options.verbosity == Verbosity::verbose ? Detail::libraries : Detail::verdict);
    std::vector<TargetResult> judged = host ? judge.against(*host) : std::vector<TargetResult>();
    for (const Target& target : targets) judged.push_back(judge.against(target));
    for (TargetResult& one : judged) {
      one.source = result.sources.size();
      all.insert(all.end(), one.findings.begin(), one.findings.end());
      result.targets.push_back(std::move(one));
    }
    result.sources.push_back(judge.describe_source());
  }
  write_reports(options, [&](const ReportFormat& format, Style style) {
    return format.check(result, style);
  });
  return exit_status(all, options.fail_on);
}

}  // namespace imgcheck
