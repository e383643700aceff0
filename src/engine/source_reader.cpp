#include "engine/source_reader.hpp"

#include <filesystem>
#include <future>

#include "analysis/runtimes.hpp"
#include "catalog/classifier.hpp"
#include "catalog/prune.hpp"
#include "job/login_environment.hpp"
#include "loader/discovery.hpp"
#include "loader/linker.hpp"
#include "locate/locate.hpp"
#include "scan/scanner.hpp"
#include "source/directory_tree.hpp"
#include "source/mounted_tree.hpp"
#include "util/error.hpp"
#include "util/files.hpp"
#include "util/format.hpp"
#include "util/parallel.hpp"
#include "util/phrases.hpp"

namespace imgcheck {
namespace {

constexpr const char* kRunscript = "/.singularity.d/runscript";

template <typename Work>
auto naming(const std::string& name, Work work) {
  try {
    return work();
  } catch (const UsageError&) {
    throw;
  } catch (const std::runtime_error& error) {
    const std::string_view cause = error.what();
    throw Error(cause.starts_with(name + ": ") ? std::string(cause) : text("{}: {}", name, cause));
  }
}

ReadSettings read_settings(const SourceArgument& input, const ReadOptions& options,
                           const Capture& capture) {
  const Environment& own = options.own_environment;
  const auto on_progress = [&options, name = input.name](std::uint64_t done, std::uint64_t total) {
    if (options.on_progress) options.on_progress(name, done, total);
  };
  return {capture,
          Cache(Cache::default_directory(own), options.cache_size),
          {.environment = own,
           .plain_http = options.plain_http,
           .ca_files = options.ca_files,
           .timeout = options.timeout},
          input.libs,
          options.jobs,
          options.expansion,
          on_progress,
          own.get("TMPDIR"),
          options.wheels};
}

Source discover(const ReadOptions& options) {
  Source system = open_running_system({}, options.own_environment);
  system.starts = find_installations(*system.tree, options.host_environment(), options.program);
  return system;
}

/// Nearly every GPU job loads NVIDIA's wheels, and they are most of what a cold disk has to give.
Strings vendor_wheel_directories(const Source& source, const Matrix& matrix) {
  Strings directories;
  for (const std::string& site : source.starts) {
    for (const WheelScheme& scheme : matrix.wheel_schemes) {
      if (const auto real =
              source.tree->resolve(join_path(site, split(scheme.directory, "/").front())))
        add_once(directories, *real);
    }
  }
  return directories;
}

/// Gives whether any of the directories lay outside what the source's scan starts from.
bool add_starts(const Strings& directories, Source& source) {
  const std::size_t before = source.starts.size();
  for (const std::string& directory : directories) {
    const auto holds_it = [&](const std::string& start) { return is_within(directory, start); };
    if (std::ranges::none_of(source.starts, holds_it)) source.starts.push_back(directory);
  }
  return source.starts.size() > before;
}

/// Finds the container runtime whose files a root has, and takes the variables that it keeps there.
const Runtime* adopt_own_runtime(Source& source, const Matrix& matrix) {
  if (source.root_kind != RootKind::root || source.is_live || !source.image_id.empty())
    return nullptr;
  const auto own = std::ranges::find_if(matrix.runtimes, [&](const Runtime& runtime) {
    return !runtime.markers.empty() &&
           std::ranges::all_of(runtime.markers, [&](const std::string& path) {
             return source.tree->resolve(path).has_value();
           });
  });
  if (has_kernel(*source.tree)) {
    adopt_login_environment(source);
    return nullptr;
  }
  if (own == matrix.runtimes.end()) return nullptr;
  if (!own->environment_path.empty()) adopt_stored_environment(source, own->environment_path);
  return &*own;
}

/// A virtual environment or a lock file holds only packages. The job's own code is on this machine.
void start_job_here(Source& source, const std::string& argument) {
  const bool is_venv = source.root_kind == RootKind::running_system;
  if (!is_venv && !source.wheels) return;
  std::error_code ignored;
  std::string& directory = source.job.directory;
  if (directory.empty())
    directory = !is_venv && std::filesystem::is_directory(argument, ignored) ? argument : ".";
  directory = std::filesystem::weakly_canonical(std::filesystem::absolute(directory));
  if (is_venv) {
    source.environment.set("PATH", text("{}/bin:{}", source.base, source.environment.get("PATH")));
    return;
  }
  const std::string mount_point = mount_point_of("/project");
  mount(source, {{mount_point, std::make_shared<DirectoryTree>(directory)}});
  std::erase(source.starts, mount_point);
  directory = mount_point;
}

}  // namespace

bool SourceArgument::is_another_system() const {
  std::error_code ignored;
  if (kind == Kind::root) return !std::filesystem::equivalent(argument, "/", ignored);
  return kind == Kind::saved || (kind == Kind::argument && names_whole_system(argument));
}

OpenSource::OpenSource(SourceArgument input, const ReadOptions& options, const Capture& capture)
    : input_(std::move(input)),
      options_(options),
      settings_(read_settings(input_, options, capture)) {
  using Kind = SourceArgument::Kind;
  if (input_.kind == Kind::libs)
    located_ = already_open(open_running_system(input_.libs, options.own_environment));
  if (input_.kind == Kind::root) located_ = already_open(open_root(input_.argument, input_.libs));
  if (input_.kind == Kind::discovered) located_ = already_open(discover(options));
  if (input_.kind == Kind::argument)
    located_ = naming(name(), [&] { return locate(input_.argument, settings_); });
  if (input_.kind == Kind::saved) naming(input_.argument, [&] { load_saved(); });
}

void OpenSource::load_saved() {
  if (options_.job != Job())
    throw Error(
        "--command, --user, --workdir and --model cannot change a saved inventory; pass them to "
        "imgcheck scan instead");
  for (const auto& [variable, value] : options_.overrides) {
    if (!is_read_by_rules(variable))
      throw Error(
          text("--env {} cannot change a saved inventory, whose libraries are already resolved; "
               "pass it to imgcheck scan instead",
               variable));
  }
  SavedSource saved = load_source(read_small_file(input_.argument, kMostInventoryMebibytes));
  if (!saved.problem.empty()) throw Error("it could not be scanned: " + saved.problem);
  input_.name = saved.name;
  saved_ = std::move(saved.inventories);
  for (const Inventory& inventory : saved_) {
    if (saved.has_platforms) located_.platforms.push_back(inventory.cpu.value_or(Cpu::x86_64));
  }
}

Cpu OpenSource::choose(std::optional<Cpu> wanted) const {
  if (platforms().empty()) return Cpu::x86_64;
  if (!wanted) wanted = options_.platform;
  if (!wanted) return *std::min_element(platforms().begin(), platforms().end());
  if (!has(platforms(), *wanted))
    throw Error(text("{}: it has no platform {}, only {}", name(), platform_of(*wanted),
                     platform_of(platforms().front())));
  return *wanted;
}

Source OpenSource::source(Cpu platform) const {
  if (is_saved())
    throw Error(input_.argument +
                ": a saved inventory does not record individual fatbins; run imgcheck list on the "
                "original source");
  Source source = naming(name(), [&] { return located_.open(platform); });
  source.name = name();
  if (source.root_kind == RootKind::running_system) source.environment = options_.own_environment;
  source.environment.overlay(options_.overrides);
  if (input_.is_running_system()) source.job = options_.wrapped_job;
  if (source.tree->resolve(kRunscript) && source.image_id.empty() && !source.is_live)
    source.job = {
        .arguments = {{kRunscript}}, .origin = "the image's runscript", .is_default = true};
  source.job.overlay(options_.job);
  if (input_.kind == SourceArgument::Kind::argument && source.job.script)
    start_job_here(source, input_.argument);
  return source;
}

std::string OpenSource::cache_key(Cpu platform) const {
  return located_.cache_key ? naming(name(), [&] { return located_.cache_key(platform); }) : "";
}

Inventory OpenSource::saved_inventory(Cpu platform) const {
  const auto place = std::find(platforms().begin(), platforms().end(), platform);
  Inventory inventory = saved_.at(platforms().empty() ? 0 : place - platforms().begin());
  inventory.environment.overlay(options_.overrides);
  return inventory;
}

SourceReader::SourceReader(ReadOptions options, const Matrix& matrix)
    : options_(std::move(options)),
      matrix_(matrix),
      files_(make_classifier(matrix), options_.unpacking()) {
  if (options_.prepared) files_.use_prepared(options_.prepared);
}

std::pair<Inventory, std::optional<Source>> SourceReader::read(
    const OpenSource& input, Cpu platform, std::set<CacheState> states,
    const std::function<void()>& on_scanned) const {
  if (input.is_saved()) return {input.saved_inventory(platform), std::nullopt};
  Source source = input.source(platform);
  const Runtime* runtime = adopt_own_runtime(source, matrix_);
  // Following the job is mostly one thread's work, so a scan goes on beside it. Where the job
  // changes what is to be scanned, a second scan follows, and finds that part of its work done.
  const bool is_only_for_job = options_.is_only_for_job && input.is_discovered();
  const FileReader files = input.is_discovered() ? files_.remembering_code() : files_;
  Source scanned = source;
  if (is_only_for_job) scanned.starts = vendor_wheel_directories(source, matrix_);
  auto scanning = start_beside([&] {
    Inventory found = scan(scanned, files, options_.jobs_for(scanned));
    on_scanned();
    return found;
  });
  std::optional<TracedJob> job = trace_job(source, matrix_, files_);
  if (job && job->trace.is_complete() && input.has_named_files())
    job->trace.why_incomplete = "--libs names what to check";
  // The wrapper itself reports a command that cannot be started, with a shell's exit status.
  if (job && source.job.origin == options_.wrapped_job.origin && options_.program.empty())
    job.reset();
  if (job && is_only_for_job) source.skipped = directories_beyond(*job, source, matrix_, files_);

  Inventory inventory;
  const bool has_more_sites = job && input.is_discovered() && add_starts(job->trace.sites, source);
  if (has_more_sites || is_only_for_job) {
    inventory = scan(source, files, options_.jobs_for(source));
  } else {
    inventory = scanning.get();
    scanned.environment = std::move(source.environment);
    source = std::move(scanned);
  }
  if (runtime != nullptr) {
    inventory.runtime = runtime->key;
    states.insert(cache_state_under(*runtime));
  }
  if (!input.platforms().empty()) inventory.cpu = platform;
  link(inventory, source, matrix_, files, std::move(states), options_.jobs_for(source),
       std::move(job));
  return {std::move(inventory), std::move(source)};
}

std::vector<Inventory> SourceReader::read_with_each(const OpenSource& input, Cpu platform,
                                                    const std::set<CacheState>& states,
                                                    const std::vector<PodSettings>& pods) const {
  Source source = input.source(platform);
  Inventory scanned = scan(source, files_, options_.jobs_for(source));
  if (!input.platforms().empty()) scanned.cpu = platform;
  std::vector<Inventory> inventories;
  for (const PodSettings& pod : pods) {
    Source varied = source;
    varied.environment.overlay(pod.variables);
    varied.job.overlay(pod.job);
    varied.job.overlay(options_.job);
    std::optional<TracedJob> job = trace_job(varied, matrix_, files_);
    Inventory& inventory = inventories.emplace_back(scanned);
    inventory.environment = varied.environment;
    link(inventory, varied, matrix_, files_, states, options_.jobs_for(source), std::move(job));
  }
  return inventories;
}

}  // namespace imgcheck
