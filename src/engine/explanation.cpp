#include "engine/explanation.hpp"

#include <map>
#include <set>

#include <array>
#include "rules/rules.hpp"
#include "util/error.hpp"
#include "util/format.hpp"

namespace imgcheck {
namespace {

ExplainedError explain_error(const KnownError& error) {
  ExplainedError explained{std::make_shared<KnownError>(error)};
  bool from_files = false;
  for (const std::string& id : error.rules) {
    const Rule* rule = find_rule(id);
    if (rule == nullptr) continue;
    explained.rules.push_back(rule);
    from_files = from_files || rule->basis == Rule::Basis::files;
  }
  explained.commands.emplace_back(
      error.blames_image || from_files ? "imgcheck" : "imgcheck --probe full",
      "in the container, on the machine where it failed");
  if (from_files)
    explained.commands.emplace_back("imgcheck docker://IMAGE --target GPU,driver=VERSION",
                                    "anywhere");
  if (!error.blames_image)
    explained.commands.emplace_back(
        "imgcheck host",
        "on that machine, outside the container: if this fails too, the host is at fault");
  return explained;
}

ExplainedFeature explain_feature(const Feature& feature, const Matrix& matrix) {
  ExplainedFeature explained{&feature};
  for (const Strings& keys : feature.needs) {
    auto& alternatives = explained.needs.emplace_back();
    for (const std::string& key : keys) alternatives.push_back(matrix.need(key));
  }
  return explained;
}

/// What a job prints when it lacks one of the things that the profiles name.
std::vector<KnownError> errors_of_needs(const Matrix& matrix) {
  constexpr std::size_t kShortestMessage = 14;
  constexpr std::array kRuleByKind = {
      "missing-tool",       "missing-tool",       "missing-library", "missing-package",
      "feature-disabled",   "missing-capability", "driver-too-old",  "driver-not-reachable",
      "no-cache-directory", "no-cache-directory"};
  std::vector<KnownError> errors;
  for (const Need& need : matrix.needs) {
    // People leave out the exception's name, which alone says nothing.
    const std::string message =
        need.symptom.substr(contains(need.symptom, ": ") ? need.symptom.find(": ") + 2 : 0);
    const auto has_it = [&](const KnownError& known) { return known.messages.front() == message; };
    if (message.size() < kShortestMessage || message.ends_with("Error") ||
        std::ranges::any_of(errors, has_it))
      continue;
    KnownError& error = errors.emplace_back();
    error.messages = {message};
    error.blames_image = true;
    error.cause = "the job needs " + need.title;
    error.help = need.install.empty() || !need.install_for.empty()
                     ? "run imgcheck on the image to get the command"
                     : need.install;
    error.rules = {kRuleByKind.at(static_cast<std::size_t>(need.kind))};
  }
  for (const Setting& setting : matrix.settings) {
    const auto has_it = [&](const KnownError& known) {
      return known.messages.front() == setting.symptom;
    };
    if (setting.symptom.empty() || std::ranges::any_of(errors, has_it)) continue;
    KnownError& error = errors.emplace_back();
    error.messages = {setting.symptom};
    error.blames_image = true;
    error.cause = "an argument of the job asks for something that the GPU lacks";
    error.help = "change the argument, or use a newer GPU";
    error.rules = {"setting-unsupported"};
  }
  return errors;
}

/// How well the question names the error. A whole name or message outranks a part of one.
std::size_t match_length(const std::string& folded, const KnownError& error) {
  std::size_t longest = 0;
  for (const Strings* phrases : {&error.names, &error.messages}) {
    for (const std::string& phrase : *phrases) {
      const std::string known = fold_name(phrase);
      if (contains(folded, known)) longest = std::max(longest, known.size());
      // A few words of a message are enough, when they are all of the question.
      if (folded.size() >= 10 && contains(known, folded))
        longest = std::max<std::size_t>(longest, 1);
    }
  }
  return longest;
}

/// The best match comes first. A part of a need's message counts only where nothing else matches.
auto errors_by_match(const std::string& folded, const std::vector<KnownError>& listed,
                     const std::vector<KnownError>& of_needs) {
  std::multimap<std::size_t, const KnownError*, std::greater<>> found;
  for (const KnownError& error : listed) {
    if (const std::size_t length = match_length(folded, error); length > 0)
      found.emplace(length, &error);
  }
  for (const KnownError& error : of_needs) {
    if (const std::size_t length = match_length(folded, error);
        length > 1 || (length > 0 && found.empty()))
      found.emplace(length, &error);
  }
  return found;
}

/// Whether `error` is in the question only as a part of a name or message of `best`.
bool is_part_of_longer(const KnownError& error, const KnownError& best, std::string folded) {
  for (const Strings* phrases : {&best.names, &best.messages}) {
    for (const std::string& phrase : *phrases) folded = replace_all(folded, fold_name(phrase), " ");
  }
  return match_length(folded, error) <= 1;
}

/// Other programs have errors with small numbers too.
bool is_about_cuda(const std::string& lowered) {
  const auto parts = words(lowered, " \t\r\n:=(),.;_");
  return parts.size() <= 2 || std::any_of(parts.begin(), parts.end(), [](std::string_view word) {
           return word.starts_with("cu");
         });
}

/// The errors whose number stands alone in the question, or after "error", "code", "status" or
/// "returned".
std::vector<const KnownError*> errors_numbered_in(const std::string& question,
                                                  const Matrix& matrix) {
  const std::string lowered = lower(question);
  const bool is_cudas = is_about_cuda(lowered);
  const std::string library = library_named_in(lowered);
  const auto parts = words(lowered, " \t\r\n:=(),.;");
  const Strings leads = {"error", "code", "status", "returned"};
  std::set<std::string_view> numbers;
  for (std::size_t index = 0; index < parts.size(); ++index) {
    const bool is_code = parts.size() <= 2 || (index > 0 && has(leads, parts[index - 1]));
    if (is_code && (is_cudas || parts[index].size() >= 3)) numbers.insert(parts[index]);
  }
  std::vector<const KnownError*> errors;
  for (const KnownError& error : matrix.errors) {
    const bool has_number =
        std::any_of(error.codes.begin(), error.codes.end(),
                    [&](const std::string& code) { return numbers.contains(code); });
    if (has_number && (error.library == library || parts.size() == 1)) errors.push_back(&error);
  }
  return errors;
}

std::vector<ExplainedFeature> features_asked_for(const std::string& question,
                                                 const Matrix& matrix) {
  std::vector<ExplainedFeature> features;
  for (const Feature& feature : matrix.features) {
    if (lower(question) == feature.id || lower(question) == "features")
      features.push_back(explain_feature(feature, matrix));
  }
  std::ranges::stable_sort(features, {},
                           [](const ExplainedFeature& one) { return one.feature->id; });
  return features;
}

}  // namespace

Explanation explain(const std::string& question, const Matrix& matrix) {
  Explanation explanation;
  Strings known;
  for (const Rule* rule : all_rules()) {
    known.emplace_back(rule->id);
    if (question.empty() || fold_name(question) == fold_name(rule->id) ||
        contains(question, text("[{}]", rule->id)))
      explanation.rules.push_back(rule);
  }
  if (!explanation.rules.empty()) return explanation;
  explanation.features = features_asked_for(question, matrix);
  if (!explanation.features.empty()) return explanation;
  for (std::string& id : matrix.feature_ids()) known.push_back(std::move(id));

  const std::string folded = fold_name(question);
  for (const KnownError& error : matrix.errors)
    known.insert(known.end(), error.names.begin(), error.names.end());
  const std::vector<KnownError> of_needs = errors_of_needs(matrix);
  const auto found = errors_by_match(folded, matrix.errors, of_needs);
  // TensorFlow says "UNKNOWN ERROR (34)" of any error that the driver cannot name.
  if (found.empty() || contains(folded, "unknownerror")) {
    for (const KnownError* error : errors_numbered_in(question, matrix))
      explanation.errors.push_back(explain_error(*error));
    if (!explanation.errors.empty()) return explanation;
  }
  for (const auto& [length, error] : found) {
    const bool is_outdone =
        length < found.begin()->first &&
        (length == 1 || is_part_of_longer(*error, *found.begin()->second, folded));
    if (!is_outdone) explanation.errors.push_back(explain_error(*error));
  }
  if (found.empty()) {
    const std::string guess = did_you_mean(question, known);
    throw UsageError(text("'{}' is not a known rule, feature, error code or message{}",
                          question.substr(0, 100),
                          guess.empty() ? "; imgcheck explain lists the rules" : guess));
  }
  return explanation;
}

}  // namespace imgcheck
