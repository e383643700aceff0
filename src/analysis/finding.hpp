#pragma once

#include <optional>

#include "source/layer_origin.hpp"
#include "util/severity.hpp"
#include "util/strings.hpp"

namespace imgcheck {

/// Whose fault an error is, which decides the verdict and the exit status.
enum class Blame { image, input, host };

struct Finding {
  std::string rule;
  Severity severity = Severity::error;
  std::string package;
  std::string version;
  std::string path;
  std::string title;             ///< What is wrong, in one line.
  Strings details;               ///< What it has, and what the target needs.
  std::string symptom;           ///< What the user would have met.
  std::string help;              ///< The fix.
  std::string downgrade_reason;  ///< Why it is less severe than its rule usually is.
  /// Findings of one rule with the same cause have one fix, so a short report may show the first
  /// and name only the `subject` of the others. Empty for a finding that stands alone.
  std::string cause;
  std::string subject;
  /// For missing-symbol: those that are missing, as the loader would spell them.
  Strings symbols;
  Blame blame = Blame::image;
  /// It is about one of NVIDIA's libraries.
  bool is_about_vendor = false;

  /// In an image: the layer that `path` is from, counted from 1.
  std::optional<std::pair<std::size_t, LayerOrigin>> layer;
  /// The reason of the waiver that covers it. A finding that has one changes no verdict.
  std::string waiver;

  bool is_problem() const { return severity > Severity::note && waiver.empty(); }
};

using Findings = std::vector<Finding>;

}  // namespace imgcheck
