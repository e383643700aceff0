// What every process of a source has in common: its files, its environment and its loader's set-up.
#pragma once

#include <deque>

#include "elf/symbols.hpp"
#include "job/user.hpp"
#include "scan/file_reader.hpp"
#include "source/source.hpp"

namespace imgcheck {

/// What the loader makes of one path.
struct Candidate {
  enum class Status { absent, usable, fatal };

  Status status = Status::absent;  ///< Another processor's library counts as absent too.
  std::size_t file = 0;
  std::string cause;  ///< Why it is fatal.
};

class System {
 public:
  /// Files that the loader reaches and the scan did not are kept for take_new_files().
  System(const Source& source, const Inventory& inventory, const FileReader& reader, unsigned jobs);

  void assume(CacheState cache);
  /// After a pass with CacheState::rebuilt: whether a lookup might have ended otherwise with the
  /// driver's directory first.
  bool would_driver_first_differ() const { return would_driver_first_differ_; }

  const Tree& tree() const { return *source_.tree; }
  const Environment& environment() const { return source_.environment; }
  const Job& job() const { return source_.job; }
  Cpu cpu() const { return cpu_; }
  /// A source on its own has no system around it: only its own files can be found.
  bool is_loose_files() const { return source_.root_kind == RootKind::loose_files; }
  bool is_visible(const std::string& real_path) const;
  std::string shown_path(const std::string& path) const { return source_.shown_path(path); }

  /// Asks an analyzer about the file at a real path.
  Lookup analyze(const std::string& real_path, RecordPart part) const {
    return reader_.look_up(tree(), real_path, part);
  }

  /// The CUDA release that a compiler says it is from. The answer is remembered.
  std::optional<Version> compiler_version(const std::string& real_path);

  const File& file(std::size_t index) const;
  /// Gives null when the file's symbols cannot be read.
  const Symbols* symbols(std::size_t index);
  /// Reads the symbols of several files at once, for symbols() to give later.
  void read_symbols(const std::vector<std::size_t>& indexes);
  /// The file or directory whose mode keeps the job's user from reading a path. Empty when none
  /// does.
  std::string closed_part_of(const std::string& path) const {
    return user_.obstacle_to(User::Access::read, path, tree());
  }
  const User& user() const { return user_; }
  Candidate examine(const std::string& path);
  /// The paths that match a pattern.
  const Strings& expand(const std::string& pattern);
  /// Whether `path` is a library that exports `wanted`. It does not become part of the inventory.
  bool would_export(const std::string& path, const Import& wanted);

  /// The path that the cache gives for a name, and how it got there.
  std::optional<std::pair<std::string, SearchStep>> look_up(const std::string& name);
  /// The directories in the order in which the cache prefers them, and then the default ones.
  std::vector<SearchPlace> system_places(const std::string& name);
  const Strings& default_directories() const { return defaults_; }
  /// The directories below glibc-hwcaps that the loader tries before `directory` itself.
  const Strings& tuned_directories(const std::string& directory);

  std::vector<File> take_new_files();

 private:
  /// Where a container runtime mounts the host's driver.
  const std::string& driver_directory() const { return defaults_.at(1); }
  /// Gives kTunedLevels, or nothing for a loader that has none.
  Strings tuned_levels();
  std::optional<std::pair<std::string, SearchStep>> look_up_rebuilt(const std::string& name);
  Candidate read_new(const std::string& path, const std::string& real);
  const Symbols* symbols_at(const std::string& real);
  std::optional<std::string> indexed_in(const std::string& directory, const std::string& name);

  const Source& source_;
  const Inventory& inventory_;
  const FileReader& reader_;
  unsigned jobs_;
  Cpu cpu_;
  User user_ = User::named(source_.job.user, *source_.tree).value_or(User());
  Strings defaults_;
  Strings configured_;
  bool rebuilt_ = false;
  bool would_driver_first_differ_ = false;
  std::map<std::string, Strings> tuned_;
  std::map<std::string, Strings> cache_;
  std::map<std::string, Strings> expansions_;
  std::map<std::string, std::size_t> by_real_path_;
  std::deque<File> new_files_;
  std::map<std::string, std::optional<Symbols>> symbols_;
  std::map<std::string, std::optional<Version>> compiler_versions_;
};

}  // namespace imgcheck
