#include "cli/commands.hpp"
#include "cli/output.hpp"
#include "cli/wrapper.hpp"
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

Probe start_probe(const Source& source, const Options& options, Progress& progress) {
  ProbeSettings settings = probe_settings(options, progress);
  // What --env says about an image that is not running here must not reach this host's driver.
  if (source.setting == Setting::root && !source.is_live)
    settings.environment = Environment::of_this_process();
  return Probe(settings);
}

PlanRequest request_for(const Source& source, const Options& options) {
  PlanRequest request{source.directory};
  if (options.probe != ProbeLevel::full) return request;
  request.longest_jit_seconds = options.timeout.count() / 8;
  request.list = [&source](const File& file) {
    return list_file(file.path, source.tree->open(file.real)).fatbins;
  };
  return request;
}

Inventory read_source(const Source& source, const Matrix& matrix,
                      const std::set<CacheState>& states, const Options& options) {
  const ScanHints hints = hints_from(matrix);
  Inventory inventory = scan(source, hints, options.jobs);
  link(inventory, source, matrix, hints, states, options.jobs);
  return inventory;
}

Detail detail_of(const Options& options) {
  return options.verbosity == Verbosity::verbose ? Detail::libraries : Detail::verdict;
}

void add_results(const Judge& judge, std::vector<TargetResult> judged, Result& result) {
  for (TargetResult& one : judged) {
    one.source = result.sources.size();
    result.targets.push_back(std::move(one));
  }
  result.sources.push_back(judge.describe_source());
}

Result check_this_host(const std::vector<Source>& sources, const Options& options,
                       Progress& progress) {
  Result result;
  for (const Source& source : sources) {
    Probe probe = start_probe(source, options, progress);
    const Matrix matrix = Matrix::load(options.matrices);
    const Inventory inventory = read_source(
        source, matrix, {source.is_live ? CacheState::as_found : CacheState::rebuilt}, options);
    const Judge judge(inventory, matrix, detail_of(options));
    const Host host = probe.finish([&](const Host& found, const HostGpu& gpu) {
      return judge.plan(found, gpu, request_for(source, options));
    });
    add_results(judge, judge.against(host), result);
  }
  for (TargetResult& target : result.targets) {
    if (options.allow_no_gpu) excuse_no_gpu(target.findings);
  }
  return result;
}

Result check_targets(const std::vector<Source>& sources, const Options& options) {
  const Matrix matrix = Matrix::load(options.matrices);
  std::vector<Target> targets;
  std::set<CacheState> states;
  for (const std::string& spec : options.targets)
    states.insert(cache_state_under(targets.emplace_back(parse_target(spec, matrix)).runtime));
  Result result;
  for (const Source& source : sources) {
    const Inventory inventory = read_source(source, matrix, states, options);
    const Judge judge(inventory, matrix, detail_of(options));
    std::vector<TargetResult> judged;
    for (const Target& target : targets) judged.push_back(judge.against(target));
    add_results(judge, std::move(judged), result);
  }
  return result;
}

}  // namespace

int run_check(const Options& options) {
  const std::vector<Source> sources = open_sources(options);
  Progress progress(options.verbosity != Verbosity::quiet);
  const Result result = options.targets.empty() ? check_this_host(sources, options, progress)
                                                : check_targets(sources, options);
  progress.clear();
  write_reports(options, [&](const ReportFormat& format, Style style) {
    return format.check(result, style);
  });
  Findings all;
  for (const TargetResult& target : result.targets)
    all.insert(all.end(), target.findings.begin(), target.findings.end());
  const int status = exit_status(all, options.fail_on);
  const Verbosity verbosity =
      options.fail_on == FailOn::warning ? Verbosity::normal : Verbosity::quiet;
  if (status != kExitOk)
    write_termination_log(options.termination_log, check_as_text(result, {verbosity}));
  return status;
}

}  // namespace imgcheck
