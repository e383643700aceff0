#include "rules/support/subjects.hpp"

#include "util/format.hpp"

namespace imgcheck {

Finding finding_about(const Unit& unit, const Rule& rule, std::string title, Certainty certainty) {
  Finding finding{&rule, certainty, "", "", unit.file->display_path, std::move(title)};
  const Package* package = unit.package();
  finding.package = package != nullptr ? package->name : std::string(base_name(unit.file->path));
  if (package != nullptr) finding.version = package->version;
  finding.subject = unit.title();
  finding.is_about_vendor = unit.vendor != nullptr;
  // Unless a rule knows better: one package, or NVIDIA's libraries together, is upgraded as a
  // whole.
  finding.cause = unit.vendor != nullptr ? "NVIDIA's libraries" : title_of(*unit.component);
  finding.is_about_main_file = unit.is_main;
  if (unit.own != nullptr) finding.alike_paths = unit.own->alike_paths;
  if (unit.feature != nullptr) attribute_to(*unit.feature, *unit.features, finding);
  // A feature works without a file that it reaches less than the job reaches the feature.
  if (unit.feature != nullptr && unit.mark.reach < unit.feature->mark.reach)
    finding.feature_indexes.clear();
  finding.mark = unit.mark;
  return finding;
}

Finding finding_about(const Component& component, const Rule& rule, std::string title,
                      Certainty certainty) {
  const File* file =
      component.gpu_files.empty() ? component.all_files.front() : component.gpu_files.front().file;
  Finding finding{&rule,           certainty, component.name, component.version, file->display_path,
                  std::move(title)};
  finding.owner = component.package;
  return finding;
}

void attribute_to(const FeatureUse& use, const FeatureUses& features, Finding& finding) {
  finding.feature = features[use.reached_through].feature->id;
  finding.feature_indexes = {use.index};
  if (use.feature->without == Feature::Without::slower && !use.is_named && !use.is_off())
    finding.doubt(text("without {}, {} takes a slower path", use.feature->id,
                       use.name.empty() ? "the job" : use.name),
                  Certainty::slow);
  finding.mark.limit_to(use.mark);
}

void doubt_unless_needed(DependencyKind kind, Finding& finding) {
  if (kind == DependencyKind::optional) finding.excuse("the program works without that library");
  if (kind == DependencyKind::plugin) finding.doubt("it is part of an optional plugin");
  if (kind == DependencyKind::guessed)
    finding.doubt(
        "the library's name appears only as a string in the program, so it may never be loaded");
}

void keep_most_severe(Finding finding, std::size_t place, Findings& findings) {
  if (place == findings.size()) return findings.push_back(std::move(finding));
  Finding& kept = findings[place];
  if (std::pair(finding.severity(), finding.is_breakage()) >
      std::pair(kept.severity(), kept.is_breakage()))
    std::swap(kept, finding);
  if (!finding.is_breakage()) return;
  for (const std::size_t index : finding.feature_indexes) add_once(kept.feature_indexes, index);
}

}  // namespace imgcheck
