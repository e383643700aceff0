// The small subcommands, and what all of them share.
#include "cli/commands.hpp"

#include <sys/utsname.h>
#include <filesystem>

#include "cli/open_input.hpp"
#include "cli/output.hpp"
#include "engine/judge.hpp"
#include "machine/fleet.hpp"
#include "machine/spec.hpp"
#include "probe/probe.hpp"
#include "rules/rules.hpp"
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
    warn(
        text("--target {} is taken as a compute capability, which no known GPU has, and not as a "
             "CUDA version",
             target.name));
  if (const int newest = matrix.drivers.back().branch; target.driver.major() > 2 * newest)
    warn(text("driver {} is taken as given, though the newest known branch is {}",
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

std::vector<Target> targets_of(const Options& options, const Matrix& matrix) {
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
  const Fleet fleet = load_fleet(files, matrix);
  for (const std::string& remark : fleet.remarks) warn(remark);
  targets.insert(targets.end(), fleet.targets.begin(), fleet.targets.end());
  for (Target& target : targets) {
    if (!target.cpu) target.cpu = options.platform;
  }
  return targets;
}

ProbeSettings probe_settings(const Options& options, Progress& progress) {
  return {options.probe, options.timeout, options.soak_seconds, host_environment(options),
          [&progress](const std::string& words) { progress.show(words); }};
}

void excuse_no_gpu(Findings& findings) {
  for (Finding& finding : findings) {
    if (finding.is(kNoGpu)) finding.downgrade(Severity::note, "--allow-no-gpu was given");
  }
  sort_findings(findings);
}

int exit_status(const Findings& findings, FailOn fail_on) {
  if (fail_on == FailOn::never) return kExitOk;
  const auto any = [&](Blame blame) {
    const Severity least = fail_on == FailOn::warning ? Severity::warning : Severity::error;
    return std::any_of(findings.begin(), findings.end(), [&](const Finding& f) {
      return f.is_problem() && f.blame == blame && f.severity >= least;
    });
  };
  if (any(Blame::image)) return kExitIncompatible;
  if (any(Blame::input)) return kExitCouldNotCheck;
  return any(Blame::host) ? kExitHostFault : kExitOk;
}

int run_list(const Options& options) {
  require_report(options, &ReportFormat::listing);
  const std::vector<SourceArgument> inputs = inputs_of(options);
  const FileReader reader = FileReader::for_listing();
  Progress progress(options.verbosity != Verbosity::quiet);
  std::vector<ListedFile> files;
  for (const SourceArgument& input : inputs) {
    const OpenInput opened(input, options, reader, progress);
    Source source = opened.source(opened.choose(std::nullopt));
    // Paths that are relative to different sources could not be told apart.
    if (inputs.size() > 1) source.base.clear();
    for (ListedFile& file : list_device_code(source, reader, options.jobs)) {
      if (inputs.size() > 1 && source.directory != "/") file.path.insert(0, input.name + ":");
      files.push_back(std::move(file));
    }
  }
  progress.clear();
  write_reports(options, &ReportFormat::listing, files);

  int status = kExitOk;
  for (const ListedFile& file : files) {
    if (file.problem.empty()) continue;
    warn(text("{} could not be read: {}", file.path, file.problem));
    if (options.fail_on != FailOn::never) status = kExitCouldNotCheck;
  }
  return status;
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
  if (options.allow_no_gpu) excuse_no_gpu(findings);
  write_reports(options, &ReportFormat::host, {node_name(), host, findings});
  return exit_status(findings, options.fail_on);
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
