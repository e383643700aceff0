// Files that a package installed, and that were removed afterwards.
#include "reach/lost_files.hpp"
#include "rules/rules.hpp"
#include "rules/support/package_remedies.hpp"
#include "util/format.hpp"
#include "util/path.hpp"
#include "util/phrases.hpp"

namespace imgcheck {

constexpr Rule kMissingFile{
    "missing-file", "A file that a GPU package installed is missing.",
    "The package's RECORD or conda-meta lists it. A feature's file has the severity of that "
    "feature. Any other is an error if importing the package loads it; a warning if it is an "
    "extension module, is linked by one, or is a library named for CUDA; and otherwise a note.",
    "Reinstall the package, and keep the file when you slim the image."};

namespace {

Finding report_loss(const Package& package, const Strings& paths, const Loss& loss,
                    const Context& context) {
  Strings names;
  for (const std::string& path : paths) names.emplace_back(base_name(path));
  Finding finding{
      &kMissingFile,
      Certainty::sure,
      package.name,
      package.version,
      "",
      text("{} is missing {}", package_title(package.name, package.version), listed(names, 3))};
  finding.details = {text("{} lists {}", base_name(package.record), paths.front())};
  if (loss.reach == Reach::required) finding.details.push_back(loss.reason);
  finding.owner = &package;
  finding.mark = {loss.reach, loss.reason};
  if (loss.feature != nullptr && loss.reach != Reach::required)
    finding.doubt(std::exchange(finding.mark, {}).reason);
  if (loss.feature != nullptr) {
    attribute_to(*loss.feature, context.features(), finding);
  } else if (const FeatureUse* core = context.core_feature_of(&package)) {
    finding.mark.limit_to(core->mark);
  }
  finding.required = {{"files", join(paths, " ")}};
  finding.found = {{"files", "absent"}};
  finding.remedies = install_again(package);
  finding.symptom = "an ImportError, or an error about a missing operator";

  return finding;
}

void check_missing_files(const Context& context, Findings& findings) {
  for (const Package& package : context.inventory.packages) {
    if (package.missing_files.empty()) continue;
    std::map<Loss, Strings> alike = mark_lost_files(package, context);
    // All that one feature has lost is one finding, and the worst loss comes first.
    std::map<const FeatureUse*, Strings*> worst;
    for (auto one = alike.rbegin(); one != alike.rend(); ++one) {
      auto& [loss, paths] = *one;
      if (loss.feature == nullptr) continue;
      const auto [first, is_new] = worst.try_emplace(loss.feature, &paths);
      if (is_new) continue;
      first->second->insert(first->second->end(), paths.begin(), paths.end());
      paths.clear();
    }
    for (const auto& [loss, paths] : alike) {
      if (!paths.empty()) findings.push_back(report_loss(package, paths, loss, context));
    }
  }
}

}  // namespace

RuleFamily missing_files_rules() {
  return {.for_target = {check_missing_files}, .rules = {&kMissingFile}, .rests_on_gpu = false};
}

}  // namespace imgcheck
