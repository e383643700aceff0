// From what a user names to its tree and its inventory.
#pragma once

#include <set>

#include "image/reading.hpp"
#include "inventory/inventory_file.hpp"
#include "matrix/matrix.hpp"
#include "scan/file_reader.hpp"

namespace imgcheck {

/// One thing that was asked to be read.
struct SourceArgument {
  enum class Kind { argument, saved, root, libs, discovered };

  Kind kind = Kind::argument;
  std::string name;  ///< As reports show it.
  std::string argument;
  Strings libs;

  /// Whether it is a file system other than the one that imgcheck runs in.
  bool is_another_system() const;
  /// Whether it is part of the system that imgcheck runs in, whose programs may be run.
  bool is_running_system() const { return kind == Kind::libs || kind == Kind::discovered; }
};

/// How sources are to be read.
struct ReadOptions {
  /// The variables of the process that reads: they place the cache, and hold logins and proxies.
  Environment own_environment;
  /// Variables to set in the environment that is judged.
  Environment overrides;
  /// The platform of an image, where no target's processor decides.
  std::optional<Cpu> platform;
  /// The path of a program that is about to be run, whose frameworks are among those discovered.
  std::string program;
  WheelRequest wheels;
  /// What is laid over each source's own job.
  Job job;
  /// The command after --, which is the job of the running system only.
  Job wrapped_job;
  /// Nobody will see notes, so packages that the job cannot reach need not be read.
  bool is_only_for_job = false;
  /// Null unless the running system is checked.
  std::shared_ptr<PreparedRecords> prepared;
  bool plain_http = false;
  Strings ca_files;
  std::chrono::duration<double> timeout{60};
  std::uint64_t cache_size = std::uint64_t{1} << 30;
  std::uint64_t expansion = ReadLimits::kDefaultExpansion;
  unsigned jobs = 1;
  /// The files of a directory are read by more threads than there are CPUs, since with a cold cache
  /// each mostly waits for the disk.
  unsigned directory_jobs = 1;
  /// Takes a source's name, the bytes that were read, and those that are expected (0 when not
  /// known).
  std::function<void(const std::string&, std::uint64_t, std::uint64_t)> on_progress;

  unsigned jobs_for(const Source& source) const { return source.directory ? directory_jobs : jobs; }
  FileReader::Unpacking unpacking() const {
    return {expansion, own_environment.get("TMPDIR"), jobs};
  }
  /// The environment in which a program of the running system would start.
  Environment host_environment() const {
    Environment environment = own_environment;
    environment.overlay(overrides);
    return environment;
  }
};

/// One source, recognised and ready to be read. All of this throws Error, which names the source.
class OpenSource {
 public:
  OpenSource(SourceArgument input, const ReadOptions& options, const Capture& capture);
  OpenSource(const OpenSource&) = delete;
  OpenSource& operator=(const OpenSource&) = delete;

  /// For a saved inventory, this is the name of what was scanned.
  const std::string& name() const { return input_.name; }
  /// The list is empty unless a processor has to be chosen.
  const std::vector<Cpu>& platforms() const { return located_.platforms; }
  bool is_made_on_demand() const { return located_.is_made_on_demand; }
  /// The platform that stands for `wanted`.
  Cpu choose(std::optional<Cpu> wanted) const;

  Source source(Cpu platform) const;
  /// As Located::cache_key. It is empty for anything but an image.
  std::string cache_key(Cpu platform) const;
  const Cache& cache() const { return settings_.cache; }
  /// Whether the user named the files to check, or imgcheck has to find them.
  bool has_named_files() const { return !input_.libs.empty(); }
  bool is_discovered() const { return input_.kind == SourceArgument::Kind::discovered; }
  bool is_saved() const { return !saved_.empty(); }
  Inventory saved_inventory(Cpu platform) const;

 private:
  void load_saved();

  SourceArgument input_;
  const ReadOptions& options_;
  ReadSettings settings_;
  Located located_;
  std::vector<Inventory> saved_;
};

/// What a pod lays over its image.
struct PodSettings {
  Environment variables;
  Job job;
  // NOLINTNEXTLINE(readability-implicit-bool-conversion): the compiler writes the comparison.
  auto operator<=>(const PodSettings&) const = default;
};

/// Reads inventories with one matrix, which must outlive it.
class SourceReader {
 public:
  SourceReader(ReadOptions options, const Matrix& matrix);

  const ReadOptions& options() const { return options_; }
  const Matrix& matrix() const { return matrix_; }
  OpenSource open(const SourceArgument& input) const { return {input, options_, files_}; }
  /// Gives the inventory with its source. A saved inventory has no source. `on_scanned` may be
  /// called on another thread, once most of the reading from disk is over.
  std::pair<Inventory, std::optional<Source>> read(
      const OpenSource& input, Cpu platform, std::set<CacheState> states,
      const std::function<void()>& on_scanned = [] {}) const;
  /// Reads the source once, and gives its inventory as each of those pods starts it.
  std::vector<Inventory> read_with_each(const OpenSource& input, Cpu platform,
                                        const std::set<CacheState>& states,
                                        const std::vector<PodSettings>& pods) const;

 private:
  ReadOptions options_;
  const Matrix& matrix_;
  FileReader files_;
};

}  // namespace imgcheck
