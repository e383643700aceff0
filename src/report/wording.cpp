#include "report/wording.hpp"

#include <set>
#include "reach/job_marks.hpp"
#include "stream/digest.hpp"
#include "util/format.hpp"
#include "util/path.hpp"
#include "util/phrases.hpp"

namespace imgcheck {
namespace {

std::string describe_alike(const Strings& paths) {
  return text("also affects {}, such as {}", counted(paths.size(), "similar file"),
              base_name(paths.front()));
}

std::string describe_runtime(const Finding& finding) {
  return text("assumes runtime={}; for another container runtime, add runtime=NAME to the target",
              finding.runtime);
}

}  // namespace

std::string describe_machine(const TargetResult& result) {
  if (!result.target) return "";
  const Target& target = *result.target;
  Strings parts = {"compute capability " + capability_name(target.sm),
                   "driver " + target.driver.str() + (target.driver_assumed ? " assumed" : "")};
  if (target.gpu && !contains(fold_name(target.name), fold_name(target.gpu->key)))
    parts.insert(parts.begin(), target.gpu->key);
  if (target.libcuda && *target.libcuda != target.driver)
    parts.push_back("libcuda " + target.libcuda->str());
  if (!target.runtime.is_default && !target.is_this_host)
    parts.push_back("runtime " + target.runtime.key);
  if (result.cpu != Cpu::x86_64) parts.emplace_back(name_of(result.cpu));
  return join(parts, ", ");
}

std::string upper_name(Verdict verdict) { return upper(replace_all(name_of(verdict), "-", " ")); }

std::string label_of(const Finding& finding) {
  return text("{}[{}]", finding.waiver.empty() ? name_of(finding.severity()) : "waived",
              finding.rule->id);
}

std::string message_of(const Finding& finding) {
  Strings parts = finding.details;
  for (const Downgrade& downgrade : finding.downgrades()) parts.push_back(downgrade.reason);
  if (!finding.runtime.empty()) parts.push_back(describe_runtime(finding));
  if (finding.alike_paths) parts.push_back(describe_alike(*finding.alike_paths));
  return finding.title + (parts.empty() ? "" : ": " + join(parts, "; "));
}

Strings evidence_of(const Finding& finding) {
  Strings lines;
  if (!finding.path.empty() && !contains(finding.title, finding.path))
    lines.push_back("in " + finding.path);
  if (finding.alike_paths) lines.push_back(describe_alike(*finding.alike_paths));
  if (finding.layer) {
    const auto& [number, origin] = *finding.layer;
    lines.push_back(text("from layer {} ({}){}{}", number, short_digest(origin.digest),
                         origin.step.empty() ? "" : ": ", origin.step));
  }
  if (Strings via = finding.mark.via; !via.empty()) {
    if (via.size() > 4) via = {via[0], via[1], "...", via.back()};
    lines.push_back("reached via " + join(via, ", "));
  }
  lines.insert(lines.end(), finding.details.begin(), finding.details.end());
  for (const Downgrade& downgrade : finding.downgrades())
    lines.push_back(text("only a {}: {}", name_of(downgrade.to), downgrade.reason));
  if (!finding.runtime.empty()) lines.push_back(describe_runtime(finding));
  if (!finding.waiver.empty()) lines.push_back("waived: " + finding.waiver);
  return lines;
}

Strings advice_of(const Finding& finding) {
  Strings lines;
  if (!finding.symptom.empty() && finding.severity() > Severity::note)
    lines.push_back("you would see: " + finding.symptom);
  if (!finding.help.empty() && !finding.is_planned) lines.push_back("fix: " + finding.help);
  return lines;
}

Strings lines_of(const Finding& finding) {
  Strings lines = evidence_of(finding);
  for (std::string& line : advice_of(finding)) lines.push_back(std::move(line));
  return lines;
}

std::string describe_needs_from_outside(const SourceResult& source, std::size_t most) {
  return (source.wheels ? "the base image must provide " : "the system must provide: ") +
         listed(source.needs_from_outside, most);
}

std::string describe(const WheelChoice& wheels) {
  return text("wheels for Python {} and glibc {}", wheels.python_name(), wheels.glibc.str());
}

std::string describe_job(const Result& result, std::size_t source) {
  const std::optional<JobResult>& job = result.sources[source].job;
  if (!job)
    return result.sources[source].could_have_job
               ? "job: unknown, so all GPU packages are checked; set it with --command"
               : "";
  std::set<std::string> spared;
  for (const TargetResult& target : result.targets) {
    for (const Finding& finding : target.findings) {
      if (target.source == source && finding.is_breakage() && finding.mark.reason == kNotImported)
        spared.insert(finding.title);
    }
  }
  std::string line = text("job: {}, from {}{}", job->command, job->origin,
                          job->user.empty() ? "" : ", as user " + job->user);
  if (!job->why_incomplete.empty())
    line += "; all GPU packages are checked because " + job->why_incomplete;
  if (!spared.empty())
    line += text("; -v shows {} in code that it does not load", counted(spared.size(), "problem"));
  return line;
}

Strings describe_unchecked(const std::vector<UncheckedFile>& files, bool one_line_each) {
  Strings lines;
  Strings names;
  Strings archives;
  for (const UncheckedFile& file : files) {
    lines.push_back(text("not checked: {} ({})", file.path, file.reason));
    // Archives that merely lie in an image can be hundreds, and must not hide a model or a package.
    const bool is_archive = file.kind == UncheckedFile::kArchive;
    (is_archive ? archives : names).emplace_back(base_name(file.path));
  }
  names.insert(names.end(), archives.begin(), archives.end());
  if (one_line_each || files.size() <= 1) return lines;
  return {text("not checked: {}; run with -v to see why", listed(names, 3))};
}

std::string describe(const DriverRanges& ranges) {
  Strings parts;
  for (const DriverRange& range : ranges) {
    const std::string end = range.first == range.last ? "" : " to " + range.last.str();
    parts.push_back(range.first.str() + (range.next ? end : " or later"));
  }
  return join(parts, ", and ");
}

Strings complaints_about_waivers(const Result& result) {
  Strings complaints;
  for (const WaiverUse& waiver : result.waivers) {
    const std::string which =
        text("{} waiver at {} ({})", name_of(waiver.status), waiver.where, waiver.subject);
    if (waiver.status == WaiverUse::Status::unused)
      complaints.push_back(which + ": it matches no finding");
    if (waiver.status == WaiverUse::Status::expired)
      complaints.push_back(text("{}: it expired on {}, and would have covered {}", which,
                                waiver.expires, counted(waiver.findings, "finding")));
  }
  return complaints;
}

std::string escape_markup(std::string_view plain) {
  std::string escaped = printable(plain);
  // XML forbids the last two.
  for (const auto& [from, to] : {std::pair("&", "&amp;"),
                                 {"<", "&lt;"},
                                 {">", "&gt;"},
                                 {"\"", "&quot;"},
                                 {"'", "&#39;"},
                                 {"\uFFFE", "?"},
                                 {"\uFFFF", "?"}})
    escaped = replace_all(escaped, from, to);
  return escaped;
}

}  // namespace imgcheck
