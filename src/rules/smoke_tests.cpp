// What came of running the features with the image's own Python.
#include "rules/rules.hpp"
#include "util/format.hpp"

namespace imgcheck {

constexpr Rule kSmokeFailed{
    "smoke-failed", "A feature failed when --smoke ran it.",
    "The test raised an error, crashed, hung, returned wrong values or did not use the GPU. "
    "Typical host errors, such as full GPU memory, are blamed on the host, and the rest on the "
    "image.",
    "Fix the reported error. imgcheck explain FEATURE shows the test's code.", Rule::Basis::probe};

namespace {

/// Gives null for an error that the matrix does not know. The longest phrase that fits decides.
const KnownError* known_error_in(const std::string& problem, const Matrix& matrix) {
  const std::string folded = fold_name(problem);
  const KnownError* best = nullptr;
  std::size_t longest = 0;
  for (const KnownError& error : matrix.errors) {
    for (const Strings* phrases : {&error.names, &error.messages}) {
      for (const std::string& phrase : *phrases) {
        if (phrase.size() <= longest || !contains(folded, fold_name(phrase))) continue;
        longest = phrase.size();
        best = &error;
      }
    }
  }
  return best;
}

/// An error that files can cause is the image's, since the probe has just used this GPU without
/// fault.
bool is_fault_of_host(const KnownError& error) {
  return !error.blames_image && std::ranges::none_of(error.rules, [](const std::string& id) {
    const Rule* rule = find_rule(id);
    return rule != nullptr && rule->basis == Rule::Basis::files;
  });
}

Finding report(const SmokeTest& test, const Context& context) {
  const FeatureUse& use = context.features()[test.feature];
  const char* what = test.status == SmokeTest::Status::timed_out ? "hung"
                     : test.status == SmokeTest::Status::crashed ? "crashed"
                                                                 : "failed";
  Finding finding{.rule = &kSmokeFailed,
                  .package = use.name,
                  .version = use.version,
                  .title = text("{} {} {}", use.feature->id, what,
                                test.got_past_import ? "on the GPU" : "when it was imported"),
                  .details = {test.problem},
                  .help = text("imgcheck explain {} shows the lines that {} ran", use.feature->id,
                               test.interpreter),
                  .required = {{"smoke", "passed"}},
                  .found = {{"smoke", name_of(test.status)}, {"error", test.problem}},
                  .subject = use.feature->id};
  for (const std::string& line : test.log) finding.details.push_back("it logged: " + line);
  if (test.status == SmokeTest::Status::timed_out)
    finding.help = "if this machine is only slow, raise --timeout";
  if (const KnownError* error =
          known_error_in(test.problem + " " + join(test.log, " "), context.matrix)) {
    finding.help = error->help;
    if (!test.gpu_code.empty() && is_fault_of_host(*error)) finding.blame = Blame::host;
  }
  attribute_to(use, context.features(), finding);
  return finding;
}

}  // namespace

void check_smoke_tests(const std::vector<SmokeTest>& tests, const Context& context,
                       Findings& findings) {
  const auto went_wrong = [&](std::size_t feature) {
    return std::ranges::any_of(
        tests, [&](const SmokeTest& one) { return one.feature == feature && one.went_wrong(); });
  };
  for (const SmokeTest& test : tests) {
    const FeatureUse& use = context.features()[test.feature];
    // If PyTorch cannot be imported, that torch.compile fails too is the same cause.
    if (!test.went_wrong() || std::ranges::any_of(use.depends_on, went_wrong)) continue;
    Finding finding = report(test, context);
    const auto cause = std::ranges::find_if(findings, [&](const Finding& one) {
      return one.is_breakage() && one.severity() >= finding.severity() &&
             has(one.feature_indexes, test.feature);
    });
    if (cause == findings.end()) {
      findings.push_back(std::move(finding));
    } else {
      cause->details.push_back(text("--smoke ran {} and got: {}", use.feature->id, test.problem));
    }
  }
}

void check_job_imports(const SmokeTest& test, Findings& findings) {
  const auto is_cause = [](const Finding& one) {
    return one.severity() == Severity::error && one.blame == Blame::image;
  };
  if (!test.went_wrong()) return;
  if (const auto cause = std::ranges::find_if(findings, is_cause); cause != findings.end())
    return cause->details.push_back("--smoke ran the job's imports and got: " + test.problem);
  findings.push_back({.rule = &kSmokeFailed,
                      .title = "the job's imports failed",
                      .details = {test.problem},
                      .help = test.status == SmokeTest::Status::timed_out
                                  ? "if this machine is only slow, raise --timeout"
                                  : "fix the error shown above",
                      .required = {{"smoke", "passed"}},
                      .found = {{"smoke", name_of(test.status)}, {"error", test.problem}}});
}

RuleFamily smoke_tests_rules() { return {.rules = {&kSmokeFailed}}; }

}  // namespace imgcheck
