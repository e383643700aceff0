// `requires`, and `diff`, which compares two of its answers.

#include "analysis/loaded_driver.hpp"
#include "cli/commands.hpp"
#include "cli/open_input.hpp"
#include "cli/output.hpp"
#include "util/format.hpp"
#include "util/phrases.hpp"

namespace imgcheck {
namespace {

std::vector<Requirements> requirements_of_inputs(const Options& options, std::size_t expected) {
  const std::vector<SourceArgument> inputs = inputs_of(options);
  if (inputs.size() != expected)
    throw UsageError(text("{} takes {}, and was given {}", options.command,
                          counted(expected, "SOURCE"), inputs.size()));
  const Matrix matrix = Matrix::load(options.matrices);
  std::vector<Target> targets = targets_of(options, matrix);
  if (targets.empty()) targets = one_target_of_each_capability(matrix);
  std::set<CacheState> states;
  for (const Target& target : targets) states.insert(cache_state_under(target.runtime));

  Progress progress(options.verbosity != Verbosity::quiet);
  const InventoryReader reader(options, matrix, progress);
  std::vector<Requirements> all;
  for (const SourceArgument& input : inputs) {
    const OpenInput opened = reader.open(input);
    std::map<Cpu, Inventory> inventories;
    std::map<Cpu, Judge> judges;
    Requirements& requirements = all.emplace_back(Requirements{opened.name()});
    for (const Target& target : targets) {
      const Cpu platform = opened.choose(target.cpu);
      if (!judges.contains(platform)) {
        inventories[platform] = reader.read(opened, platform, states).first;
        judges.try_emplace(platform, inventories[platform], matrix, Detail::verdict);
      }
      requirements.support.push_back(find_support(judges.at(platform), target));
    }
    if (inventories.size() == 1) requirements.cpu = inventories.begin()->second.cpu;
  }
  return all;
}

/// Names what could not be read. False when there was nothing.
bool warn_of_unread(const std::vector<Requirements>& all) {
  Strings causes;
  for (const Requirements& requirements : all) {
    for (const GpuSupport& support : requirements.support) {
      for (const Finding& finding : support.obstacles) {
        if (finding.blame == Blame::input)
          add_once(causes, requirements.source + ": " + finding.title);
      }
    }
  }
  for (const std::string& cause : causes) warn(cause);
  return !causes.empty();
}

}  // namespace

int run_requires(const Options& options) {
  require_report(options, &ReportFormat::requirements);
  const std::vector<Requirements> all = requirements_of_inputs(options, 1);
  write_reports(options, &ReportFormat::requirements, all.front());
  const bool is_unread = warn_of_unread(all);
  if (options.fail_on == FailOn::never) return kExitOk;
  if (is_unread) return kExitCouldNotCheck;
  return all.front().require_expression().empty() ? kExitIncompatible : kExitOk;
}

int run_diff(const Options& options) {
  require_report(options, &ReportFormat::difference);
  const std::vector<Requirements> all = requirements_of_inputs(options, 2);
  if (warn_of_unread(all)) throw Error("they cannot be compared until all of both can be read");
  const Difference difference = compare(all.front(), all.back());
  write_reports(options, &ReportFormat::difference, difference);
  const bool fails =
      std::any_of(difference.changes.begin(), difference.changes.end(), [&](const Change& change) {
        return change.is_loss() ||
               (options.fail_on == FailOn::warning && change.kind == Change::Kind::now_jit);
      });
  return fails && options.fail_on != FailOn::never ? kExitIncompatible : kExitOk;
}

}  // namespace imgcheck
