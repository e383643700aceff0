// `requires`, and `diff`, which compares two of its answers.

#include "cli/arguments.hpp"
#include "cli/commands.hpp"
#include "cli/output.hpp"
#include "util/format.hpp"
#include "util/phrases.hpp"

namespace imgcheck {
namespace {

std::vector<Requirements> requirements_of_sources(const Options& options, std::size_t expected) {
  const std::vector<SourceArgument> sources = sources_of(options);
  if (sources.size() != expected)
    throw UsageError(text("{} takes {}, and was given {}", options.command,
                          counted(expected, "SOURCE"), sources.size()));
  const Matrix matrix = Matrix::load(options.matrices);
  const std::vector<Target> targets = targets_of(options, matrix).targets;
  Progress progress(options.verbosity != Verbosity::quiet);
  const SourceReader reader(read_options(options, progress), matrix);
  std::vector<Requirements> all;
  for (const SourceArgument& source : sources)
    all.push_back(find_requirements(source, targets, uses_of(options, matrix), reader));
  return all;
}

}  // namespace

int run_requires(const Options& options) {
  require_report(options, &ReportFormat::requirements);
  const Requirements requirements = requirements_of_sources(options, 1).front();
  write_reports(options, &ReportFormat::requirements, requirements);
  for (const std::string& cause : requirements.unread()) warn(cause);
  return exit_status(unless_never(requirements.outcome(), options.fail_on));
}

int run_diff(const Options& options) {
  require_report(options, &ReportFormat::difference);
  const std::vector<Requirements> both = requirements_of_sources(options, 2);
  Strings unread = both.front().unread();
  for (std::string& cause : both.back().unread()) add_once(unread, std::move(cause));
  for (const std::string& cause : unread) warn(cause);
  if (!unread.empty())
    throw Error("cannot compare the sources, because some of their files could not be read");
  const Difference difference = compare(both.front(), both.back());
  write_reports(options, &ReportFormat::difference, difference);
  return exit_status(difference.outcome(options.fail_on));
}

}  // namespace imgcheck
