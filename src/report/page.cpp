#include "report/page.hpp"

#include <array>

#include "util/phrases.hpp"

namespace imgcheck {

Page& Page::add(std::string_view text, Colour colour) {
  constexpr std::array kCodes = {"",           "\033[1;31m", "\033[1;33m",
                                 "\033[1;32m", "\033[36m",   "\033[1m"};
  const bool painted = style_.colour && colour != Colour::plain;
  if (painted) text_ += kCodes.at(static_cast<std::size_t>(colour));
  text_ += printable(text);
  if (painted) text_ += "\033[0m";
  return *this;
}

void Page::line(std::string_view text, Colour colour) { add(text, colour).text_ += '\n'; }

void Page::item(std::string_view text) {
  constexpr std::size_t kWidth = 100;
  constexpr std::size_t kShortestLine = 16;
  for (std::string_view indent = "  "; !text.empty(); indent = "    ") {
    std::size_t end = text.size();
    if (indent.size() + text.size() > kWidth) {
      end = text.rfind(' ', kWidth - indent.size());
      // A long path stays with the word or two before it.
      if (end == std::string_view::npos || end < kShortestLine)
        end = std::min(text.find(' ', kShortestLine), text.size());
    }
    add(indent).line(trim(text.substr(0, end), " "));
    text = trim(text.substr(end), " ");
  }
}

void Page::gap() {
  if (!text_.empty() && !text_.ends_with("\n\n")) text_ += '\n';
}

void Page::table(const std::vector<Strings>& rows, std::string_view indent) {
  std::vector<std::size_t> widths;
  for (const Strings& row : rows) {
    widths.resize(std::max(widths.size(), row.size()));
    for (std::size_t column = 0; column < row.size(); ++column)
      widths[column] = std::max(widths[column], row[column].size());
  }
  for (const Strings& row : rows) {
    std::string padded;
    for (std::size_t column = 0; column < row.size(); ++column) {
      if (widths[column] > 0)
        padded.append(row[column]).append(widths[column] - row[column].size() + 2, ' ');
    }
    add(indent).line(padded.substr(0, padded.find_last_not_of(' ') + 1));
  }
}

std::string Page::take() {
  if (text_.ends_with("\n\n")) text_.pop_back();
  return std::move(text_);
}

}  // namespace imgcheck
