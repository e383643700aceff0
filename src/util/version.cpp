#include "util/version.hpp"

#include "util/strings.hpp"

namespace imgcheck {

Version::Version(int major, int minor)
    : fields_{major, minor}, text_(std::to_string(major) + "." + std::to_string(minor)) {}

std::optional<Version> Version::parse(std::string_view text) {
  Version version;
  for (const std::string_view piece : split(text, ".")) {
    const auto number = parse_unsigned(piece);
    if (!number || *number > 999'999'999) return std::nullopt;
    version.fields_.push_back(static_cast<int>(*number));
  }
  version.text_ = text;
  return version;
}

std::optional<Version> Version::parse_prefix(std::string_view text) {
  text = text.substr(0, text.find_first_not_of("0123456789."));
  return parse(text.substr(0, text.find_last_not_of('.') + 1));
}

Version Version::first(std::size_t count) const {
  if (count >= size()) return *this;
  const std::string_view next_field = split(text_, ".")[count];
  return parse_prefix({text_.data(), next_field.data()}).value_or(Version());
}

std::strong_ordering Version::operator<=>(const Version& other) const {
  for (std::size_t index = 0; index < std::max(size(), other.size()); ++index) {
    if (const auto order = field(index) <=> other.field(index); std::is_neq(order)) return order;
  }
  return std::strong_ordering::equal;
}

std::optional<bool> compare_versions(const Version& a, std::string_view relation,
                                     const Version& b) {
  if (relation == "=" || relation == "==") return a == b;
  if (relation == "!=") return a != b;
  if (relation == "<") return a < b;
  if (relation == "<=") return a <= b;
  if (relation == ">") return a > b;
  if (relation == ">=") return a >= b;
  return std::nullopt;
}

std::optional<Version> soname_version(std::string_view name) {
  const std::size_t suffix = name.find(".so.");
  return suffix == std::string_view::npos ? std::nullopt : Version::parse(name.substr(suffix + 4));
}

}  // namespace imgcheck
