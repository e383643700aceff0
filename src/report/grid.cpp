// With 20 targets, one fault would be printed 20 times. Here the occurrences of a finding are
// merged when they agree in rule, file and every value that is not marked as per-target. So "needs
// driver 525" is one finding on a T4 with driver 470 and an A100 with 515, while builds for
// CUDA 12.4 and 13.0 in two images stay two findings.

#include "report/grid.hpp"

#include <array>

#include "report/wording.hpp"
#include "rules/rules.hpp"
#include "util/format.hpp"
#include "util/phrases.hpp"

namespace imgcheck {
namespace {

constexpr const char* kVendorRow = "NVIDIA's libraries";

GridMark mark_of(const Finding& finding) {
  if (finding.severity() == Severity::note) return GridMark::ok;
  if (!finding.waiver.empty()) return GridMark::waived;
  if (finding.is(kPtxJit)) return GridMark::jit;
  constexpr std::array kByVerdict = {GridMark::ok, GridMark::warn, GridMark::host,
                                     GridMark::unknown, GridMark::fail};
  return kByVerdict.at(static_cast<std::size_t>(verdict_of(finding)));
}

Cell cell_of(const TargetResult& target, const std::optional<std::string>& package) {
  const auto is_its = [&](const auto& one) { return !package || row_of(one) == *package; };
  const bool is_there =
      !package || package->empty() || std::any_of(target.files.begin(), target.files.end(), is_its);
  Cell cell{is_there ? GridMark::ok : GridMark::absent, &target};
  for (const Finding& finding : target.findings) {
    if (is_its(finding)) cell.mark = std::max(cell.mark, mark_of(finding));
  }
  return cell;
}

std::string id_of(const TargetResult& result) {
  return result.target ? result.target->name + "\n" + result.target->id : result.stand_in();
}

/// Labels each target by its name. Targets that share a name also get their driver, or their whole
/// id.
std::vector<GridColumn> columns_of(const Result& result) {
  std::vector<GridColumn> columns;
  std::set<std::string> seen;
  std::map<std::string, int> uses;
  for (const TargetResult& one : result.targets) {
    if (!seen.insert(id_of(one)).second) continue;
    const std::string name = one.target ? one.target->name : one.stand_in();
    const GridColumn& column = columns.emplace_back(GridColumn{name, name, &one});
    ++uses[column.label];
    ++uses[column.label + "@" + column.driver()];
  }
  for (GridColumn& column : columns) {
    const std::string with_driver = column.label + "@" + column.driver();
    if (uses[column.label] == 1 || !column.first->target) continue;
    if (uses[with_driver] > 1) {
      column.label = column.heading = column.first->target->id;
    } else {
      column.label = with_driver;
    }
  }
  return columns;
}

std::map<std::string, std::size_t> positions_of(const std::vector<GridColumn>& columns) {
  std::map<std::string, std::size_t> positions;
  for (const GridColumn& column : columns)
    positions.emplace(id_of(*column.first), positions.size());
  return positions;
}

std::vector<GridRow> package_rows(const Result& result) {
  std::vector<GridRow> rows;
  const auto add = [&](const std::string& package, const std::string& version) {
    if (std::none_of(rows.begin(), rows.end(),
                     [&](const GridRow& row) { return row.package == package; }))
      rows.push_back({package.empty() ? "(no package)" : package_title(package, version), package});
  };
  for (const TargetResult& target : result.targets) {
    for (const FileResult& file : target.files) {
      if (file.is_main && file.library.empty()) add(file.package, file.version);
    }
  }
  for (const TargetResult& target : result.targets) {
    for (const Finding& finding : target.findings) {
      if (finding.severity() > Severity::note)
        add(row_of(finding), finding.is_about_vendor ? "" : finding.version);
    }
  }
  return rows;
}

Values values_that_are(bool per_target, const Finding& finding) {
  Values values;
  for (const Values* all : {&finding.required, &finding.found})
    std::copy_if(all->begin(), all->end(), std::back_inserter(values),
                 [&](const Value& value) { return value.is_per_target == per_target; });
  return values;
}

/// This key is equal for the occurrences of one finding on several targets, or in several sources.
auto identity_of(const Finding& finding) {
  return std::tuple(finding.rule->id, finding.severity(), finding.waiver, finding.package,
                    finding.version, finding.path, finding.runtime,
                    values_that_are(false, finding));
}

using FindingIdentity = decltype(identity_of({}));

void say_whose_details(MergedFinding& entry, const std::string& target) {
  Strings& details = entry.finding.details;
  if (!details.empty()) details.front() = text("on {}: {}", target, details.front());
}

std::string describe_targets(const Strings& targets, std::size_t all) {
  return targets.size() == all && all > 3 ? "every target" : listed(targets, 12);
}

/// The fixes for one finding, each with the targets that it is for.
using Fixes = std::vector<std::pair<std::string, Strings>>;

/// How the occurrences of one merged finding differ.
struct Variety {
  Fixes fixes;
  bool has_other_details = false;
  /// The target whose details are shown.
  std::string example;
};

void add_fix(Fixes& fixes, const std::string& fix, const std::string& target) {
  if (fix.empty()) return;
  auto same =
      std::find_if(fixes.begin(), fixes.end(), [&](const auto& one) { return one.first == fix; });
  if (same == fixes.end()) same = fixes.insert(same, {fix, {}});
  add_once(same->second, target);
}

/// `runs` says that the target has no error.
void add_occurrence(const Finding& finding, const std::string& column, bool runs,
                    MergedFinding& entry, Variety& variety) {
  if (values_that_are(true, finding) != values_that_are(true, entry.finding))
    variety.has_other_details = true;
  const bool is_planned = entry.finding.is_planned && finding.is_planned;
  // The details that matter most are those of a target that has no error.
  if (entry.targets.empty() || (runs && !entry.is_on_running_target)) {
    entry.finding = finding;
    variety.example = column;
    variety.fixes.clear();
  }
  entry.finding.is_planned = is_planned;
  entry.is_on_running_target = entry.is_on_running_target || runs;
  if (!finding.is_planned && runs == entry.is_on_running_target)
    add_fix(variety.fixes, finding.help, column);
  add_once(entry.targets, column);
}

std::string describe_fixes(const Fixes& fixes) {
  if (fixes.size() == 1) return fixes.front().first;
  if (fixes.empty()) return "";
  const auto describe_one = [](const auto& one) {
    return text("for {}, {}", listed(one.second), one.first);
  };
  return text("{}; {}{}", describe_one(fixes.front()), describe_one(fixes.back()),
              fixes.size() > 2 ? "; similarly for the other targets" : "");
}

}  // namespace

const char* name_of(GridMark mark) {
  constexpr std::array kNames = {"-", "ok", "waived", "jit", "warn", "HOST", "UNKNOWN", "FAIL"};
  return kNames.at(static_cast<std::size_t>(mark));
}

std::string row_of(const Finding& finding) {
  return finding.is_about_vendor ? kVendorRow : finding.package;
}

std::string row_of(const FileResult& file) {
  return file.library.empty() ? file.package : kVendorRow;
}

GridMark GridRow::worst() const {
  GridMark worst = GridMark::absent;
  for (const Cell& cell : cells) worst = std::max(worst, cell.mark);
  return worst;
}

std::string GridColumn::driver() const {
  if (first->is_unplaced()) return "";
  return first->target && !first->target->driver_assumed ? first->target->driver.str() : "newest";
}

Grid grid_of(const Result& result) {
  Grid grid{columns_of(result)};
  const bool is_of_packages = result.has_one_source();
  if (is_of_packages) grid.rows = package_rows(result);
  for (const SourceResult& source : result.sources)
    grid.rows.push_back({is_of_packages ? "all" : source.name});
  for (GridRow& row : grid.rows) row.cells.resize(grid.columns.size());
  const auto positions = positions_of(grid.columns);
  for (const TargetResult& target : result.targets) {
    for (GridRow& row :
         is_of_packages ? std::span(grid.rows) : std::span(grid.rows).subspan(target.source, 1))
      row.cells[positions.at(id_of(target))] = cell_of(target, row.package);
  }
  return grid;
}

std::vector<MergedFinding> merge_findings(const Result& result, std::optional<std::size_t> source) {
  const std::vector<GridColumn> columns = columns_of(result);
  const auto positions = positions_of(columns);
  std::vector<MergedFinding> merged;
  std::map<std::pair<FindingIdentity, int>, std::size_t> known;
  std::vector<Variety> varieties;
  for (const TargetResult& target : result.targets) {
    std::map<FindingIdentity, int> repeats;
    if (source && source != target.source) continue;
    const bool runs = target.verdict() != Verdict::fail;
    for (const Finding& finding : target.findings) {
      const FindingIdentity key = identity_of(finding);
      const auto [place, is_new] = known.try_emplace({key, repeats[key]++}, merged.size());
      if (is_new) {
        merged.push_back({finding});
        varieties.emplace_back();
      }
      MergedFinding& entry = merged[place->second];
      const std::string& column = columns[positions.at(id_of(target))].label;
      add_occurrence(finding, column, runs, entry, varieties[place->second]);
      const std::string& name = result.sources[target.source].name;
      if (entry.sources.empty() || entry.sources.back() != name) entry.sources.push_back(name);
    }
  }
  for (std::size_t index = 0; index < merged.size(); ++index) {
    MergedFinding& entry = merged[index];
    if (varieties[index].has_other_details) say_whose_details(entry, varieties[index].example);
    entry.finding.help = describe_fixes(varieties[index].fixes);
    entry.scope = "on " + describe_targets(entry.targets, columns.size());
    if (!result.has_one_source() && !source) entry.scope += " in " + listed(entry.sources, 3);
  }
  const auto rank = [](const MergedFinding& entry) {
    return std::tuple(entry.finding.is_problem(), entry.finding.severity(), entry.sources.size(),
                      entry.targets.size());
  };
  std::stable_sort(
      merged.begin(), merged.end(),
      [&](const MergedFinding& a, const MergedFinding& b) { return rank(a) > rank(b); });
  return merged;
}

std::string summary_of(const Result& result) {
  const bool is_of_sources = !result.has_one_source();
  std::vector<Verdict> verdicts(is_of_sources ? result.sources.size() : result.targets.size());
  std::size_t nodes = 0;
  std::size_t failing_nodes = 0;
  for (const TargetResult& target : result.targets) {
    Verdict& verdict = verdicts[is_of_sources ? target.source : &target - result.targets.data()];
    verdict = std::max(verdict, target.verdict());
    const std::size_t count = target.target && !is_of_sources ? target.target->count : 0;
    nodes += count;
    failing_nodes += verdict == Verdict::fail ? count : 0;
  }
  Strings parts;
  for (const auto& [verdict, words] : {std::pair(Verdict::fail, "failed"),
                                       {Verdict::unknown, "not checked in full"},
                                       {Verdict::host_fault, "with a faulty host"},
                                       {Verdict::warn, "with warnings"},
                                       {Verdict::pass, "passed"}}) {
    const auto count = std::count(verdicts.begin(), verdicts.end(), verdict);
    const bool tells_nodes = verdict == Verdict::fail && nodes > verdicts.size();
    if (count > 0)
      parts.push_back(
          text("{} {}{}", count, words,
               tells_nodes ? text(" ({} of {})", failing_nodes, counted(nodes, "node")) : ""));
  }
  if (verdicts.empty() && result.is_of_workloads) return "no container asks for a GPU";
  const char* noun = is_of_sources ? "source" : "target";
  return text("{}: {}", counted(verdicts.size(), result.is_of_workloads ? "GPU container" : noun),
              join(parts, ", "));
}

}  // namespace imgcheck
