// The text for several targets or sources.

#include "report/feature_lines.hpp"
#include "report/text.hpp"
#include "report/wording.hpp"
#include "util/format.hpp"
#include "util/phrases.hpp"

namespace imgcheck {
namespace {

Colour colour_of(GridMark mark) {
  if (mark >= GridMark::host) return Colour::red;
  if (mark >= GridMark::jit) return Colour::yellow;
  return mark == GridMark::ok ? Colour::green : Colour::plain;
}

using ColouredRow = std::vector<std::pair<std::string, Colour>>;

/// Columns that do not fit the page go into a further table.
void add_table(Page& page, const std::vector<ColouredRow>& rows) {
  constexpr std::size_t kWidth = 120;
  std::vector<std::size_t> widths(rows.front().size());
  for (const ColouredRow& row : rows) {
    for (std::size_t column = 0; column < row.size(); ++column)
      widths[column] = std::max(widths[column], row[column].first.size() + 2);
  }
  for (std::size_t first = 1, last = 1; first < widths.size(); first = last) {
    for (std::size_t used = std::min(widths[0], kWidth / 2);
         last < widths.size() && (last == first || used + widths[last] <= kWidth); ++last)
      used += widths[last];
    if (first > 1) page.gap();
    for (const ColouredRow& row : rows) {
      page.add(row[0].first, row[0].second);
      for (std::size_t column = first, before = 0; column < last; before = column++)
        page.add(std::string(widths[before] - row[before].first.size(), ' '))
            .add(row[column].first, row[column].second);
      page.line();
    }
  }
}

/// Whether a row is of a side package that has trouble only where the source fails anyway.
bool adds_nothing(const GridRow& row) {
  return row.package &&
         std::ranges::any_of(row.cells,
                             [](const Cell& cell) { return cell.mark == GridMark::absent; }) &&
         std::ranges::all_of(row.cells, [&](const Cell& cell) {
           return cell.mark == GridMark::absent ||
                  std::ranges::any_of(cell.result->findings, [&](const Finding& other) {
                    return other.is_problem() && other.severity() == Severity::error &&
                           other.is_about_main_file && row_of(other) != row.package;
                  });
         });
}

void add_grid(Page& page, const Grid& grid) {
  constexpr std::size_t kManyRows = 30;
  std::vector<ColouredRow> rows = {
      {{"", Colour::bold}}, {{"driver", Colour::plain}}, {{"nodes", Colour::plain}}};
  for (const GridColumn& column : grid.columns) {
    rows[0].emplace_back(column.heading, Colour::bold);
    rows[1].emplace_back(column.driver(), Colour::plain);
    rows[2].emplace_back(std::to_string(column.count()), Colour::plain);
  }
  if (std::all_of(grid.columns.begin(), grid.columns.end(),
                  [](const GridColumn& column) { return column.count() == 1; }))
    rows.pop_back();
  std::size_t hidden = 0;
  for (const GridRow& row : grid.rows) {
    if (!page.verbose() && adds_nothing(row)) continue;
    if (!page.verbose() && (page.quiet() || grid.rows.size() > kManyRows) &&
        row.worst() <= GridMark::ok) {
      ++hidden;
      continue;
    }
    ColouredRow& shown = rows.emplace_back(ColouredRow{{row.label, Colour::plain}});
    for (const Cell& cell : row.cells) shown.emplace_back(name_of(cell.mark), colour_of(cell.mark));
  }
  add_table(page, rows);
  if (hidden > 0 && !page.quiet())
    page.line(text("-v also shows the {} that pass on every target", with_commas(hidden)));
}

}  // namespace

void add_waivers(Page& page, const Result& result) {
  page.gap();
  for (const std::string& complaint : complaints_about_waivers(result))
    page.line(complaint, Colour::yellow);
}

std::string grid_as_text(const Result& result, Style style) {
  Page page(style);
  if (page.quiet() && result.verdict() == Verdict::pass) return "";
  if (result.has_one_source()) page.line(result.sources.front().name, Colour::bold);
  add_grid(page, grid_of(result));
  for (const std::string& line :
       page.verbose() || page.quiet() ? Strings() : describe_scope(result))
    page.item(line);
  // A verbose page has already shown the findings for each target.
  page.gap();
  if (!page.verbose()) add_findings(page, merge_findings(result));
  add_plans(page, result);
  add_waivers(page, result);
  page.add(upper_name(result.verdict()), colour_of(result.verdict()))
      .line(": " + summary_of(result));
  return page.take();
}

}  // namespace imgcheck
