#include "report/feature_lines.hpp"

#include <map>

#include "report/fleet_lines.hpp"
#include "report/grid.hpp"
#include "report/wording.hpp"
#include "util/format.hpp"
#include "util/phrases.hpp"

namespace imgcheck {
namespace {

/// The kinds of line, in their order.
enum class Heading { runs, slow, broken, broken_and_unused, off, unchecked };

Heading heading_of(const FeatureResult& feature) {
  constexpr std::array kByState = {Heading::runs, Heading::slow, Heading::unchecked, Heading::off,
                                   Heading::broken};
  if (feature.state == FeatureState::broken && !feature.matters) return Heading::broken_and_unused;
  return kByState.at(static_cast<std::size_t>(feature.state));
}

const char* wording_of(Heading heading) {
  constexpr std::array kWords = {"features that run",        "features that run slowly",
                                 "features that would fail", "features that would fail if used",
                                 "features not available",   "features not checked"};
  return kWords.at(static_cast<std::size_t>(heading));
}

}  // namespace

Strings describe_features(const std::vector<LabelledFeatures>& targets, Extent extent) {
  const bool in_full = extent == Extent::reasons;
  std::map<std::tuple<Heading, std::string, std::string>, Strings> labels_by_feature;
  for (const LabelledFeatures& target : targets) {
    for (const FeatureResult& feature : *target.features)
      add_once(labels_by_feature[{heading_of(feature), feature.id, in_full ? feature.reason : ""}],
               target.label);
  }
  std::map<std::tuple<Heading, Strings, std::string>, Strings> ids_by_line;
  for (const auto& [feature, labels] : labels_by_feature) {
    const auto& [heading, id, reason] = feature;
    const bool is_everywhere = labels.size() == targets.size() && extent != Extent::obstacles;
    // Where such a feature runs follows from the other lines.
    const bool is_obstacle = heading > Heading::runs && heading < Heading::off;
    if (extent == Extent::obstacles ? is_obstacle : heading != Heading::runs || is_everywhere)
      ids_by_line[{heading, is_everywhere ? Strings() : labels, reason}].push_back(id);
  }
  Strings lines;
  for (const auto& [line, ids] : ids_by_line) {
    const auto& [heading, labels, reason] = line;
    lines.push_back(text("{}{}: {}{}", wording_of(heading),
                         labels.empty() ? "" : " on " + listed(labels, 8), join(ids, ", "),
                         reason.empty() ? "" : " (" + reason + ")"));
  }
  return lines;
}

Strings describe_features(const TargetResult& target, bool in_full) {
  Strings lines = target.target ? describe_features({{"", &target.features}},
                                                    in_full ? Extent::reasons : Extent::summary)
                                : Strings();
  std::map<std::string, Strings> by_result;
  for (const FeatureResult& feature : target.features) {
    if (feature.smoke == SmokeTest::Status::passed)
      by_result["ran on the GPU"].push_back(feature.id);
    if (feature.smoke == SmokeTest::Status::imported)
      by_result["only imported"].push_back(feature.id);
    if (feature.smoke == SmokeTest::Status::skipped)
      by_result["skipped because " + feature.why_skipped].push_back(feature.id);
  }
  for (const auto& [what, ids] : by_result)
    lines.push_back(text("--smoke {}: {}", what, join(ids, ", ")));
  return lines;
}

Strings describe_scope(const Result& result) {
  Strings lines;
  if (result.has_one_source()) {
    std::vector<LabelledFeatures> targets;
    const Grid grid = grid_of(result);
    for (const GridColumn& column : grid.columns) {
      if (column.first->verdict() != Verdict::fail)
        targets.push_back({column.label, &column.first->features});
    }
    const Extent extent =
        targets.size() < grid.columns.size() ? Extent::obstacles : Extent::summary;
    lines = grid.columns.size() == 1 ? describe_features(result.targets.front(), false)
                                     : describe_features(targets, extent);
  }
  for (const SourceResult& source : result.sources) {
    const std::string whose = result.has_one_source() ? "" : source.name + ": ";
    const std::string job = result.has_one_source() || source.job
                                ? describe_job(result, &source - result.sources.data())
                                : "";
    if (!job.empty()) lines.push_back(whose + job);
    if (source.wheels) lines.push_back(whose + describe(*source.wheels));
    if (!source.needs_from_outside.empty())
      lines.push_back(whose + describe_needs_from_outside(source, 8));
    for (const std::string& line : describe_unchecked(source.unchecked, false))
      lines.push_back(whose + line);
  }
  lines.insert(lines.end(), result.remarks.begin(), result.remarks.end());
  for (std::string& line : describe_fleet(result.fleet)) lines.push_back(std::move(line));
  return lines;
}

}  // namespace imgcheck
