// Where the driver and the libraries did otherwise than the image's files promised.
#include "rules/diagnosis.hpp"
#include "rules/rules.hpp"
#include "util/format.hpp"
#include "util/phrases.hpp"

namespace imgcheck {

constexpr Rule kProbeDiffers{
    "probe-differs", "The driver's result differs from imgcheck's prediction.",
    "The verdict uses the driver's result.",
    "None needed. If the driver or GPU is new, update the matrix.", Rule::Basis::probe};

namespace {

const Unit* unit_of(std::size_t file, const Context& context) {
  const auto found =
      std::find_if(context.units.begin(), context.units.end(),
                   [&](const Unit& unit) { return has(unit.files(), &context.file(file)); });
  return found == context.units.end() ? nullptr : &*found;
}

Finding contradiction(const FatbinLoadTest& test, int result, std::size_t count, const Unit& unit,
                      const Context& context) {
  const std::string which = text("{} of {}", counted(count, "fatbin"), unit.title());
  // Where all fatbins of a group agree, the other rules have judged by the driver's answer.
  const bool is_judged = context.device.observed.contains(test.codes) && fatbin::outcome_of(result);
  const bool is_failure = result != 0 && test.predicted == 0;
  Finding finding = finding_about(unit, is_failure ? kProbeFailed : kProbeDiffers,
                                  text("the driver {} {}, contrary to imgcheck's prediction; the "
                                       "verdict uses the driver's result",
                                       result == 0 ? "loads" : "refuses", which));
  if (!is_failure) finding.certainty = Certainty::harmless;
  if (unit.vendor != nullptr) finding.excuse(describe(Excuse::vendor_library));
  if (is_judged) finding.doubt("the other findings for this file already use this result");
  if (test.predicted) finding.required = {{"result", std::to_string(*test.predicted)}};
  finding.found = {{"result", std::to_string(result)}};
  finding.alike_paths.reset();
  finding.path = context.file(test.file).display_path;
  finding.details = {text("at {}, cuModuleLoadData returned {}{}", hex(test.range.offset), result,
                          test.predicted ? text(", and {} was predicted", *test.predicted) : "")};
  if (const KnownError* error = context.matrix.error_of("cuModuleLoadData", result)) {
    finding.details.push_back(error->cause);
    finding.help = error->help;
  }
  return finding;
}

void check_fatbins(const HostGpu& gpu, const Context& context, Findings& findings) {
  std::map<std::pair<std::size_t, int>, std::vector<const FatbinLoadTest*>> surprises;
  for (const FatbinLoadTest& test : gpu.plan.fatbins) {
    if (test.result && test.result != test.predicted)
      surprises[{test.file, *test.result}].push_back(&test);
  }
  for (const auto& [key, tests] : surprises) {
    if (const Unit* unit = unit_of(key.first, context))
      findings.push_back(contradiction(*tests.front(), key.second, tests.size(), *unit, context));
  }
}

void check_cudnn(const LibraryLoadTest& test, const HostGpu& gpu, Findings& findings) {
  const auto loaded = gpu.library_versions.find(test.files.back());
  if (!test.built_with || loaded == gpu.library_versions.end() ||
      loaded->second.first(2) >= test.built_with->first(2) ||
      std::any_of(findings.begin(), findings.end(),
                  [](const Finding& finding) { return finding.is(kCudnnTooOld); })) {
    return;
  }
  findings.push_back({.rule = &kCudnnTooOld,
                      .path = loaded->first,
                      .title = text("{} was built with cuDNN {}, but loads {}", test.user,
                                    test.built_with->str(), loaded->second.str()),
                      .help = text("install cuDNN {} or later", test.built_with->first(2).str()),
                      .required = {{"cudnn", test.built_with->str()}},
                      .found = {{"cudnn", loaded->second.str()}}});
}

}  // namespace

void check_load_tests(const HostGpu& gpu, const Context& context, Findings& findings) {
  check_fatbins(gpu, context, findings);
  for (const auto& library_set : gpu.plan.library_sets) {
    for (const LibraryLoadTest& test : library_set) check_cudnn(test, gpu, findings);
  }
}

std::vector<Step> account_of(const HostGpu& gpu) {
  std::vector<Step> steps = gpu.steps;
  const auto& tests = gpu.plan.fatbins;
  for (Step& step : steps) {
    if (step.name == kFatbinStep && step.status == Step::Status::passed) {
      const auto right = std::count_if(tests.begin(), tests.end(), [](const FatbinLoadTest& test) {
        return test.result == test.predicted;
      });
      step.detail = text("{} of {} as predicted", with_commas(right), with_commas(tests.size()));
    }
    const auto version = gpu.library_versions.find(step.library);
    if (step.went_wrong() || step.name == kConvolutionStep || version == gpu.library_versions.end())
      continue;
    step.detail = version->second.str();
    for (const auto& library_set : gpu.plan.library_sets) {
      if (library_set.back().files.back() == step.library && library_set.back().built_with)
        step.detail += ", built with " + library_set.back().built_with->str();
    }
  }
  steps.insert(steps.end(), gpu.plan.skipped.begin(), gpu.plan.skipped.end());
  return steps;
}

RuleFamily load_tests_rules() { return {.rules = {&kProbeDiffers}}; }

}  // namespace imgcheck
