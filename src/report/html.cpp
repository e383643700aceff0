// One page with no script and nothing to fetch. A cell links to a panel, which CSS shows.

#include <map>
#include "report/causes.hpp"
#include "report/feature_lines.hpp"
#include "report/grid.hpp"
#include "report/plan_lines.hpp"
#include "report/report.hpp"
#include "report/wording.hpp"
#include "util/format.hpp"
#include "util/phrases.hpp"

namespace imgcheck {
namespace {

constexpr std::string_view kHtmlHead = R"(<!DOCTYPE html>
<html lang="en"><head><meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<style>
:root { color-scheme: light dark }
body { font: 15px/1.45 system-ui, sans-serif; margin: 2em; overflow-wrap: anywhere }
h1 span, h3 span { padding: .1em .5em; border-radius: 4px }
h3 { font-size: 1em; margin: 1.2em 0 .2em }
ul { margin: .2em 0; max-width: 70em }
table { border-spacing: 3px; overflow-wrap: normal }
thead th { position: sticky; top: 0; background: Canvas; padding: 0 .5em; vertical-align: top }
tbody th { text-align: left; font-weight: normal; padding-right: 1em }
small { display: block; font-weight: normal; opacity: .7 }
td { text-align: center; padding: 0; border-radius: 4px; min-width: 5.5em }
td a { display: block; padding: .45em; color: inherit; text-decoration: none }
td a:hover, td a:focus { outline: 2px solid CanvasText; border-radius: 4px }
.ok { background: #c9ecd0; color: #14501f }
.jit, .warn { background: #ffe49a; color: #5c4300 }
.waived { background: #d5e2fb; color: #1c3a74 }
.fail { background: #c62828; color: #fff; font-weight: bold }
.unknown, .host { background: #5f5670; color: #fff; font-weight: bold }
aside { display: none; position: fixed; inset: 0 0 0 auto; width: min(40em, 85vw); padding: 1em 1.5em;
  overflow: auto; background: Canvas; box-shadow: 0 0 2em #0006 }
aside:target { display: block }
aside > a { float: right }
.runs { background: #c9ecd0; color: #14501f } .slow, .unused { background: #ffe49a; color: #5c4300 }
.broken { background: #c62828; color: #fff; font-weight: bold } .off, .unchecked { opacity: .6 }
td[title] { padding: .2em } tr.part th { padding-top: 1em; font-weight: bold }
pre { user-select: all; white-space: pre-wrap; max-width: 70em; margin: .3em 0; padding: .6em;
      border-radius: 4px; background: #8882; cursor: copy }
details { margin: .3em 0 .3em 1.5em } summary { cursor: pointer; max-width: 70em }
ol > li { margin-bottom: .8em }
</style>
)";

std::string html_list(const Strings& lines) {
  std::string list = "<ul>";
  for (const std::string& line : lines) list += "<li>" + escape_markup(line) + "</li>";
  return list + "</ul>\n";
}

std::string html_finding(const Finding& finding, const std::string& scope) {
  Strings lines = lines_of(finding);
  if (!scope.empty()) lines.insert(lines.begin(), scope);
  const char* for_problem = finding.severity() == Severity::error ? "fail" : "warn";
  return text("<h3><span class=\"{}\">{}</span> {}</h3>{}",
              finding.is_problem() ? for_problem : "waived", label_of(finding),
              escape_markup(finding.title), html_list(lines));
}

std::string html_panel(const std::string& id, const GridRow& row, const GridColumn& column,
                       const TargetResult& target) {
  std::string panel = text("<aside id=\"{}\"><a href=\"#-\">close</a><h2>{} on {}</h2><p>{}</p>",
                           id, escape_markup(row.label), escape_markup(column.label),
                           escape_markup(describe_machine(target)));
  if (target.target && !target.target->nodes.empty())
    panel += "<p>nodes: " + escape_markup(listed(target.target->nodes, 10)) + "</p>";
  Strings code;
  for (const FileResult& file : target.files) {
    if (file.is_main && file.library.empty() && row.package.value_or(file.package) == file.package)
      code.push_back(text("{}: {} ({})", package_title(file.package, file.version),
                          name_of(file.coverage), file.code));
  }
  panel += html_list(code);
  for (const Finding& finding : target.findings) {
    if (finding.severity() > Severity::note &&
        row.package.value_or(row_of(finding)) == row_of(finding))
      panel += html_finding(finding, "");
  }
  return panel + "</aside>\n";
}

/// A row for each feature of one source, below its packages.
std::string html_features(const Grid& grid) {
  std::map<std::string, Strings> rows;
  for (std::size_t column = 0; column < grid.columns.size(); ++column) {
    for (const FeatureResult& feature : grid.columns[column].first->features) {
      const bool is_unused = feature.state == FeatureState::broken && !feature.matters;
      rows.try_emplace(feature.id, grid.columns.size(), "<td></td>").first->second[column] = text(
          R"(<td class="{}" title="{}">{}</td>)", is_unused ? "unused" : name_of(feature.state),
          escape_markup(feature.reason), name_of(feature.state));
    }
  }
  std::string table = rows.empty() ? "" : "<tr class=\"part\"><th>Features</th></tr>\n";
  for (const auto& [id, cells] : rows)
    table += text("<tr><th>{}</th>{}</tr>\n", escape_markup(id), join(cells, ""));
  return table;
}

std::string html_grid(const Grid& grid, bool with_features) {
  std::string table = "<table><thead><tr><th></th>";
  for (const GridColumn& column : grid.columns) {
    table += text("<th>{}<small>{}</small><small>{}</small></th>", escape_markup(column.heading),
                  column.driver(), column.count() > 1 ? counted(column.count(), "node") : "");
  }
  table += "</tr></thead><tbody>\n";
  std::string panels;
  int number = 0;
  for (const GridRow& row : grid.rows) {
    table += "<tr><th>" + escape_markup(row.label) + "</th>";
    for (std::size_t index = 0; index < row.cells.size(); ++index) {
      const Cell& cell = row.cells[index];
      const std::string id = text("cell{}", ++number);
      table += text(R"(<td class="{}"><a href="#{}">{}</a></td>)", lower(name_of(cell.mark)), id,
                    name_of(cell.mark));
      if (cell.result != nullptr) panels += html_panel(id, row, grid.columns[index], *cell.result);
    }
    table += "</tr>\n";
  }
  return table + (with_features ? html_features(grid) : "") + "</tbody></table>\n" + panels;
}

std::string html_action(const Action& action) {
  Strings lines;
  for (const std::string& command : action.commands) lines.push_back(escape_markup(command));
  return escape_markup(action.title) +
         (lines.empty() ? "" : "<pre>" + join(lines, "\n") + "</pre>");
}

std::string html_plan(const SharedPlan& shared) {
  std::string steps;
  for (const PlanStep& step : *shared.plan) {
    steps += "<li>" + html_action(step) + html_list(remarks_on(step));
    if (!step.alternatives.empty()) {
      steps += text("<details><summary>{}</summary><ul>",
                    counted(step.alternatives.size(), "other way"));
      for (const Action& other : step.alternatives) steps += "<li>" + html_action(other) + "</li>";
      steps += "</ul></details>";
    }
    steps += "</li>\n";
  }
  return text("<h2>T{}</h2><p>One click selects a block of commands.</p><ol>{}</ol>\n",
              escape_markup(shared.heading().substr(1)), steps);
}

std::string html_cause(const Cause& cause) {
  std::string folded;
  for (const auto* others : {&cause.alike, &cause.followers}) {
    for (const MergedFinding* other : *others) folded += html_finding(other->finding, other->scope);
  }
  std::string first = html_finding(cause.first->finding, cause.first->scope);
  if (folded.empty()) return first;
  const Strings lines = cause.folded_lines();
  return text("{}<details><summary>{}</summary>{}</details>\n", first,
              lines.empty() ? "similar findings" : escape_markup(join(lines, "; ")), folded);
}

std::string check_as_html(const Result& result, Style /*style*/) {
  const Strings classes = {"ok", "warn", "host", "unknown", "fail"};
  std::string page = text(
      "{0}<title>imgcheck: {1}</title></head><body>\n<h1>imgcheck <span "
      "class=\"{2}\">{1}</span></h1>\n<p>{3}{4}. Click a cell for its details.</p>\n{5}",
      kHtmlHead, upper_name(result.verdict()), classes[static_cast<std::size_t>(result.verdict())],
      result.has_one_source() ? escape_markup(result.sources.front().name) + ", " : "",
      summary_of(result), html_grid(grid_of(result), result.has_one_source()));
  std::string findings;
  const std::vector<MergedFinding> merged = merge_findings(result);
  for (const Cause& cause : fold_causes(merged, Severity::warning)) findings += html_cause(cause);
  if (!findings.empty()) page += "<h2>Findings</h2>\n" + findings;
  for (const SharedPlan& shared : plans_of(result)) page += html_plan(shared);
  if (const Strings scope = describe_scope(result); !scope.empty())
    page += "<h2>What was checked</h2>" + html_list(scope);
  if (const Strings complaints = complaints_about_waivers(result); !complaints.empty())
    page += "<h2>Waivers</h2>" + html_list(complaints);
  return page + "</body></html>\n";
}

}  // namespace

ReportFormat html_format() { return {"html", check_as_html}; }

}  // namespace imgcheck
