// Whether programs get the driver that they should.
#include <set>

#include "analysis/loaded_driver.hpp"
#include "rules/rules.hpp"
#include "rules/support/loaded_copies.hpp"
#include "util/format.hpp"
#include "util/path.hpp"
#include "util/phrases.hpp"

namespace imgcheck {

constexpr Rule kStubDriver{
    "stub-driver", "The CUDA toolkit's stub libcuda would be loaded instead of the driver.",
    "lib64/stubs/libcuda.so is only for linking. Every call to it returns error 34.",
    "Remove the stubs directory from LD_LIBRARY_PATH and /etc/ld.so.conf.d."};

constexpr Rule kDriverInImage{"driver-in-image", "The image has its own copy of the driver.",
                              "libcuda must match the host's kernel module, so the host supplies "
                              "it. A copy, or an empty file left by building with the NVIDIA "
                              "runtime, is an error if it would be loaded and otherwise a warning.",
                              "Remove it from the image."};

constexpr Rule kDriverNotReachable{
    "driver-not-reachable", "Programs would not find the driver.",
    "GKE mounts the driver at /usr/local/nvidia/lib64, which must be on the library search path. "
    "No driver is mounted if NVIDIA_DRIVER_CAPABILITIES lacks compute or NVIDIA_VISIBLE_DEVICES is "
    "empty.",
    "Set the variable that the finding names."};

constexpr Rule kCompatStale{
    "compat-stale", "A forward-compatibility driver older than the host's driver would be loaded.",
    "The image's compat directory is on the library search path, and the host has been upgraded. "
    "CUDA fails with error 803, even within one driver branch.",
    "Remove the directory from LD_LIBRARY_PATH. The container runtime enables it when needed."};

constexpr Rule kCompatUnsupported{
    "compat-unsupported", "A forward-compatibility driver would be loaded where it does not work.",
    "It supports only data centre GPUs and the driver branches that it lists.",
    "Remove it from the library search path, or upgrade the driver."};

namespace {

using Kind = DriverFile::Kind;

constexpr const char* kNvml = "libnvidia-ml.so.1";
constexpr const char* kMismatchSymptom =
    "system has unsupported display driver / cuda driver combination (803)";

class DriverCopies {
 public:
  DriverCopies(const Context& context, Findings& findings)
      : context_(context), target_(context.target), findings_(findings) {}

  void run() {
    const Strings drivers = {"libcuda.so.1", "libcuda.so"};
    if (context_.loaded_roots.empty())
      check_search(drivers, context_.linkage.driver_search, nullptr);
    for (const LoadedRoot& root : context_.loaded_roots)
      check_search(drivers, root.load_root->driver_search, root.unit);
    check_nvml();
    if (!brings_driver()) return;
    for (const DriverFile& file : context_.linkage.driver_files) {
      if ((file.kind == Kind::real || file.kind == Kind::empty) &&
          !is_compat_directory(file.directory) && seen_.insert(file.path).second)
        findings_.push_back(baked_in(file));
    }
  }

 private:
  /// Whether a real driver among the files is a copy, and not the machine's own.
  bool brings_driver() const {
    return target_.runtime.is_container() && !context_.inventory.is_live;
  }

  bool uses_nvml(const LoadedRoot& root) const {
    return std::any_of(root.loads.begin(), root.loads.end(), [&](const auto& load) {
      const Binary& binary = *context_.file(load.first).binary;
      return has(binary.dynamic.needed, kNvml) || has(binary.opens, kNvml);
    });
  }

  void check_nvml() {
    const auto& files = context_.linkage.driver_files;
    if (std::none_of(files.begin(), files.end(), [](const DriverFile& file) {
          return library_stem(file.name) == library_stem(kNvml);
        }))
      return;
    for (const LoadedRoot& root : context_.loaded_roots) {
      if (uses_nvml(root)) check_search({kNvml}, root.load_root->driver_search, root.unit);
    }
  }

  void check_search(const Strings& names, const std::vector<SearchPlace>& places,
                    const Unit* user) {
    for (const std::string& name : names) {
      const LoadedDriver loaded = loaded_driver(name, places, context_.linkage, target_);
      if (!seen_
               .insert(loaded.file != nullptr                       ? loaded.file->path
                       : loaded.from == LoadedDriver::From::nowhere ? name
                                                                    : "")
               .second)
        continue;
      std::optional<Finding> finding;
      if (loaded.file != nullptr) finding = judge(*loaded.file, loaded.search_step, name);
      if (loaded.from == LoadedDriver::From::nowhere && name == "libcuda.so.1")
        finding = unreachable();
      if (finding && name == kNvml && loaded.file->kind != Kind::empty)
        finding->symptom = "Failed to initialize NVML";
      if (!finding) continue;
      if (user != nullptr) finding->mark = user->mark;
      findings_.push_back(std::move(*finding));
    }
  }

  static Values values_of(const DriverFile& file) {
    return {{"library", file.name}, {"version", file.version.value_or(Version()).str()}};
  }

  Finding about(const DriverFile& file, const Rule& rule,
                std::optional<SearchStep> search_step) const {
    Finding finding{.rule = &rule,
                    .path = file.path,
                    .required = {per_target("driver", target_.driver.str())},
                    .found = values_of(file)};
    finding.found.push_back(
        {"found_by", search_step ? name_of(*search_step) : "the container runtime"});
    finding.details = {search_step
                           ? text("{} is found by {}", file.directory, name_of(*search_step))
                           : "the container runtime puts it first"};
    if (search_step) {
      finding.help = help_to_avoid(file.directory, *search_step);
      finding.remedies = remedies_to_avoid(file.directory, *search_step);
    }
    if (finding.help.empty()) finding.help = "remove " + shell_word(file.path);
    return finding;
  }

