#include "engine/check.hpp"

#include <filesystem>

#include <set>
#include "cli/arguments.hpp"
#include "cli/commands.hpp"
#include "cli/output.hpp"
#include "cli/wrapper.hpp"
#include "engine/workloads/workload_check.hpp"
#include "machine/spec.hpp"
#include "report/text.hpp"
#include "util/build.hpp"
#include "util/dates.hpp"
#include "util/files.hpp"
#include "util/format.hpp"

namespace imgcheck {
namespace {

void reject_target_given_as_source(const std::vector<SourceArgument>& inputs,
                                   const Matrix& matrix) {
  for (const SourceArgument& input : inputs) {
    const std::string name(split(input.argument, ",").front());
    std::error_code ignored;
    if (input.kind == SourceArgument::Kind::argument &&
        name.find_first_of("/:") == std::string::npos &&
        !std::filesystem::exists(input.argument, ignored) &&
        (find_gpu(name, matrix) != nullptr || is_instance_type(name, matrix)))
      throw UsageError(text("'{0}' is not a file; did you mean --target {0}?", input.argument));
  }
}

SmokeSettings smoke_settings(const std::vector<SourceArgument>& sources,
                             const ReadOptions& reading) {
  for (const SourceArgument& source : sources) {
    if (!source.is_running_system())
      throw UsageError(
          text("--smoke runs code, so it works only on the running system, not on {}; use --libs, "
               "or run imgcheck inside the image",
               source.name));
  }
  // A compiler that a test starts wants a core too.
  constexpr unsigned kMostAtOnce = 4;
  return {reading.timeout, std::clamp(reading.jobs / 2, 1U, kMostAtOnce),
          reading.host_environment()};
}

std::vector<ManifestFile> read_manifests(const Options& options) {
  constexpr std::size_t kMostMebibytes = 256;
  if (!options.arguments.empty() || !options.libs.empty() || options.root ||
      !options.source_lists.empty() || options.smoke || options.shard || !options.wrapped.empty())
    throw UsageError(
        "--workloads takes its images from the manifests, so it cannot be used with a SOURCE, "
        "--libs, --root, --shard, --smoke or command");
  if (options.targets.empty() && options.fleets.empty())
    throw UsageError(
        "--workloads needs the cluster's nodes; pass the output of kubectl get nodes -o json to "
        "--fleet");
  if (has(options.workloads, "-") && has(options.fleets, "-"))
    throw UsageError("only one of --workloads and --fleet can be standard input");
  std::vector<ManifestFile> manifests;
  for (const std::string& path : options.workloads) {
    std::set<std::string> files;
    std::error_code not_a_directory;
    for (const auto& entry : std::filesystem::recursive_directory_iterator(path, not_a_directory)) {
      if (matches_any({"*.yaml", "*.yml", "*.json"}, lower(entry.path().string())))
        files.insert(entry.path());
    }
    if (files.empty()) files = {path};
    for (const std::string& file : files)
      manifests.push_back({file, read_text_file(file, kMostMebibytes), file != path});
  }
  return manifests;
}

Result check_as_asked(const Options& options) {
  Progress progress(options.verbosity != Verbosity::quiet);
  ReadOptions reading = read_options(options, progress);
  const bool is_of_workloads = !options.workloads.empty();
  const auto manifests = is_of_workloads ? read_manifests(options) : std::vector<ManifestFile>();
  CheckRequest request{
      .sources = is_of_workloads ? std::vector<SourceArgument>() : sources_of(options),
      .probe = probe_settings(options, progress),
      .allow_no_gpu = options.allow_no_gpu,
      .detail = options.verbosity == Verbosity::verbose ? Detail::libraries : Detail::verdict,
      .fail_on = options.fail_on};
  if (options.smoke) request.smoke = smoke_settings(request.sources, reading);
  const bool is_for_this_host = options.targets.empty() && options.fleets.empty();
  // The probe starts first, so that the driver wakes up while the matrix and the source are read.
  auto probe = is_for_this_host && !request.sources.empty()
                   ? start_probe(request.sources.front(), request.probe, reading)
                   : nullptr;
  const Matrix matrix = Matrix::load(options.matrices);
  Fleet fleet = targets_of(options, matrix);
  request.targets = fleet.targets;
  request.uses = uses_of(options, matrix);
  reject_target_given_as_source(request.sources, matrix);
  for (const std::string& path : options.waivers)
    request.waivers.add_file(path, read_text_file(path), options.today);
  std::error_code ignored;
  if (std::ranges::any_of(request.sources, &SourceArgument::is_running_system) &&
      reading.cache_size > 0 && std::filesystem::exists(options.prepared, ignored))
    reading.prepared = std::make_shared<PreparedRecords>(options.prepared);
  reading.is_only_for_job = !options.wrapped.empty() && options.verbosity != Verbosity::verbose &&
                            request.uses.empty() && !options.smoke &&
                            options.fail_on != FailOn::warning;
  const SourceReader reader(reading, matrix);
  Result result = is_of_workloads
                      ? check_workloads({find_workloads(manifests, matrix), options.image_sources},
                                        fleet, request, reader)
                      : check(request, reader, std::move(probe));
  result.fleet = std::move(fleet.account);
  constexpr int kOldMonths = 6;
  if (const int age = months_between(matrix_date(), options.today); age >= kOldMonths) {
    result.remarks.push_back(
        text("the matrix of GPUs, drivers and releases is {} months old ({}); upgrade imgcheck to "
             "update it",
             age, matrix_date()));
  }
  return result;
}

}  // namespace

int run_check(const Options& options) {
  const Result result = check_as_asked(options);
  Strings failures;
  for (const TargetResult& target : result.targets) {
    if (target.is_unread()) add_once(failures, target.findings.front().title);
  }
  for (const std::string& failure : failures) warn(failure);

  // When nothing could be read, text would only say that again.
  Options shown = options;
  if (!result.is_of_workloads && std::all_of(result.targets.begin(), result.targets.end(),
                                             std::mem_fn(&TargetResult::is_unread)))
    std::erase_if(shown.outputs, [](const Output& output) {
      return output.path.empty() && output.format->name == "text";
    });
  write_reports(shown, &ReportFormat::check, result);

  const int status = exit_status(result.outcome());
  if (status != kExitOk)
    write_termination_log(
        options.termination_log,
        check_as_text(result,
                      {options.fail_on == FailOn::warning ? Verbosity::normal : Verbosity::quiet}));
  return status;
}

}  // namespace imgcheck
