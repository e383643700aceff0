#include "judge/waivers.hpp"

#include <set>

#include "rules/rules.hpp"
#include "toml/tables.hpp"
#include "util/dates.hpp"
#include "util/format.hpp"
#include "util/path.hpp"

namespace imgcheck {
namespace {

constexpr int kWaiverFormat = 1;

/// Reads a field of patterns, under its name or its plural. A field that is there and empty would
/// waive far more than was meant.
Strings patterns_of(TomlRow& row, const std::string& name) {
  Strings patterns;
  for (const std::string& field : {name, name + "s"}) {
    const std::size_t before = patterns.size();
    for (const std::string& value : row.strings(field)) patterns.emplace_back(trim(value));
    if (row.is_set(field) && patterns.size() == before) row.fail(field, "is empty");
  }
  return patterns;
}

Strings rule_patterns(TomlRow& row) {
  Strings ids;
  for (const Rule* rule : all_rules()) ids.emplace_back(rule->id);
  Strings patterns = patterns_of(row, "rule");
  for (std::string& pattern : patterns) {
    pattern = normal_package_name(pattern);
    if (std::none_of(ids.begin(), ids.end(),
                     [&](const std::string& id) { return matches(pattern, id); }))
      row.fail("rule", "is not a rule" + did_you_mean(pattern, ids));
  }
  return patterns;
}

bool names_target(const std::string& pattern, const Target& target) {
  const std::string gpu = target.gpu ? target.gpu->key : "";
  // "a100" stands for the A100-80GB too, and "t4@535.230.02" is how a grid tells columns apart.
  const Strings names = {target.id,
                         target.name,
                         gpu,
                         gpu.substr(0, gpu.find('-')),
                         target.gpu ? target.gpu->name : "",
                         target.name + "@" + target.driver.str(),
                         text("sm_{}", target.sm),
                         capability_name(target.sm)};
  return std::any_of(names.begin(), names.end(), [&](const std::string& name) {
    return !name.empty() && (matches(lower(pattern), lower(name)) ||
                             (!contains(pattern, "*") && fold_name(pattern) == fold_name(name)));
  });
}

/// Whether the pattern matches the whole path, or its last parts.
bool names_path(const std::string& pattern, const std::string& path) {
  return matches_any({pattern, "*/" + pattern, pattern + "/", "*/" + pattern + "/"}, path);
}

/// A file that is in no package goes by its own name.
std::string package_of(const Finding& finding, const std::string& path) {
  return finding.package == base_name(finding.path) ? std::string(base_name(path))
                                                    : finding.package;
}

Finding narrowed_to(const Strings& paths, Finding finding) {
  const bool is_in_package = finding.package != base_name(finding.path);
  if (finding.is_about_main_file && is_in_package && !has(paths, finding.path)) {
    finding.is_about_main_file = false;
    finding.mark.limit_to(Mark::possible("it is not the package's main library"));
  }
  finding.package = package_of(finding, paths.front());
  finding.path = paths.front();
  finding.alike_paths =
      paths.size() > 1 ? std::make_shared<const Strings>(paths.begin() + 1, paths.end()) : nullptr;
  return finding;
}

template <typename Test>
bool none_or_any(const Strings& patterns, Test test) {
  return patterns.empty() || std::any_of(patterns.begin(), patterns.end(), test);
}

}  // namespace

void Waivers::add_file(const std::string& name, std::string_view document,
                       const std::string& today) {
  TomlTables tables({"waiver"}, kWaiverFormat, "reason");
  tables.merge(name, document);
  for (TomlRow& row : tables.rows("waiver")) {
    Waiver waiver{
        rule_patterns(row),         patterns_of(row, "package"),
        patterns_of(row, "path"),   patterns_of(row, "target"),
        patterns_of(row, "source"), {row.where(), "", row.string("reason"), row.string("expires")}};
    row.reject_unread_fields();
    WaiverUse& use = waiver.use;
    if (waiver.rules.empty() && waiver.packages.empty() && waiver.paths.empty())
      row.fail("", "needs a rule, a package or a path; write each as [[waiver]]");
    if (use.reason.empty()) row.fail("reason", "is missing");
    if (!use.expires.empty() && !is_date(use.expires))
      row.fail("expires", "must be a date such as 2030-12-31");
    if (!use.expires.empty() && use.expires < today) use.status = WaiverUse::Status::expired;
    for (const auto& [word, patterns] : {std::pair("", &waiver.rules),
                                         {"for ", &waiver.packages},
                                         {"in ", &waiver.paths},
                                         {"on ", &waiver.targets},
                                         {"of ", &waiver.sources}}) {
      if (!patterns->empty())
        use.subject += text("{}{}{}", use.subject.empty() ? "" : " ", word, join(*patterns, ", "));
    }
    waivers_.push_back(std::move(waiver));
  }
}

Strings Waivers::Waiver::covered_paths(const Finding& finding, const TargetResult& target,
                                       const std::string& source) const {
  const std::string rule(finding.rule->id);
  // What was not read passes only when a waiver says so in as many words.
  if (finding.blame == Blame::input && (finding.path.empty() || !has(rules, rule))) return {};
  const bool applies =
      finding.severity() > Severity::note && (rules.empty() || matches_any(rules, rule)) &&
      none_or_any(targets,
                  [&](const std::string& pattern) {
                    return target.target && names_target(pattern, *target.target);
                  }) &&
      none_or_any(sources, [&](const std::string& pattern) { return names_path(pattern, source); });
  Strings covered = applies ? finding.paths() : Strings();
  std::erase_if(covered, [&](const std::string& path) {
    const std::string package = normal_package_name(package_of(finding, path));
    return !none_or_any(packages, [&](const std::string& pattern) {
      return matches(normal_package_name(pattern), package);
    }) || !none_or_any(paths, [&](const std::string& pattern) {
      return names_path(pattern, path);
    });
  });
  return covered;
}

void Waivers::apply(TargetResult& target, const std::string& source) const {
  for (const Waiver& waiver : waivers_) {
    const WaiverUse& use = waiver.use;
    if (use.status == WaiverUse::Status::expired) continue;
    Findings not_covered;
    for (Finding& finding : target.findings) {
      const Strings covered = waiver.covered_paths(finding, target, source);
      if (covered.empty()) continue;
      Strings others = finding.paths();
      const std::set<std::string_view> is_covered(covered.begin(), covered.end());
      std::erase_if(others, [&](const std::string& path) { return is_covered.contains(path); });
      if (!others.empty()) not_covered.push_back(narrowed_to(others, finding));
      finding = narrowed_to(covered, finding);
      finding.waiver = use.reason + (use.expires.empty() ? "" : " (until " + use.expires + ")");
    }
    target.findings.insert(target.findings.end(), not_covered.begin(), not_covered.end());
  }
  sort_findings(target.findings);
}

std::vector<WaiverUse> Waivers::uses_in(const Result& result) const {
  std::vector<WaiverUse> uses;
  for (const Waiver& waiver : waivers_) {
    WaiverUse& use = uses.emplace_back(waiver.use);
    for (const TargetResult& target : result.targets) {
      for (const Finding& finding : target.findings)
        use.findings +=
            waiver.covered_paths(finding, target, result.sources[target.source].name).size();
    }
    if (use.findings > 0 && use.status == WaiverUse::Status::unused)
      use.status = WaiverUse::Status::used;
  }
  return uses;
}

}  // namespace imgcheck
