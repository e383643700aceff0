// A feature is broken by a finding about its own files or needs, by an error in what its package
// loads or in the whole image, and by any broken feature that it depends on.

#include "judge/feature_states.hpp"

#include <numeric>

#include "rules/rules.hpp"
#include "rules/support/needs.hpp"
#include "util/format.hpp"

namespace imgcheck {
namespace {

bool loads_file(const FeatureUse& use, const std::string& display_path, const Context& context) {
  return std::ranges::any_of(context.loaded_roots, [&](const LoadedRoot& root) {
    return root.unit->component != nullptr && use.is_of(root.unit->component->package) &&
           std::ranges::any_of(root.loads, [&](const auto& load) {
             return context.file(load.first).display_path == display_path;
           });
  });
}

/// Whether a finding that names no feature could still break one.
bool may_break_any(const Finding& finding) {
  return finding.feature.empty() && finding.severity() == Severity::error &&
         finding.blame != Blame::host;
}

bool is_about(const FeatureUse& use, const Finding& finding, const Context& context) {
  if (has(finding.feature_indexes, use.index)) return true;
  if (!may_break_any(finding)) return false;
  if (finding.is_about_vendor) return loads_file(use, finding.path, context);
  return finding.package.empty() || std::ranges::any_of(use.packages, [&](const Package* package) {
           return package->name == finding.package;
         });
}

/// The features that a finding about one package can break: those of the package's own environment.
/// Any other finding may break all of them.
class FeaturesInReach {
 public:
  explicit FeaturesInReach(const Context& context) : all_(context.features().size()) {
    std::iota(all_.begin(), all_.end(), 0);
    for (const FeatureUse& use : context.features()) {
      if (!use.packages.empty())
        by_environment_[use.packages.front()->environment()].push_back(use.index);
    }
    for (const File& file : context.inventory.files)
      owners_.emplace(file.display_path, context.inventory.package_of(file));
  }

  const std::vector<std::size_t>& of(const Finding& finding) {
    const Package* owner = owners_[finding.path];
    if (owner == nullptr || owner->name != finding.package || finding.is_about_vendor) return all_;
    return by_environment_[owner->environment()];
  }

 private:
  std::vector<std::size_t> all_;
  std::map<std::string, std::vector<std::size_t>> by_environment_;
  std::map<std::string, const Package*> owners_;
};

/// For each feature, the findings that may be about it.
auto findings_by_feature(const Context& context, const Findings& findings) {
  std::vector<std::vector<const Finding*>> candidates(context.features().size());
  FeaturesInReach in_reach(context);
  for (const Finding& finding : findings) {
    for (const std::size_t index : finding.feature_indexes)
      candidates.at(index).push_back(&finding);
    if (!may_break_any(finding)) continue;
    for (const std::size_t index : in_reach.of(finding)) candidates[index].push_back(&finding);
  }
  return candidates;
}

/// States only get worse, and the first reason for a state is kept.
bool worsen(FeatureResult& result, FeatureState state, const std::string& reason) {
  if (state <= result.state) return false;
  result.state = state;
  result.reason = reason;
  return true;
}

FeatureResult describe_by_itself(const FeatureUse& use, const Context& context,
                                 const std::vector<const Finding*>& findings) {
  FeatureResult result{
      .id = use.feature->id, .package = use.name, .matters = use.mark.is_reached()};
  if (use.is_off())
    worsen(result, use.mark.is_required() ? FeatureState::broken : FeatureState::off, use.why_off);
  if (use.is_off()) return result;
  if (use.feature->picks_files && context.has_no_file_that_fits(use))
    worsen(result, FeatureState::off, "none of its files has code for this GPU");
  for (const NeedOutcome& outcome : unmet_needs(use, context)) {
    if (outcome.lookup.status != NeedLookup::Status::unknown) continue;
    const bool was_looked_for = context.linkage.lookup_of(outcome.need->key, use.home()) != nullptr;
    worsen(result, FeatureState::unchecked,
           text("it needs {}, which {}", outcome.need->title,
                was_looked_for ? "may be installed outside the source"
                               : "this inventory does not record"));
  }
  const FeatureState when_broken =
      use.feature->without == Feature::Without::slower ? FeatureState::slow : FeatureState::broken;
  for (const Finding* candidate : findings) {
    const Finding& finding = *candidate;
    if (!is_about(use, finding, context)) continue;
    const bool may_lack_something = finding.is_in_doubt() && finding.severity() > Severity::note &&
                                    (finding.is(kMissingLibrary) || finding.is_about_need);
    if (finding.blame != Blame::image || may_lack_something) {
      worsen(result, FeatureState::unchecked, finding.title);
    } else if (finding.is(kPtxJit)) {
      worsen(result, FeatureState::slow, "the driver compiles its PTX first");
    } else if (finding.is_breakage()) {
      worsen(result, when_broken, finding.title);
    }
  }
  return result;
}

}  // namespace

std::vector<FeatureResult> describe_features(const Context& context, const Findings& findings,
                                             const std::vector<SmokeTest>& tests) {
  const auto candidates = findings_by_feature(context, findings);
  std::vector<FeatureResult> results;
  for (const FeatureUse& use : context.features())
    results.push_back(describe_by_itself(use, context, candidates[use.index]));
  for (const SmokeTest& test : tests) {
    FeatureResult& result = results[test.feature];
    result.smoke = test.status;
    if (test.status == SmokeTest::Status::skipped) result.why_skipped = test.problem;
    if (test.status == SmokeTest::Status::passed && result.state == FeatureState::unchecked) {
      result.state = FeatureState::runs;
      result.reason.clear();
    }
  }
  for (bool changed = true; changed;) {
    changed = false;
    for (const FeatureUse& use : context.features()) {
      for (const std::size_t index : use.is_off() ? std::vector<std::size_t>() : use.depends_on) {
        const FeatureResult& needed = results[index];
        if (needed.state == FeatureState::broken || needed.state == FeatureState::unchecked)
          changed = worsen(results[use.index], needed.state, needed.reason) || changed;
      }
    }
  }
  return results;
}

}  // namespace imgcheck
