#pragma once

#include <compare>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace imgcheck {

/// A dotted version. It compares field by field, so 12.10 > 12.9 and 535 == 535.0, and it keeps its
/// spelling, so 535.104.05 prints as it was given.
class Version {
 public:
  Version() = default;
  Version(int major, int minor);

  /// All of `text` must be the version.
  static std::optional<Version> parse(std::string_view text);
  /// The version that `text` starts with: 2.11.0 from "2.11.0+cu130".
  static std::optional<Version> parse_prefix(std::string_view text);

  int field(std::size_t index) const { return index < fields_.size() ? fields_[index] : 0; }
  int major() const { return field(0); }
  int minor() const { return field(1); }
  std::size_t size() const { return fields_.size(); }
  /// The first `count` fields.
  Version first(std::size_t count) const;
  /// Compares as this version does, and prints as `text`.
  Version shown_as(std::string text) const {
    Version shown = *this;
    shown.text_ = std::move(text);
    return shown;
  }
  const std::string& str() const { return text_; }

  std::strong_ordering operator<=>(const Version& other) const;
  bool operator==(const Version& other) const { return std::is_eq(*this <=> other); }

 private:
  std::vector<int> fields_;
  std::string text_;
};

/// `a RELATION b` for one of = == != < <= > >=. Nothing for any other relation.
std::optional<bool> compare_versions(const Version& a, std::string_view relation, const Version& b);

/// 1.2.3 for "libfoo.so.1.2.3".
std::optional<Version> soname_version(std::string_view name);

}  // namespace imgcheck