  std::optional<Finding> judge(const DriverFile& file, std::optional<SearchStep> search_step,
                               const std::string& name) const {
    if (file.kind == Kind::stub) {
      Finding finding = about(file, kStubDriver, search_step);
      finding.title =
          text("the toolkit's stub would be loaded as {}, in place of the driver", name);
      finding.symptom = "CUDA driver is a stub library (34)";
      finding.help += "; the stubs are only for linking, as with LIBRARY_PATH";
      if (name == "libcuda.so") finding.doubt("most programs ask for libcuda.so.1, not libcuda.so");
      return finding;
    }
    if (file.kind == Kind::compat) return judge_compat(file, search_step);
    if (context_.is_live() || (!brings_driver() && file.kind == Kind::real)) return std::nullopt;
    Finding finding = about(file, kDriverInImage, search_step);
    const bool is_empty = file.kind == Kind::empty;
    finding.title = text(
        "{} would be loaded in place of the host's driver",
        is_empty ? "an empty " + name : "the image's own " + std::string(base_name(file.path)));
    finding.symptom = is_empty ? name + ": file too short" : kMismatchSymptom;
    finding.help =
        text("remove {} from the image: the host supplies the driver", shell_word(file.path));
    finding.remedies = {Remedy::run(text("rm -f {} {} && ldconfig", shell_word(file.path),
                                         shell_word(join_path(file.directory, name))))};
    if (!is_empty && file.version == target_.driver && !target_.driver_assumed) {
      finding.doubt("it matches the host's driver, but will break when the host is upgraded");
    }
    return finding;
  }

  std::optional<Finding> judge_compat(const DriverFile& file,
                                      std::optional<SearchStep> search_step) const {
    if (!file.version || *file.version == target_.driver) return std::nullopt;
    const std::string compat = "the image's compat driver " + file.version->str();
    Finding finding = about(file, kCompatUnsupported, search_step);
    finding.symptom = kMismatchSymptom;
    if (*file.version < target_.driver) {
      finding.rule = &kCompatStale;
      finding.title =
          text("{} would be loaded, and is older than the host's {}", compat, target_.driver.str());
      return finding;
    }
    finding.help += text(", or upgrade the driver to {} or later", file.version->major());
    const CompatObstacle obstacle = compat_obstacle(file, target_, context_.matrix);
    if (obstacle == CompatObstacle::branch) {
      finding.found.push_back({"obstacle", "driver branch"});
      finding.title = text("{} would be loaded, and does not work on driver branch {}", compat,
                           target_.driver.major());
      return finding;
    }
    finding.symptom = "forward compatibility was attempted on non supported HW (804)";
    finding.title = compat + " would be loaded, and works only on data centre GPUs";
    finding.found.push_back({"obstacle", "kind of GPU"});
    if (obstacle == CompatObstacle::gpu) return finding;
    if (kind_of(target_, context_.matrix).compat == GpuKind::Compat::yes) return std::nullopt;
    finding.doubt("NVIDIA supports it on some workstation cards");
    return finding;
  }

  std::optional<Finding> unreachable() const {
    Finding finding{.rule = &kDriverNotReachable,
                    .required = {{"library", "libcuda.so.1"}},
                    .found = {{"runtime", target_.runtime.key}}};
    finding.symptom =
        "libcuda.so.1: cannot open shared object file, or CUDA driver version is insufficient (35)";
    if (const Runtime& runtime = target_.runtime; runtime.driver == Runtime::Driver::directory) {
      finding.title = text("{} mounts the driver at {}, which is not on the search path",
                           runtime.title, runtime.directory);
      finding.details = {runtime.title +
                         " does not run ldconfig, so an entry in /etc/ld.so.conf.d is not enough"};
      finding.help = text("add {} to LD_LIBRARY_PATH, in the image or the pod", runtime.directory);
      finding.remedies = {Remedy::search_in(runtime.directory)};
      return finding;
    }
    if (context_.inventory.root_kind != RootKind::root || context_.is_live()) return std::nullopt;
    finding.title =
        "no libcuda.so.1 is on the search path, and with runtime=none nothing mounts one";
    finding.help =
        "install NVIDIA's driver in the image and run ldconfig; for a container, name its runtime";
    return finding;
  }

  static Finding baked_in(const DriverFile& file) {
    Finding finding{.rule = &kDriverInImage,
                    .certainty = Certainty::in_doubt,
                    .path = file.path,
                    .found = values_of(file)};
    finding.subject = base_name(file.path);
    finding.title = text("the image contains {} {}",
                         file.kind == Kind::empty ? "an empty" : "its own", finding.subject);
    finding.details = {
        "nothing that was checked loads it on this target, but on another it could shadow the "
        "host's driver"};
    finding.help =
        "remove it: the host supplies the driver. Do not build or commit images with the NVIDIA "
        "runtime";
    finding.cause = "baked in";
    return finding;
  }

  const Context& context_;
  const Target& target_;
  Findings& findings_;
  std::set<std::string> seen_;
};

void check_driver_copies(const Context& context, Findings& findings) {
  DriverCopies(context, findings).run();
}

}  // namespace

RuleFamily driver_copies_rules() {
  return {.for_target = {check_driver_copies},
          .rules = {&kStubDriver, &kDriverInImage, &kDriverNotReachable, &kCompatStale,
                    &kCompatUnsupported}};
}

}  // namespace imgcheck
