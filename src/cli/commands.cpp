// The small subcommands, and what all of them share.
#include "cli/commands.hpp"

#include "cli/output.hpp"
#include "cli/wrapper.hpp"
#include "loader/discovery.hpp"
#include "probe/probe.hpp"
#include "rules/judge.hpp"
#include "target/spec.hpp"
#include "util/error.hpp"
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

}  // namespace

std::vector<Source> open_sources(const Options& options) {
  std::vector<Source> sources;
  for (const std::string& argument : options.arguments) sources.push_back(open_source(argument));
  if (options.root) {
    sources.push_back(open_root(*options.root, options.libs));
  } else if (!options.libs.empty()) {
    sources.push_back(open_running_system(options.libs));
  }
  if (sources.empty() && options.command != "check")
    throw UsageError(options.command + " needs a SOURCE; see imgcheck --help");
  if (sources.empty()) {
    Source& system = sources.emplace_back(open_running_system({}));
    system.name = "this system";
    system.starts =
        find_installations(*system.tree, host_environment(options),
                           options.wrapped.empty() ? "" : find_program(options.wrapped.front()));
  }
  for (Source& source : sources) source.environment.overlay(options.environment);
  return sources;
}

Environment host_environment(const Options& options) {
  Environment environment = Environment::of_this_process();
  environment.overlay(options.environment);
  return environment;
}

ProbeSettings probe_settings(const Options& options, Progress& progress) {
  return {options.probe, options.timeout, options.soak_seconds, host_environment(options),
          [&progress](const std::string& words) { progress.show(words); }};
}

void excuse_no_gpu(Findings& findings) {
  for (Finding& finding : findings) {
    if (finding.rule != "no-gpu") continue;
    finding.severity = Severity::note;
    finding.excuse = "--allow-no-gpu was given";
  }
  std::stable_sort(findings.begin(), findings.end(),
                   [](const Finding& a, const Finding& b) { return a.severity > b.severity; });
}

int exit_status(const Findings& findings, FailOn fail_on) {
  if (fail_on == FailOn::never) return kExitOk;
  const auto any = [&](Blame blame) {
    const Severity least = fail_on == FailOn::warning ? Severity::warning : Severity::error;
    return std::any_of(findings.begin(), findings.end(),
                       [&](const Finding& f) { return f.blame == blame && f.severity >= least; });
  };
  if (any(Blame::image)) return kExitIncompatible;
  if (any(Blame::input)) return kExitCouldNotCheck;
  return any(Blame::host) ? kExitHostFault : kExitOk;
}

int run_list(const Options& options) {
  const std::vector<Source> sources = open_sources(options);
  std::vector<ListedFile> files;
  for (Source source : sources) {
    // Paths that are relative to different sources could not be told apart.
    if (sources.size() > 1) source.base.clear();
    for (ListedFile& file : list_device_code(source, options.jobs))
      files.push_back(std::move(file));
  }
  write_reports(options, [&](const ReportFormat& format, Style style) {
    return format.listing(files, style);
  });
  int status = kExitOk;
  for (const ListedFile& file : files) {
    if (file.problem.empty()) continue;
    complain(text("{} could not be read: {}", file.path, file.problem));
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
  write_reports(options, [&](const ReportFormat& format, Style style) {
    return format.host(host, findings, style);
  });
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
  write_reports(options, [&](const ReportFormat& format, Style style) {
    return format.targets(targets, style);
  });
  return kExitOk;
}

}  // namespace imgcheck
