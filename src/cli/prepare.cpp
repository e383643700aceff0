#include "cli/arguments.hpp"
#include "cli/commands.hpp"
#include "cli/output.hpp"
#include "util/format.hpp"
#include "util/phrases.hpp"

namespace imgcheck {

int run_prepare(const Options& options) {
  if (!options.arguments.empty() || options.root || !options.source_lists.empty())
    throw UsageError(
        "prepare scans the running system and accepts only --libs; for a SOURCE, use scan");

  Progress progress(options.verbosity != Verbosity::quiet);
  ReadOptions reading = read_options(options, progress);
  reading.prepared = std::make_shared<PreparedRecords>();
  const Matrix matrix = Matrix::load(options.matrices);
  const SourceReader reader(reading, matrix);
  const OpenSource system = reader.open(sources_of(options).front());
  const std::size_t files =
      reader.read(system, kThisCpu, {CacheState::as_found}).first.files.size();
  reading.prepared->save(options.prepared);
  progress.clear();
  if (options.verbosity != Verbosity::quiet)
    print(printable(
              text("cached the analysis of {} in {}", counted(files, "file"), options.prepared)) +
          "\n");
  return kExitOk;
}

}  // namespace imgcheck
