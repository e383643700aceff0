// A finding is data: its rule, what was required and what was found. Its wording is for people, and
// no code compares it.
#pragma once

#include <memory>
#include <optional>

#include "analysis/remedy.hpp"
#include "analysis/rule.hpp"
#include "source/layer_origin.hpp"
#include "util/severity.hpp"
#include "util/strings.hpp"

namespace imgcheck {

/// Whose fault an error is, which decides the verdict and the exit status.
enum class Blame { image, input, host };

/// One thing that was required or found, such as "driver" and "580.65.06".
struct Value {
  std::string name;
  std::string text;
  /// Two findings on different targets can be one finding though this value differs between them.
  bool is_per_target = false;

  // NOLINTNEXTLINE(readability-implicit-bool-conversion): the compiler writes the comparison.
  auto operator<=>(const Value&) const = default;
};

using Values = std::vector<Value>;

inline Value per_target(std::string name, std::string text) {
  return {std::move(name), std::move(text), true};
}

struct Downgrade {
  Severity from = Severity::error;
  Severity to = Severity::warning;
  std::string reason;

  auto operator<=>(const Downgrade&) const = default;
};

struct Finding {
  const Rule* rule = nullptr;
  /// Once a finding is made, only downgrade() and limit_to() lower this, so that the reason is
  /// kept.
  Severity severity = Severity::error;
  std::string package;
  std::string version;
  std::string path;

  std::string title;    ///< What is wrong, in one line.
  Strings details;      ///< The evidence, in words.
  std::string symptom;  ///< What the user would have met.
  std::string help;     ///< The fix.

  Values required;
  Values found;
  std::vector<Downgrade> downgrades;
  /// Something other than its feature has lowered it, so what it is about may work after all.
  bool is_in_doubt = false;

  /// Where a target is judged with several runtimes and this holds for only one: that runtime's
  /// key.
  std::string runtime;

  /// The id of the feature that decided its severity. It is empty when none did.
  std::string feature;
  /// The features that it is directly about, by their positions in the Context.
  std::vector<std::size_t> feature_indexes;

  /// Findings of one rule with the same cause have one fix, so a short report may show the first
  /// and name only the `subject` of the others. It is empty for a finding that stands alone.
  std::string cause;
  std::string subject;
  /// For missing-symbol: the missing names, as the loader would spell them.
  Strings symbols;
  Blame blame = Blame::image;
  bool is_about_vendor = false;
  bool is_about_need = false;
  bool is_about_main_file = false;
  /// The other files that the finding holds for. There may be thousands, so copies share the list.
  std::shared_ptr<const Strings> alike_paths;
  /// In an image: the layer that `path` is from, counted from 1.
  std::optional<std::pair<std::size_t, LayerOrigin>> layer;
  /// The reason of the waiver that covers it. A finding that has one changes no verdict.
  std::string waiver;
  Remedies remedies;
  /// A step of the source's plan clears it, so a report need not give its `help`.
  bool is_planned = false;

  const Remedy* remedy_of_kind(Remedy::Kind kind) const {
    const auto remedy = std::ranges::find(remedies, kind, &Remedy::kind);
    return remedy != remedies.end() ? &*remedy : nullptr;
  }
  bool is(const Rule& other) const { return rule == &other; }
  bool is_problem() const { return severity > Severity::note && waiver.empty(); }
  /// Whether what it is about cannot work, however little that may matter.
  bool is_breakage() const {
    return !is_in_doubt &&
           (downgrades.empty() ? severity : downgrades.front().from) == Severity::error;
  }
  /// Makes the finding no more severe than `most`, since the job may not meet the problem.
  void downgrade(Severity most, std::string reason) {
    is_in_doubt = is_in_doubt || most < Severity::error;
    limit_to(most, std::move(reason));
  }
  /// The same for a problem that is certain, in a feature that matters less.
  void limit_to(Severity most, std::string reason) {
    if (most >= severity) return;
    downgrades.push_back({severity, most, std::move(reason)});
    severity = most;
  }
  /// A fact that nobody has checked can cause a warning, never an error.
  void downgrade_unverified(std::string_view fact) {
    downgrade(Severity::warning, "the matrix's entry for " + std::string(fact) + " is unverified");
  }
  /// Gives `path`, then `alike_paths`.
  Strings paths() const {
    Strings all = {path};
    if (alike_paths) all.insert(all.end(), alike_paths->begin(), alike_paths->end());
    return all;
  }
};

using Findings = std::vector<Finding>;

}  // namespace imgcheck
