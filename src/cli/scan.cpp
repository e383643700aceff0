#include <filesystem>

#include "catalog/prune.hpp"
#include "cli/commands.hpp"
#include "cli/open_input.hpp"
#include "cli/output.hpp"
#include "stream/digest.hpp"
#include "util/files.hpp"
#include "util/format.hpp"
#include "util/path.hpp"

namespace imgcheck {
namespace {

/// Of an image with several platforms, those that the targets pick. With no target, all of them.
SavedSource scan_input(const SourceArgument& input, const InventoryReader& reader,
                       const std::vector<Target>& targets, const Options& options,
                       const Matrix& matrix) {
  const OpenInput opened = reader.open(input);
  std::vector<Cpu> platforms =
      options.platform || !targets.empty() ? std::vector<Cpu>() : opened.platforms();
  for (const Target& target : targets) {
    if (!target.cpu || has(opened.platforms(), *target.cpu))
      add_once(platforms, opened.choose(target.cpu));
  }
  if (platforms.empty()) platforms = {opened.choose(std::nullopt)};
  SavedSource saved{opened.name(), !opened.platforms().empty()};
  for (const Cpu platform : platforms)
    saved.inventories.push_back(prune(
        reader.read(opened, platform, {CacheState::as_found, CacheState::rebuilt}).first, matrix));
  return saved;
}

/// Readable, and different for each source.
std::string file_name_for(const std::string& source) {
  constexpr std::size_t kLongest = 100;
  std::string name = source.substr(source.size() - std::min(source.size(), kLongest));
  std::replace_if(
      name.begin(), name.end(), [](unsigned char c) { return std::isalnum(c) == 0 && c != '.'; },
      '-');
  return text("{}-{}.json", trim(replace_all(name, "docker---", ""), ".-"),
              digest_of_bytes(source).substr(7, 8));
}

void check_destination(const std::string& destination, const std::vector<SourceArgument>& inputs) {
  for (const ReportFormat& format : report_formats()) {
    if (destination.starts_with(format.name + "="))
      throw UsageError(
          text("scan writes an inventory, so it takes -o FILE, not -o {}", destination));
  }
  for (const SourceArgument& input : inputs) {
    for (const std::string& path :
         input.kind == SourceArgument::Kind::libs ? input.libs : Strings{input.argument}) {
      std::error_code ignored;
      if (input.kind != SourceArgument::Kind::saved &&
          std::filesystem::is_regular_file(path, ignored) &&
          std::filesystem::equivalent(path, destination, ignored))
        throw UsageError(text("-o {} would overwrite what is being scanned", destination));
    }
  }
}

/// Names each file that could not be read. Gives their number.
int report_unread_files(const SavedSource& saved, const Matrix& matrix) {
  int count = 0;
  for (const Inventory& inventory : saved.inventories) {
    for (const File& file : inventory.files) {
      if (file.binary->problem.empty() || matrix.is_driver_library(file.path)) continue;
      warn(text("{}: {} could not be read: {}", saved.name, file.display_path,
                file.binary->problem));
      ++count;
    }
  }
  return count;
}

}  // namespace

int run_scan(const Options& options) {
  const std::string& destination = options.destination;
  if (destination.empty()) throw UsageError("scan needs -o FILE, or -o DIR/ for several sources");
  const std::vector<SourceArgument> inputs = inputs_of(options);
  check_destination(destination, inputs);
  std::error_code ignored;
  const bool is_directory = destination.ends_with('/') ||
                            std::filesystem::is_directory(destination, ignored) ||
                            inputs.size() > 1 || options.shard;
  if (is_directory) std::filesystem::create_directories(destination, ignored);

  const Matrix matrix = Matrix::load(options.matrices);
  const std::vector<Target> targets = targets_of(options, matrix);
  Progress progress(options.verbosity != Verbosity::quiet);
  const InventoryReader reader(options, matrix, progress);
  int failures = 0;
  for (const SourceArgument& input : inputs) {
    SavedSource saved{input.name};
    try {
      saved = scan_input(input, reader, targets, options, matrix);
    } catch (const Error& error) {
      if (!is_directory) throw;
      saved.problem = error.what();
    }
    progress.clear();
    if (!saved.problem.empty()) warn(saved.problem);
    failures += report_unread_files(saved, matrix) + (saved.problem.empty() ? 0 : 1);
    if (destination == "-") {
      print(save_source(saved));
    } else {
      write_file(is_directory ? join_path(destination, file_name_for(input.name)) : destination,
                 save_source(saved));
    }
  }
  return failures > 0 && options.fail_on != FailOn::never ? kExitCouldNotCheck : kExitOk;
}

}  // namespace imgcheck
