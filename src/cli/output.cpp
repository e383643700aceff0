#include "cli/output.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstdio>

#include "util/error.hpp"
#include "util/files.hpp"
#include "util/format.hpp"
#include "util/phrases.hpp"

namespace imgcheck {
namespace {

bool wants_colour(int fd) {
  const Environment environment = Environment::of_this_process();
  return isatty(fd) == 1 && environment.get("NO_COLOR").empty() &&
         environment.get("TERM") != "dumb";
}

}  // namespace

void print(std::string_view text) {
  if (!write_all(STDOUT_FILENO, text))
    throw Error("cannot write to standard output: " + system_error_text());
}

void warn(std::string_view message) {
  write_all(STDERR_FILENO, "imgcheck: " + printable(message) + "\n");
}

void write_outputs(const Options& options,
                   const std::function<std::string(const ReportFormat&, Style)>& render) {
  for (const Output& output : options.outputs) {
    if (output.path.empty() && !options.wrapped.empty()) {
      // Standard output is the command's, and a log that cannot be written must not stop it.
      write_all(STDERR_FILENO,
                render(*output.format, {options.verbosity, wants_colour(STDERR_FILENO), true}));
    } else if (output.path.empty()) {
      print(render(*output.format, {options.verbosity, wants_colour(STDOUT_FILENO)}));
    } else {
      write_file(output.path,
                 render(*output.format, {std::max(options.verbosity, Verbosity::normal), false}));
    }
  }
}

}  // namespace imgcheck
