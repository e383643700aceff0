// YAML, through libyaml.
#pragma once

#include "util/json.hpp"

namespace imgcheck {

/// The member that holds the line of a mapping's marked key.
inline constexpr const char* kLineMember = "imgcheck line";

struct YamlOptions {
  /// A mapping that has this key also gets the member kLineMember.
  std::string marked_key;
  /// Below a document's top, the last of two equal keys counts, as it does for Helm.
  bool allows_repeated_keys = false;
};

/// Calls `sink` with each document as JSON. Every scalar but a null becomes a string, so that
/// 535.10 keeps its spelling. Aliases and merge keys are resolved. Throws Error with the line and
/// the cause.
void for_each_yaml_document(std::string_view documents,
                            const std::function<void(const Json&)>& sink,
                            const YamlOptions& options = {});

}  // namespace imgcheck
