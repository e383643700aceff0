// What the command line names to be read.
#pragma once

#include "cli/options.hpp"

namespace imgcheck {

struct SourceArgument {
  enum class Kind { argument, saved, root, libs, discovered };
  Kind kind = Kind::argument;
  std::string name;  ///< As reports show it.
  std::string argument;
  Strings libs;

  /// Whether it is a file system other than the one that imgcheck runs in.
  bool is_another_system() const;
};

/// The arguments, --sources, --root and --libs, less what --shard leaves to others. With none of
/// them, `check` gets the frameworks of this system. Throws UsageError.
std::vector<SourceArgument> inputs_of(const Options& options);

/// This process's own environment with --env applied.
Environment host_environment(const Options& options);

}  // namespace imgcheck
