// How much each feature of a source matters on one GPU. The rules find what is wrong, and this
// decides how severe it is.
#pragma once

#include "analysis/finding.hpp"
#include "catalog/catalog.hpp"

namespace imgcheck {

struct FeatureUse : Offer {
  /// Its position among the features of the source.
  std::size_t index = 0;
  bool is_core = false;
  /// `--uses` names it.
  bool is_named = false;
  /// Why its makers do not offer it here. This is empty when they do.
  std::string why_off;
  /// No finding about it is more severe.
  Severity max_severity = Severity::note;
  std::string downgrade_reason;
  /// The feature for whose sake it matters that much: itself, or one that needs it.
  std::size_t matters_for = 0;
  /// The features that it cannot work without.
  std::vector<std::size_t> depends_on;

  bool is_off() const { return !why_off.empty(); }
};

/// The catalog's offers come first, each at the same position as there.
using FeatureUses = std::vector<FeatureUse>;

/// `uses` are the ids that `--uses` gave.
FeatureUses weigh_features(const Inventory& inventory, const Catalog& catalog, const Matrix& matrix,
                           const Strings& uses, int sm);

/// Of the features that pass `test`, the one that matters most. Gives null when none does.
template <typename Test>
const FeatureUse* most_important(const std::vector<const FeatureUse*>& features, Test test) {
  const auto rank = [](const FeatureUse& use) {
    return std::tuple(use.max_severity, !use.is_off(), use.is_core);
  };
  const FeatureUse* best = nullptr;
  for (const FeatureUse* use : features) {
    if (test(*use) && (best == nullptr || rank(*use) > rank(*best))) best = use;
  }
  return best;
}

/// Puts a finding at `place`, which may be the end. Where one with the same cause is there already,
/// the more severe of the two stays, and is then about the features of both.
void keep_most_severe(Finding finding, std::size_t place, Findings& findings);

/// Makes a finding one about a feature, and no more severe than the feature allows.
void attribute_to(const FeatureUse& use, const FeatureUses& features, Finding& finding);

}  // namespace imgcheck
