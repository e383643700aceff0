#include "util/strings.hpp"

#include <fnmatch.h>

#include <array>
#include <cctype>
#include <charconv>
#include <numeric>

namespace imgcheck {
namespace {

/// Edit distance, with a swap of two neighbours as one edit.
std::size_t distance(std::string_view a, std::string_view b) {
  std::vector<std::size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  std::vector<std::size_t> above = row;
  std::vector<std::size_t> two_above = row;
  for (std::size_t i = 1; i <= a.size(); ++i) {
    two_above.swap(above);
    above.swap(row);
    row[0] = i;
    for (std::size_t j = 1; j <= b.size(); ++j) {
      row[j] =
          std::min({above[j] + 1, row[j - 1] + 1, above[j - 1] + (a[i - 1] == b[j - 1] ? 0 : 1)});
      if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1]) {
        row[j] = std::min(row[j], two_above[j - 2] + 1);
      }
    }
  }
  return row.back();
}

std::string map_bytes(std::string_view text, int (*change)(int)) {
  std::string result(text);
  for (char& c : result) c = static_cast<char>(change(static_cast<unsigned char>(c)));
  return result;
}

}  // namespace

std::string_view trim(std::string_view text, std::string_view blanks) {
  text.remove_prefix(std::min(text.find_first_not_of(blanks), text.size()));
  return text.substr(0, text.find_last_not_of(blanks) + 1);
}

std::string lower(std::string_view text) { return map_bytes(text, std::tolower); }
std::string upper(std::string_view text) { return map_bytes(text, std::toupper); }

std::string replace_all(std::string_view text, std::string_view from, std::string_view to) {
  std::string result;
  for (std::size_t at = 0; (at = text.find(from)) != std::string_view::npos;) {
    result.append(text.substr(0, at)).append(to);
    text.remove_prefix(at + from.size());
  }
  return result.append(text);
}

std::vector<std::string_view> split(std::string_view text, std::string_view separators) {
  std::vector<std::string_view> pieces;
  while (true) {
    const std::size_t end =
        separators.size() == 1 ? text.find(separators[0]) : text.find_first_of(separators);
    pieces.push_back(text.substr(0, end));
    if (end == std::string_view::npos) return pieces;
    text.remove_prefix(end + 1);
  }
}

std::vector<std::string_view> words(std::string_view text, std::string_view separators) {
  std::vector<std::string_view> pieces = split(text, separators);
  std::erase(pieces, std::string_view());
  return pieces;
}

std::string join(const Strings& parts, std::string_view separator) {
  std::string result;
  for (const std::string& part : parts) {
    if (&part != parts.data()) result += separator;
    result += part;
  }
  return result;
}

std::vector<char*> c_strings(Strings& strings) {
  std::vector<char*> pointers;
  for (std::string& one : strings) pointers.push_back(one.data());
  pointers.push_back(nullptr);
  return pointers;
}

std::string percent_encoded(std::string_view plain, std::string_view kept) {
  constexpr std::string_view kHex = "0123456789ABCDEF";
  std::array<bool, 256> stays{};
  for (std::size_t byte = 0; byte < 0x80; ++byte)
    stays.at(byte) = std::isalnum(static_cast<int>(byte)) != 0;
  for (const unsigned char byte : "-._" + std::string(kept)) stays.at(byte) = true;
  std::string encoded;
  encoded.reserve(plain.size());
  for (const unsigned char byte : plain) {
    if (stays[byte]) {
      encoded += static_cast<char>(byte);
    } else {
      encoded += {'%', kHex[byte >> 4U], kHex[byte & 15U]};
    }
  }
  return encoded;
}

std::string percent_decoded(std::string_view encoded) {
  std::string plain;
  for (std::size_t at = 0; at < encoded.size(); ++at) {
    const std::string_view digits = encoded.substr(at + 1, encoded[at] == '%' ? 2 : 0);
    unsigned char byte = 0;
    const bool is_escape =
        digits.size() == 2 &&
        std::from_chars(digits.begin(), digits.end(), byte, 16).ptr == digits.end();
    plain += is_escape ? static_cast<char>(byte) : encoded[at];
    if (is_escape) at += 2;
  }
  return plain;
}

std::optional<std::uint64_t> parse_unsigned(std::string_view text) {
  std::uint64_t value = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error != std::errc() || end != text.data() + text.size()) return std::nullopt;
  return value;
}

bool matches(const std::string& pattern, const std::string& text) {
  // Most texts lack even the pattern's first plain part, which is far cheaper to see.
  const auto is_special = [](char c) { return c == '*' || c == '?' || c == '[' || c == '\\'; };
  for (std::size_t at = 0; at < pattern.size() && !is_special(pattern[at]); ++at) {
    if (at == text.size() || text[at] != pattern[at]) return false;
  }
  if (pattern.starts_with('*') &&
      !contains(text, {pattern.begin() + 1,
                       std::find_if(pattern.begin() + 1, pattern.end(), is_special)}))
    return false;
  return fnmatch(pattern.c_str(), text.c_str(), 0) == 0;
}

bool matches_any(const Strings& patterns, const std::string& text) {
  return std::any_of(patterns.begin(), patterns.end(),
                     [&](const std::string& pattern) { return matches(pattern, text); });
}

std::string fold_name(std::string_view name) {
  std::string folded = lower(name);
  std::erase_if(folded, [](unsigned char c) { return std::isalnum(c) == 0; });
  return folded;
}

std::optional<std::string> closest(std::string_view typed, const Strings& candidates) {
  const std::string folded = fold_name(typed.substr(0, 100));
  std::optional<std::string> best;
  // Ranked by distance, then by the length of the start that is shared.
  std::pair<std::size_t, std::ptrdiff_t> best_rank{std::max<std::size_t>(folded.size() / 3, 1), 1};
  for (const std::string& candidate : candidates) {
    const std::string other = fold_name(candidate);
    const auto shared =
        std::mismatch(folded.begin(), folded.end(), other.begin(), other.end()).first -
        folded.begin();
    const bool is_start = folded.size() >= 3 && other.starts_with(folded);
    if (!is_start && folded.size() > other.size() + best_rank.first) continue;
    const std::pair rank{is_start ? std::size_t{1} : distance(folded, other), -shared};
    if (rank < best_rank) {
      best = candidate;
      best_rank = rank;
    }
  }
  return best;
}

std::string did_you_mean(std::string_view typed, const Strings& candidates) {
  const auto guess = closest(typed, candidates);
  return guess ? "; did you mean '" + *guess + "'?" : "";
}

}  // namespace imgcheck
