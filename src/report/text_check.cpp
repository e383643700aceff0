#include <map>

#include "report/feature_lines.hpp"
#include "report/fleet_lines.hpp"
#include "report/page.hpp"
#include "report/text.hpp"
#include "report/wording.hpp"
#include "util/format.hpp"
#include "util/phrases.hpp"

namespace imgcheck {
namespace {

std::string describe_target(const TargetResult& result) {
  if (!result.target) return result.stand_in();
  const std::string count = result.gpus.size() > 1 ? text("{} x ", result.gpus.size()) : "";
  return text("{}{} ({})", count, result.target->name, describe_machine(result));
}

void add_heading(Page& page, const TargetResult& target, const Result& result) {
  if (!result.has_one_source()) page.add(result.sources[target.source].name).add(" on ");
  page.add(describe_target(target) + ": ", Colour::bold)
      .line(upper_name(target.verdict()), colour_of(target.verdict()));
}

Strings file_row(const std::string& name, const FileResult& file, const TargetResult& target) {
  return {name, target.target ? name_of(file.coverage) : "",
          file.cuda.empty() ? "" : "CUDA " + file.cuda, file.code};
}

void add_contents(Page& page, const TargetResult& target) {
  constexpr std::size_t kMostRows = 8;
  std::vector<Strings> rows;
  Strings libraries;
  for (const FileResult& file : target.files) {
    if (file.is_shown_with_another) continue;
    if (page.verbose()) {
      rows.push_back(file_row(file.path, file, target));
      if (file.alike_files > 0)
        rows.back().push_back(text("(and {})", counted(file.alike_files, "similar file")));
      if (!file.in_use) rows.back().emplace_back("(not in use)");
    } else if (!file.library.empty()) {
      if (file.in_use) add_once(libraries, file.library);
    } else if (file.is_main) {
      rows.push_back(file_row(package_title(file.package, file.version), file, target));
    }
  }
  if (!page.verbose() && rows.size() > kMostRows) {
    const std::size_t more = rows.size() - (kMostRows - 1);
    rows.resize(kMostRows - 1);
    rows.push_back({text("and {} more", more)});
  }
  page.table(rows);
  if (!libraries.empty()) page.item("with " + join(libraries, ", "));
}

/// For each file, one line for each reason why some of its fatbins were not counted.
void add_excuses(Page& page, const std::vector<FileResult>& files) {
  constexpr std::size_t kMostCodes = 3;
  for (const FileResult& file : files) {
    if (file.excused.empty() || file.is_shown_with_another) continue;
    std::map<Excuse, std::pair<std::size_t, Strings>> by_excuse;
    for (const ExcusedFatbins& excused : file.excused) {
      by_excuse[excused.excuse].first += excused.fatbins;
      add_once(by_excuse[excused.excuse].second, excused.code);
    }
    page.gap();
    page.add(file.path, Colour::bold)
        .line(" has fatbins that cannot load, which are ignored because:");
    for (auto& [excuse, total] : by_excuse) {
      auto& [fatbins, codes] = total;
      if (codes.size() > kMostCodes) {
        codes.resize(kMostCodes);
        codes.emplace_back("others");
      }
      page.item(
          text("{} ({}): {}", counted(fatbins, "fatbin"), join(codes, "; "), describe(excuse)));
    }
  }
}

void add_libraries(Page& page, const std::vector<LoadedLibrary>& libraries) {
  std::string_view program;
  for (const LoadedLibrary& library : libraries) {
    if (library.depth == 0 && library.needed_by != program) {
      program = library.needed_by;
      page.gap();
      page.add(program, Colour::bold).line(" loads:");
    }
    page.line(text(
        "{}{} => {}{}", std::string(2 + 2 * library.depth, ' '), library.name,
        library.path.empty() ? (library.is_from_outside ? "expected from the system" : "not found")
                             : text("{} [{}]", library.path, name_of(library.search_step)),
        library.kind == DependencyKind::linked ? "" : text(" ({})", name_of(library.kind))));
  }
}

void add_support(Page& page, const std::vector<Support>& support) {
  std::map<int, Strings> by_rank;
  for (const Support& one : support) {
    const int when_it_runs = one.needs_jit ? 2 : static_cast<int>(one.verdict == Verdict::warn);
    by_rank[one.verdict == Verdict::fail ? 3 : when_it_runs].push_back(
        text("{} ({})", capability_name(one.sm), one.example));
  }
  const Strings labels = {"runs on", "runs with warnings on", "runs after JIT on",
                          "does not run on"};
  page.line("by compute capability, with the newest driver for each:");
  for (const auto& [rank, gpus] : by_rank) page.item(labels[rank] + ": " + join(gpus, ", "));
}

std::string summarise_pass(const Result& result) {
  Strings packages;
  Strings targets;
  for (const TargetResult& target : result.targets) {
    if (!target.target) return "this host has no GPU; continuing because --allow-no-gpu is set";
    add_once(targets, describe_target(target));
    for (const FileResult& file : target.files) {
      if (file.is_main && file.library.empty())
        add_once(packages, package_title(file.package, file.version));
    }
  }
  std::size_t unchecked = 0;
  for (const SourceResult& source : result.sources) unchecked += source.unchecked.size();
  return text(
      "PASS: {}on {}{}{}", packages.empty() ? "" : listed(packages) + " ", listed(targets),
      result.has_one_source() && result.sources.front().job
          ? ", for " + result.sources.front().job->command
          : "",
      unchecked > 0 ? text("; {} not checked (-v lists them)", counted(unchecked, "file")) : "");
}

std::string describe_drivers(const TargetResult& target) {
  const DriverRange& oldest = target.drivers.front();
  const std::string which = oldest.next ? "compatible drivers: " + describe(target.drivers)
                                        : "minimum driver: " + oldest.first.str();
  return which + (target.oldest_driver > oldest.first
                      ? text("; drivers older than {} add warnings", target.oldest_driver->str())
                      : "");
}

void add_unchecked(Page& page, const SourceResult& source) {
  for (const std::string& line : describe_unchecked(source.unchecked, page.verbose()))
    page.item(line);
}

/// What the source holds, and what the verdict covers.
void add_summary(Page& page, const TargetResult& target, const Result& result) {
  const bool runs = target.verdict() <= Verdict::warn;
  if (page.verbose() || target.verdict() != Verdict::fail) add_contents(page, target);
  for (const std::string& line :
       page.verbose() || runs ? describe_features(target, page.verbose()) : Strings())
    page.item(line);
  const Strings& outside = result.sources[target.source].needs_from_outside;
  if (!outside.empty() && (runs || page.verbose()))
    page.item(describe_needs_from_outside(result.sources[target.source],
                                          page.verbose() ? outside.size() : 8));
  if (const auto& wheels = result.sources[target.source].wheels) page.item(describe(*wheels));
  if (!target.drivers.empty()) page.item(describe_drivers(target));

  for (const Finding& finding : target.findings) {
    if (finding.is(kUnknownTarget) && !page.verbose()) page.item(finding.title);
  }
  add_unchecked(page, result.sources[target.source]);
  for (const HostGpu& gpu : target.gpus) add_probe_steps(page, gpu);
  if (page.verbose()) add_excuses(page, target.files);
}

void add_target(Page& page, const TargetResult& target, const Result& result) {
  add_heading(page, target, result);
  if (const std::string job = describe_job(result, target.source); !job.empty() && !page.quiet())
    page.item(job);
  if (!page.quiet() && target.target) add_summary(page, target, result);
  for (const std::string& line :
       target.target || page.quiet() ? Strings() : describe_features(target, false))
    page.item(line);
  if (!page.quiet() && !target.target) add_unchecked(page, result.sources[target.source]);
  add_libraries(page, target.libraries);
  add_findings(page, target.findings);
  if (!page.quiet() && !target.support.empty()) {
    page.gap();
    page.line("GPU code found:");
    add_contents(page, target);
    add_support(page, target.support);
  }
  page.gap();
}

}  // namespace

std::string check_as_text(const Result& result, Style style) {
  Page page(style);
  if (style.brief && style.verbosity == Verbosity::normal && result.verdict() == Verdict::pass &&
      result.waivers.empty()) {
    page.line("imgcheck: " + summarise_pass(result));
    return page.take();
  }
  const bool has_named_targets = !result.targets.empty() && result.targets.front().target &&
                                 !result.targets.front().target->is_this_host;
  const bool is_grid = result.is_of_workloads || (has_named_targets && result.targets.size() > 1);
  if (is_grid && !page.verbose()) return grid_as_text(result, style);
  for (const TargetResult& target : result.targets) {
    if (!page.quiet() || target.verdict() != Verdict::pass) add_target(page, target, result);
  }
  for (const std::string& line : page.quiet() ? Strings() : describe_fleet(result.fleet))
    page.line(line);
  for (const std::string& line : result.remarks) page.line(line);
  if (is_grid) return page.take() + "\n" + grid_as_text(result, {Verbosity::verbose, style.colour});
  add_plans(page, result);
  add_waivers(page, result);
  return page.take();
}

}  // namespace imgcheck
