#include "cli/overwriting.hpp"

#include <filesystem>

#include "util/error.hpp"
#include "util/files.hpp"
#include "util/format.hpp"

namespace imgcheck {
namespace {

/// A device such as /dev/stdout may be named any number of times.
bool is_same_file(const std::string& output, const std::string& other) {
  namespace fs = std::filesystem;
  std::error_code ignored;
  if (fs::exists(output, ignored))
    return fs::is_regular_file(output, ignored) && fs::equivalent(output, other, ignored);
  return fs::absolute(output, ignored).lexically_normal() ==
         fs::absolute(other, ignored).lexically_normal();
}

Strings input_files(const Options& options) {
  Strings inputs;
  for (const Strings* paths :
       {&options.fleets, &options.targets, &options.workloads, &options.matrices, &options.waivers,
        &options.source_lists, &options.reading.ca_files, &options.libs})
    inputs.insert(inputs.end(), paths->begin(), paths->end());
  // scan has its own rule, since it may save an inventory again in its place.
  if (options.command != "scan")
    inputs.insert(inputs.end(), options.arguments.begin(), options.arguments.end());
  for (const std::string& fleet : options.fleets) {
    for (std::string& file : files_in(fleet)) inputs.push_back(std::move(file));
  }
  return inputs;
}

}  // namespace

void refuse_overwriting(const Options& options) {
  Strings outputs = {options.termination_log, options.destination};
  for (const Output& output : options.outputs) outputs.push_back(output.path);
  std::erase(outputs, "");
  const Strings inputs = input_files(options);
  for (auto output = outputs.begin(); output != outputs.end(); ++output) {
    const auto is_same = [&](const std::string& other) { return is_same_file(*output, other); };
    if (std::ranges::any_of(inputs, is_same))
      throw UsageError(
          text("{} is an input, and would be overwritten; write to another file", *output));
    if (std::any_of(outputs.begin(), output, is_same))
      throw UsageError(
          text("two outputs would be written to {}; give each a file of its own", *output));
  }
}

}  // namespace imgcheck
