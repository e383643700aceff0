#include "fatbin/code.hpp"

#include <charconv>

#include "fatbin/bytes.hpp"

namespace fatbin {
namespace {

/// Removes a number below 10,000 from the front of `text`.
std::optional<int> take_number(std::string_view& text) {
  unsigned value = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error != std::errc() || value > 9999) return std::nullopt;
  text.remove_prefix(static_cast<std::size_t>(end - text.data()));
  return static_cast<int>(value);
}

}  // namespace

std::string Arch::str() const {
  std::string text = std::to_string(sm);
  if (suffix != Suffix::none) text += suffix == Suffix::specific ? 'a' : 'f';
  return text;
}

std::optional<Arch> Arch::parse(std::string_view text) {
  const auto sm = take_number(text);
  if (!sm || *sm < 10) return std::nullopt;
  if (text.empty()) return Arch{*sm, Suffix::none};
  if (text == "a") return Arch{*sm, Suffix::specific};
  if (text == "f") return Arch{*sm, Suffix::family};
  return std::nullopt;
}

std::string Release::str() const { return std::to_string(major) + "." + std::to_string(minor); }

std::optional<Release> Release::parse_prefix(std::string_view text) {
  const auto major = take_number(text);
  if (!major || !text.starts_with('.')) return std::nullopt;
  text.remove_prefix(1);
  const auto minor = take_number(text);
  if (!minor) return std::nullopt;
  return Release{*major, *minor};
}

bool CodeTarget::understood() const {
  return unknown_flags == 0 && (kind == Kind::ptx || kind == Kind::cubin || kind == Kind::lto);
}

std::string CodeTarget::name() const {
  if (!understood()) {
    return "kind " + hex(static_cast<std::uint64_t>(kind)) + " for " + arch.str() +
           (unknown_flags != 0 ? " with flags " + hex(unknown_flags) : "");
  }
  if (kind == Kind::cubin) return "sm_" + arch.str();
  return (kind == Kind::ptx ? "compute_" : "lto_") + arch.str();
}

}  // namespace fatbin
