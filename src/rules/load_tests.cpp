// Where the driver and the libraries did otherwise than the image's files promised.
#include "rules/diagnosis.hpp"
#include "rules/rules.hpp"
#include "util/format.hpp"
#include "util/phrases.hpp"

namespace imgcheck {
namespace {

const Subject* subject_of(std::size_t file, const Context& context) {
  const VendorCopy* copy = context.copy_of(file);
  const auto found =
      std::find_if(context.subjects.begin(), context.subjects.end(), [&](const Subject& subject) {
        return copy != nullptr ? subject.vendor == copy : subject.file == &context.file(file);
      });
  return found == context.subjects.end() ? nullptr : &*found;
}

Finding contradiction(const FatbinTrial& trial, int result, std::size_t count,
                      const Subject& subject, const Context& context) {
  const std::string which = text("{} of {}", counted(count, "fatbin"), subject.title());
  // Where all of a shape agree, the other rules have judged by the driver's answer.
  const bool is_judged =
      context.device.observed.contains(trial.codes) && fatbin::outcome_of(result);
  const Severity refused = subject.vendor != nullptr ? Severity::note
                           : is_judged               ? Severity::warning
                                                     : Severity::error;
  Finding finding =
      result == 0
          ? subject.finding(
                "probe-differs", Severity::note,
                text("the driver loads {}, against the prediction; its answer was used", which))
          : subject.finding(
                trial.predicted == 0 ? "probe-failed" : "probe-differs",
                trial.predicted == 0 ? refused : Severity::note,
                text("the driver refuses {}, against the prediction; its answer was used", which));
  finding.path = context.file(trial.file).path;
  finding.details = {text("at {}, cuModuleLoadData returned {}{}", fatbin::hex(trial.range.offset),
                          result,
                          trial.predicted ? text(", and {} was predicted", *trial.predicted) : "")};
  if (const KnownError* error = context.matrix.error_of("cuModuleLoadData", result)) {
    finding.details.push_back(error->cause);
    finding.help = error->help;
  }
  return finding;
}

void check_fatbins(const HostGpu& gpu, const Context& context, Findings& findings) {
  std::map<std::pair<std::size_t, int>, std::vector<const FatbinTrial*>> surprises;
  for (const FatbinTrial& trial : gpu.plan.fatbins) {
    if (trial.result && trial.result != trial.predicted)
      surprises[{trial.file, *trial.result}].push_back(&trial);
  }
  for (const auto& [key, trials] : surprises) {
    if (const Subject* subject = subject_of(key.first, context))
      findings.push_back(
          contradiction(*trials.front(), key.second, trials.size(), *subject, context));
  }
}

void check_cudnn(const LibraryTrial& trial, const HostGpu& gpu, Findings& findings) {
  const auto loaded = gpu.library_versions.find(trial.files.back());
  if (!trial.built_with || loaded == gpu.library_versions.end() ||
      loaded->second.first(2) >= trial.built_with->first(2) ||
      std::any_of(findings.begin(), findings.end(),
                  [](const Finding& finding) { return finding.rule == "cudnn-too-old"; })) {
    return;
  }
  findings.push_back({.rule = "cudnn-too-old",
                      .path = loaded->first,
                      .title = text("{} was built with cuDNN {}, and loads {}", trial.user,
                                    trial.built_with->str(), loaded->second.str()),
                      .help = text("install cuDNN {} or later", trial.built_with->first(2).str())});
}

}  // namespace

void check_trials(const HostGpu& gpu, const Context& context, Findings& findings) {
  check_fatbins(gpu, context, findings);
  for (const auto& stack : gpu.plan.stacks) {
    for (const LibraryTrial& trial : stack) check_cudnn(trial, gpu, findings);
  }
}

std::vector<Step> account_of(const HostGpu& gpu) {
  std::vector<Step> steps = gpu.steps;
  const auto& trials = gpu.plan.fatbins;
  for (Step& step : steps) {
    if (step.name == kFatbinStep && step.status == Step::Status::passed) {
      const auto right = std::count_if(trials.begin(), trials.end(), [](const FatbinTrial& trial) {
        return trial.result == trial.predicted;
      });
      step.detail = text("{} of {} as predicted", with_commas(right), with_commas(trials.size()));
    }
    const auto version = gpu.library_versions.find(step.library);
    if (step.went_wrong() || step.name == kConvolutionStep || version == gpu.library_versions.end())
      continue;
    step.detail = version->second.str();
    for (const auto& stack : gpu.plan.stacks) {
      if (stack.back().files.back() == step.library && stack.back().built_with)
        step.detail += ", built with " + stack.back().built_with->str();
    }
  }
  steps.insert(steps.end(), gpu.plan.skipped.begin(), gpu.plan.skipped.end());
  return steps;
}

RuleFamily trials_rules() {
  return {.rules = {
              {"probe-differs", "The driver did otherwise than was predicted.",
               "The driver's answer was used for the verdict.",
               "Nothing. If the driver or the GPU is new, update the matrix.", Evidence::probe},
          }};
}

}  // namespace imgcheck
