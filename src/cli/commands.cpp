// The small subcommands, and what all of them share.
#include "cli/commands.hpp"

#include <sys/utsname.h>
#include <array>
#include <filesystem>

#include "cli/arguments.hpp"
#include "cli/output.hpp"
#include "cli/wrapper.hpp"
#include "engine/scan.hpp"
#include "fleet/fleet.hpp"
#include "judge/judge.hpp"
#include "machine/spec.hpp"
#include "probe/probe.hpp"
#include "report/fleet_lines.hpp"
#include "util/error.hpp"
#include "util/files.hpp"
#include "util/format.hpp"

namespace imgcheck {
namespace {

std::vector<KnownTarget> known_targets(const Matrix& matrix) {
  std::vector<KnownTarget> targets;
  for (const Gpu& gpu : matrix.gpus)
    targets.push_back({gpu.key, "", &gpu, matrix.architecture(gpu.sm), gpu.cpu});
  for (const InstanceFamily& family : matrix.instances) {
    const Gpu* gpu = find_gpu(family.gpu, matrix);
    for (const std::string& type : family.types) {
      targets.push_back({type, family.cloud.empty() ? "other" : family.cloud, gpu,
                         matrix.architecture(gpu->sm), family.cpu});
    }
  }
  return targets;
}

bool mentions(const KnownTarget& target, const std::string& word) {
  if (const auto sm = parse_capability(word)) return target.gpu->sm == *sm;
  const Strings fields = {target.name,
                          target.cloud,
                          target.gpu->name,
                          target.gpu->key,
                          "sm_" + std::to_string(target.gpu->sm),
                          target.architecture != nullptr ? target.architecture->family : "",
                          target.cpu ? name_of(*target.cpu) : ""};
  return std::any_of(fields.begin(), fields.end(), [&](const std::string& field) {
    return contains(fold_name(field), fold_name(word));
  });
}

/// What the matrix does not know is judged all the same, so a slip of the pen could pass.
void remark_on_likely_slip(const Target& target, const Matrix& matrix) {
  const auto is_its_name = [&](const CudaRelease& release) {
    return release.version.str() == target.name;
  };
  if (matrix.architecture(target.sm) == nullptr &&
      std::any_of(matrix.cuda_releases.begin(), matrix.cuda_releases.end(), is_its_name))
    warn(text(
        "--target {} is read as a compute capability, not a CUDA version, and no known GPU has it",
        target.name));
  if (const int newest = matrix.drivers.back().branch; target.driver.major() > 2 * newest)
    warn(text("using driver {} as given, although the newest known branch is {}",
              target.driver.str(), newest));
}

/// In a pod, the host's name is the pod's, so the manifest passes the node's.
std::string node_name() {
  if (std::string name = Environment::of_this_process().get("NODE_NAME"); !name.empty())
    return name;
  utsname system{};
  return uname(&system) == 0 ? system.nodename : "";
}

}  // namespace

Fleet targets_of(const Options& options, const Matrix& matrix) {
  std::vector<Target> targets;
  Strings files = options.fleets;
  for (const std::string& spec : options.targets) {
    if (spec.ends_with(".json")) {
      files.push_back(spec);
    } else {
      targets.push_back(parse_target(spec, matrix));
      remark_on_likely_slip(targets.back(), matrix);
    }
  }
  Fleet fleet = load_fleet(files, matrix);
  for (const std::string& remark : fleet.account.remarks) warn(remark);
  // A check has these lines in its report.
  for (const std::string& line :
       options.command == "check" ? Strings() : describe_fleet(fleet.account))
    warn(line);
  fleet.targets.insert(fleet.targets.begin(), targets.begin(), targets.end());
  for (ClusterNode& node : fleet.nodes) {
    for (ClusterNode::Device& device : node.devices) device.target += targets.size();
  }
  if (options.assumed_driver) {
    if (fleet.targets.empty()) throw UsageError("--assume-driver needs a --fleet or a --target");
    assume_driver(*options.assumed_driver, fleet, matrix);
  }
  for (Target& target : fleet.targets) {
    if (!target.cpu) target.cpu = options.reading.platform;
  }
  return fleet;
}

ReadOptions read_options(const Options& options, Progress& progress) {
  ReadOptions reading = options.reading;
  if (!options.wrapped.empty()) reading.program = find_program(options.wrapped.front());
  reading.on_progress = [&progress](const std::string& name, std::uint64_t done,
                                    std::uint64_t total) { progress.show_bar(name, done, total); };
  return reading;
}

ProbeSettings probe_settings(const Options& options, Progress& progress) {
  return {options.probe, options.reading.timeout, options.soak_seconds,
          options.reading.host_environment(),
          [&progress](const std::string& words) { progress.show(words); }};
}

int exit_status(Outcome outcome) {
  constexpr std::array kStatuses = {kExitOk, kExitHostFault, kExitCouldNotCheck, kExitIncompatible};
  return kStatuses.at(static_cast<std::size_t>(outcome));
}

int run_list(const Options& options) {
  require_report(options, &ReportFormat::listing);
  const std::vector<SourceArgument> inputs = sources_of(options);

  Progress progress(options.verbosity != Verbosity::quiet);
  const std::vector<ListedFile> files = list_sources(inputs, read_options(options, progress));
  progress.clear();
  write_reports(options, &ReportFormat::listing, files);

  Outcome outcome = Outcome::ok;
  for (const ListedFile& file : files) {
    if (file.problem.empty()) continue;
    warn(text("{} could not be read: {}", file.path, file.problem));
    outcome = Outcome::not_checked;
  }
  return exit_status(unless_never(outcome, options.fail_on));
}

int run_host(const Options& options) {
  if (!options.arguments.empty())
    throw UsageError(text("host takes no argument, and was given '{}'", options.arguments.front()));
  Progress progress(options.verbosity != Verbosity::quiet);
  Probe probe(probe_settings(options, progress));
  const Matrix matrix = Matrix::load(options.matrices);
  const Host host = probe.finish();
  progress.clear();
  Findings findings = judge_host(host, matrix);
  if (options.allow_no_gpu) allow_no_gpu(findings);
  write_reports(options, &ReportFormat::host, {node_name(), host, findings});
  return exit_status(outcome_of(findings, options.fail_on));
}

int run_targets(const Options& options) {
  const Matrix matrix = Matrix::load(options.matrices);
  std::vector<KnownTarget> targets = known_targets(matrix);
  Strings names;
  for (const KnownTarget& target : targets) names.push_back(target.name);
  for (const std::string& word : options.arguments) {
    std::erase_if(targets, [&](const KnownTarget& target) { return !mentions(target, word); });
    if (targets.empty())
      throw UsageError(
          text("no GPU or instance type matches '{}'{}", word, did_you_mean(word, names)));
  }
  write_reports(options, &ReportFormat::targets, targets);
  return kExitOk;
}

int run_explain(const Options& options) {
  const Matrix matrix = Matrix::load(options.matrices);
  const std::string question = join(options.arguments, " ");
  std::error_code ignored;
  const bool is_log = question == "-" || (question.find_first_of("./") != std::string::npos &&
                                          std::filesystem::is_regular_file(question, ignored));
  write_reports(options, &ReportFormat::explanation,
                explain(is_log ? read_text_file(question) : question, matrix));
  return kExitOk;
}

}  // namespace imgcheck
