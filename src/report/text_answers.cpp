// The text of `requires`, `diff` and `explain`.

#include "report/feature_lines.hpp"
#include "report/text.hpp"
#include "report/wording.hpp"
#include "util/format.hpp"
#include "util/phrases.hpp"

namespace imgcheck {
namespace {

std::string describe_driver(const GpuSupport& support) {
  if (support.drivers.empty()) return "";
  const DriverRange& oldest = support.drivers.front();
  return oldest.next ? describe(support.drivers) : oldest.first.str();
}

std::string describe_loaded_roots(const GpuSupport& support) {
  if (!support.runs()) return support.verdict == Verdict::fail ? "no" : "unknown";
  if (support.needs_jit) return "after JIT";
  return support.verdict == Verdict::warn ? "with warnings" : "yes";
}

void add_affinity(Page& page, const Requirements& requirements) {
  for (const char* line :
       {"affinity:", "  nodeAffinity:", "    requiredDuringSchedulingIgnoredDuringExecution:",
        "      nodeSelectorTerms:"})
    page.line(line);
  for (const auto& terms : requirements.node_affinity()) {
    page.line("        - matchExpressions:");
    for (const auto& term : terms)
      page.line(text("            - {{key: {}, operator: {}, values: [\"{}\"]}}", term.key,
                     term.relation, join(term.values, "\", \"")));
  }
}

std::string describe_gpus(const std::vector<const GpuSupport*>& gpus) {
  Strings names;
  for (const GpuSupport* gpu : gpus)
    names.push_back(gpu->gpus.empty() ? gpu->label()
                                      : text("{} ({})", gpu->name, gpu->gpus.front()));
  return join(names, ", ");
}

void add_error(Page& page, const ExplainedError& explained) {
  const KnownError& error = *explained.error;
  Strings known_as = error.names;
  for (const std::string& message : error.messages) known_as.push_back("\"" + message + "\"");
  page.line(error.codes.empty() ? known_as.front()
                                : text("{} error {}", error.library, join(error.codes, ", ")),
            Colour::bold);
  if (!error.codes.empty() || known_as.size() > 1) page.item(join(known_as, ", "));
  page.item("meaning: " + error.cause);
  page.item("fix: " + error.help);
  if (!explained.rules.empty()) page.line("possible causes, by rule:");
  for (const Rule* rule : explained.rules) page.item(text("{}: {}", rule->id, rule->summary));
  page.line("to find the cause, run:");
  for (const auto& [command, where] : explained.commands)
    page.item(text("{}    # {}", command, where));
  page.gap();
}

std::string describe_need(const Need& need) {
  return need.title + (need.gpus.written.empty() ? "" : " on " + listed(need.gpus.written)) +
         (need.places.empty() ? "" : text(" ({})", join(need.places, ", ")));
}

void add_profile(Page& page, const ExplainedFeature& explained) {
  const Feature& feature = *explained.feature;
  const auto add_list = [&](const char* label, const Strings& values) {
    if (!values.empty()) page.item(text("{}: {}", label, join(values, ", ")));
  };
  page.item(
      text("use: {}", name_of(feature.use)) +
      (feature.core_on.written.empty() ? "" : ", and core on " + listed(feature.core_on.written)));
  Strings versions;
  for (const VersionSpecifier& specifier : feature.versions)
    versions.push_back(specifier.relation + specifier.version);
  add_list("packages", feature.packages);
  add_list("releases", versions);
  add_list("applies to users of", feature.users_of);
  add_list("enabled by", feature.when);
  add_list("compute capabilities", feature.gpus.written);
  add_list("files", feature.files);
  add_list("loads at run time", feature.libraries);
  add_list("uses features", feature.features);
  for (const auto& alternatives : explained.needs) {
    Strings ways;
    for (const Need* need : alternatives) ways.push_back(describe_need(*need));
    page.item("needs " + join(ways, ", or "));
  }
  page.item("verified against the package's " +
            (feature.confirmed == "job" ? "real job on a GPU" : feature.confirmed) +
            (feature.checked_on.empty() ? "" : ", on " + feature.checked_on));
  const std::string code = feature.import_code + "\n" + feature.smoke_code;
  if (code.size() > 1) page.item("--smoke runs:");
  for (const std::string_view line : words(code, "\n")) page.line(text("    {}", line));
  page.gap();
}

}  // namespace

std::string requirements_as_text(const Requirements& requirements, Style style) {
  Page page(style);
  page.line(
      requirements.source + (requirements.cpu ? text(" ({})", name_of(*requirements.cpu)) : ""),
      Colour::bold);
  const auto& all = requirements.support;
  const bool are_named =
      std::any_of(all.begin(), all.end(), [](const GpuSupport& one) { return one.gpus.empty(); });
  const bool all_run = std::all_of(all.begin(), all.end(), std::mem_fn(&GpuSupport::runs));
  std::vector<Strings> rows = {{are_named ? "target" : "capability",
                                are_named ? "capability" : "GPUs", "runs", "oldest driver",
                                all_run ? "" : "why not"}};
  std::string last_cause;
  for (const GpuSupport& support : all) {
    const std::string cause = support.obstacles.empty() ? "" : support.obstacles.front().title;
    Strings gpus = support.gpus;
    gpus.resize(std::min<std::size_t>(gpus.size(), page.verbose() ? gpus.size() : 3));
    rows.push_back({support.label(), are_named ? capability_name(support.sm) : join(gpus, " "),
                    describe_loaded_roots(support), describe_driver(support),
                    !cause.empty() && cause == last_cause ? "same as above" : cause});
    last_cause = cause;
  }
  page.table(rows);
  for (const std::string& line : describe_unchecked(requirements.unchecked, page.verbose()))
    page.item(line);
  std::vector<LabelledFeatures> running;
  for (const GpuSupport& support : all) {
    if (support.runs()) running.push_back({support.label(), &support.features});
  }
  page.gap();
  for (const std::string& line :
       describe_features(running, page.verbose() ? Extent::reasons : Extent::summary))
    page.item(line);
  if (requirements.require_expression().empty()) return page.take();
  page.gap();
  page.line(text("NVIDIA_REQUIRE_CUDA=\"{}\"", requirements.require_expression()));
  page.gap();
  add_affinity(page, requirements);
  return page.take();
}

std::string difference_as_text(const Difference& difference, Style style) {
  Page page(style);
  page.line(text("from {} to {}", difference.old_source, difference.new_source), Colour::bold);
  if (difference.changes.empty()) page.item("they run on the same GPUs and drivers");
  for (const Change& change : difference.changes) {
    const Strings labels = {"lost",   "minimum driver raised",  "native turned to JIT",
                            "gained", "minimum driver lowered", "JIT turned to native"};
    const bool is_worse = change.kind <= Change::Kind::now_jit;
    page.gap();
    page.add(labels[static_cast<std::size_t>(change.kind)], change.is_loss() ? Colour::red
                                                            : is_worse       ? Colour::yellow
                                                                             : Colour::green);
    page.line(change.old_driver.empty()
                  ? ""
                  : text(" from {} to {}", change.old_driver, change.new_driver));
    page.item("on " + describe_gpus(change.gpus));
    if (!change.cause.title.empty())
      page.item(text("{}: {}", is_worse ? "because" : "before", change.cause.title));
  }
  if (!difference.feature_changes.empty()) page.gap();
  for (const FeatureChange& change : difference.feature_changes) {
    const auto state = [](std::optional<FeatureState> one) {
      return one ? name_of(*one) : "absent";
    };
    page.line(text("{}: from {} to {}", change.id, state(change.before), state(change.after)),
              change.is_loss() ? Colour::yellow : Colour::plain);
    page.item("on " + describe_gpus(change.gpus));
    if (!change.reason.empty()) page.item(change.reason);
  }
  return page.take();
}

std::string explanation_as_text(const Explanation& explanation, Style style) {
  Page page(style);
  for (const Rule* rule : explanation.rules) {
    page.add(rule->id, Colour::bold).line(text(": {}", rule->summary));
    if (explanation.rules.size() > 3 && !page.verbose()) continue;
    page.item(rule->about);
    page.item(text("fix: {}", rule->fix));
    page.gap();
  }
  for (const ExplainedError& error : explanation.errors) add_error(page, error);
  const auto& features = explanation.features;
  const bool is_list = !features.empty() &&
                       features.front().feature->id != features.back().feature->id &&
                       !page.verbose();
  for (std::size_t index = 0; index < features.size(); ++index) {
    const Feature& feature = *features[index].feature;
    if (is_list && index > 0 && features[index - 1].feature->id == feature.id) continue;
    page.add(feature.id, Colour::bold).line(" " + feature.about);
    if (!is_list) add_profile(page, features[index]);
  }
  return page.take();
}

}  // namespace imgcheck
