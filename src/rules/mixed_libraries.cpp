// Libraries that all load, and do not belong together.
#include <set>

#include "rules/rules.hpp"
#include "rules/support/loaded_copies.hpp"
#include "rules/support/package_remedies.hpp"
#include "util/format.hpp"
#include "util/path.hpp"
#include "util/phrases.hpp"

namespace imgcheck {

constexpr Rule kMixedLibraries{
    "mixed-libraries", "Parts of different installations would be loaded together.",
    "cuDNN or cuBLAS would load from two installations, or a package and its framework are built "
    "for different CUDA major versions.",
    "Keep one complete installation, and remove the other from the search path."};

constexpr Rule kCudnnTooOld{
    "cudnn-too-old", "The cuDNN that would be loaded is older than the framework was built with.",
    "Frameworks refuse to use it. Often the right version is installed, but an older one on "
    "LD_LIBRARY_PATH shadows it.",
    "Remove the older copy from the search path, or install a newer one."};

constexpr Rule kPackageConflict{
    "package-conflict", "Two packages install the same library.",
    "One overwrote the other, as NCCL's cu11 and cu12 wheels do. It is an error if a CPU build "
    "overwrote a GPU build, as onnxruntime does to onnxruntime-gpu.",
    "Uninstall both, then install only the one that you need."};

constexpr Rule kKnownConflict{
    "known-conflict", "These library versions are known not to work together.",
    "The matrix lists combinations that a framework rejects or warns about.",
    "Install the version that the finding names."};

namespace {

/// The files of each of NVIDIA's libraries that a program loads, by library and major version.
using Parts = std::map<std::pair<std::string, int>, std::vector<std::size_t>>;

std::optional<Version> version_of(std::size_t file, const Context& context) {
  const auto& own = context.file(file).binary->version;
  const auto& version = own ? own : context.copy_of(file)->version;
  return version ? std::optional(version->first(3)) : std::nullopt;
}

Parts parts_of(const LoadedRoot& root, const Context& context) {
  Parts parts;
  const auto add = [&](std::size_t file) {
    const VendorCopy* copy = context.copy_of(file);
    if (copy != nullptr && root.loads.at(file) != DependencyKind::optional)
      add_once(parts[{copy->library->key, copy->version.value_or(Version()).major()}], file);
  };
  add(root.load_root->entry);
  for (const Dependency& dependency : root.load_root->dependencies) {
    if (dependency.to) add(*dependency.to);
  }
  return parts;
}

class Mixtures {
 public:
  Mixtures(const Context& context, Findings& findings) : context_(context), findings_(findings) {}

  void check(const LoadedRoot& root) {
    const Parts parts = parts_of(root, context_);
    for (const auto& [key, files] : parts) {
      check_parts(files, root);
      if (context_.copy_of(files.front())->library->has_builds) check_cudnn(files.front(), root);
    }
    for (const Conflict& conflict : context_.matrix.conflicts)
      check_conflict(conflict, parts, root);
    for (const auto& [file, kind] : root.loads) check_rivals(context_.file(file), root);
  }

 private:
  /// Adds a finding once. Many load roots share their libraries, and the first root stands for all.
  void add(Finding finding, const std::string& about) {
    if (reported_.emplace(finding.rule, about).second) findings_.push_back(std::move(finding));
  }

  void check_parts(const std::vector<std::size_t>& files, const LoadedRoot& root) {
    const std::size_t first = files.front();
    const auto version = version_of(first, context_);
    const auto from_other_copy = std::find_if(files.begin(), files.end(), [&](std::size_t file) {
      // A wheel's private copy has a name of its own, and is loaded whole beside the other.
      if (library_stem(base_name(context_.file(file).path)) ==
          library_stem(base_name(context_.file(first).path)))
        return false;
      const auto other = version_of(file, context_);
      const bool both_exact = version && other && version->size() > 1 && other->size() > 1;
      return both_exact ? *version != *other : context_.copy_of(file) != context_.copy_of(first);
    });
    if (from_other_copy == files.end()) return;
    const Library& library = *context_.copy_of(first)->library;
    Finding finding = finding_about(
        *root.unit, kMixedLibraries,
        text("{} would load parts of two installations of {}", root.unit->title(), library.key));
    finding.details = {describe_loaded(first, root, context_),
                       describe_loaded(*from_other_copy, root, context_)};
    finding.doubt(text("many jobs never call {}", library.key), certainty_of(library.severity));
    finding.required = {{"library", describe_copy(first, context_)}};
    finding.found = {{"library", describe_copy(*from_other_copy, context_)}};
    finding.symptom =
        "an undefined symbol, a version mismatch status, or a crash at the first call";
    for (const std::size_t file : {*from_other_copy, first}) {
      if (!finding.help.empty()) break;
      finding.help = help_to_avoid(file, root, context_);
      finding.remedies = remedies_to_avoid(file, root, context_);
    }
    if (finding.help.empty() && search_step_for(*from_other_copy, root) > SearchStep::runpath) {
      finding.help = text("reinstall {}: {} is missing from {}", context_.copy_of(first)->title(),
                          base_name(context_.file(*from_other_copy).path),
                          parent_path(context_.file(first).display_path));
      if (const Package* package = context_.copy_of(first)->package)
        finding.remedies = install_again(*package);
    }
    if (finding.help.empty())
      finding.help = text("keep one whole installation of {} and remove the other", library.key);
    add(std::move(finding),
        context_.file(first).display_path + context_.file(*from_other_copy).display_path);
  }

  std::optional<VersionEvidence> built_against(const LoadedRoot& root) const {
    const Component* component = root.unit->component;
    return component != nullptr && component->package != nullptr
               ? cudnn_built_against(*component->package, context_.matrix)
               : std::nullopt;
  }

  void check_cudnn(std::size_t file, const LoadedRoot& root) {
    const auto built = built_against(root);
    const auto loaded = context_.copy_of(file)->version;
    if (!built || !loaded || loaded->size() < 2 || loaded->major() != built->version.major() ||
        loaded->minor() >= built->version.minor())
      return;
    const std::string name = title_of(*root.unit->component);
    Finding finding = finding_about(*root.unit, kCudnnTooOld,
                                    text("{} was built with cuDNN {}, but would load {}", name,
                                         built->version.str(), loaded->first(3).str()));
    finding.details = {built->evidence, "loaded: " + describe_loaded(file, root, context_)};
    finding.required = {{"cudnn", built->version.str()}};
    finding.found = {{"cudnn", loaded->first(3).str()}};
    finding.symptom = "cuDNN version incompatibility, or DNN library initialization failed";
    const std::string avoid = help_to_avoid(file, root, context_);
    finding.help = text("{}install cuDNN {} or later", avoid.empty() ? "" : avoid + ", or ",
                        built->version.first(2).str());
    finding.remedies = remedies_to_avoid(file, root, context_);
    if (const Package* wheel = context_.copy_of(file)->package;
        avoid.empty() && wheel != nullptr && wheel->kind == PackageKind::python) {
      finding.remedies = {{Remedy::Kind::install,
                           text("{}=={}.*", wheel->name, built->version.first(3).str()),
                           wheel->home}};
    }
    add(std::move(finding), name + context_.file(file).display_path);
  }

  void check_conflict(const Conflict& conflict, const Parts& parts, const LoadedRoot& root) {
    const Component* component = root.unit->component;
    const int sm = context_.target.sm;
    if (component == nullptr || component->profile == nullptr ||
        component->profile->key != conflict.framework || sm < conflict.min_sm.value_or(sm) ||
        sm > conflict.max_sm.value_or(sm)) {
      return;
    }
    Strings titles;
    for (const Conflict::Condition& condition : conflict.conditions) {
      const auto part = parts.lower_bound({condition.library, 0});
      if (part == parts.end() || part->first.first != condition.library) return;
      const VendorCopy& copy = *context_.copy_of(part->second.front());
      if (!copy.version || copy.version->size() < 2 ||
          compare_versions(copy.version->first(3), condition.relation, condition.version) != true)
        return;
      const auto built = conflict.unless_built_with_it ? built_against(root) : std::nullopt;
      if (built && built->version == copy.version->first(3)) return;
      add_once(titles, copy.title());
    }
    Finding finding = finding_about(
        *root.unit, kKnownConflict,
        text("{} is known not to work well with {}", component->profile->title, listed(titles)));
    finding.certainty = certainty_of(conflict.severity);
    finding.details = {conflict.reason};
    finding.found = {{"conflict", conflict.key}, {"libraries", join(titles, ", ")}};
    finding.help = conflict.help;
    add(std::move(finding), conflict.key + component->package->home);
  }

  void check_rivals(const File& file, const LoadedRoot& root) {
    if (file.rival_packages.empty()) return;
    const std::string rivals = describe_rivals(file, context_.inventory);
    const bool agree = context_.inventory.packages[file.rival_packages.front()].version ==
                           context_.inventory.package_of(file)->version &&
                       !file.binary->has_kernels();
    Finding finding = finding_about(*root.unit, kPackageConflict,
                                    text("{} both install {}", rivals, base_name(file.path)),
                                    Certainty::in_doubt);
    finding.path = file.display_path;
    finding.details = {"one overwrote the other, and uninstalling either removes the file"};
    finding.help = "uninstall both, then install only the one that you need";
    finding.cause.clear();
    finding.remedies = remedies_for_rivals(file, *root.unit, context_);
    finding.found = {{"packages", rivals}};
    if (agree) finding.excuse("both have the same version, and the file has no kernels");
    add(std::move(finding), rivals);
  }

  const Context& context_;
  Findings& findings_;
  std::set<std::pair<const Rule*, std::string>> reported_;
};

void check_asked_cuda(const Unit& unit, const Version& asked, const Context& context,
                      Findings& findings) {
  if (unit.cuda->version.first(2) == asked) return;
  const std::string& variable = unit.component->profile->cuda_variable;
  const std::string setting = context.inventory.environment.get(variable);
  Finding finding = finding_about(
      unit, kMixedLibraries,
      text("{}={} names a library that {} does not have", variable, setting, unit.title()));
  finding.required = {{variable, setting}};
  finding.found = {{"cuda", unit.cuda->version.str()}};
  finding.symptom = "an error that its library for that CUDA is not found";

  finding.remedies = {Remedy::unset(variable)};
  findings.push_back(std::move(finding));
}

void check_same_cuda(const Unit& unit, const Context& context, Findings& findings) {
  const Component* component = unit.component;
  if (!unit.is_main || !unit.cuda || component == nullptr || component->profile == nullptr) return;
  if (const auto asked = context.cuda_asked_of(*component)) {
    check_asked_cuda(unit, *asked, context, findings);
    return;
  }
  const Component* leader =
      context.catalog.framework_beside(*component, component->profile->same_cuda_as);
  if (leader == nullptr || !leader->cuda) return;
  const Profile& profile = *component->profile;
  const auto own_version = Version::parse_prefix(component->version);
  const bool needs_same_minor = own_version && own_version < profile.same_cuda_minor_before;
  const std::size_t fields = needs_same_minor ? 2 : 1;
  if (leader->cuda->version.first(fields) == unit.cuda->version.first(fields)) return;
  Finding finding =
      finding_about(unit, kMixedLibraries,
                    text("{} is built for CUDA {}, and {} for CUDA {}", unit.title(),
                         unit.cuda->version.str(), title_of(*leader), leader->cuda->version.str()));
  finding.details = {text("{}: {}", component->name, unit.cuda->evidence),
                     text("{}: {}", leader->name, leader->cuda->evidence)};
  finding.required = {{"cuda", leader->cuda->version.str()}};
  finding.remedies = {{Remedy::Kind::matching_builds}};
  finding.found = {{"cuda", unit.cuda->version.str()}};
  finding.symptom =
      profile.same_cuda_minor_before
          ? "an error that its library for that CUDA is not found"
          : "an error at import that they were compiled with different CUDA major versions";
  finding.help = text("install the build of {} for CUDA {}", component->name,
                      leader->cuda->version.first(2).str());
  findings.push_back(std::move(finding));
}

/// onnxruntime and onnxruntime-gpu share one module. The GPU code outlasts the CPU build's being
/// installed over it, and nothing loads it any more.
void check_overwritten(const SourceContext& source, Findings& findings) {
  const Inventory& inventory = source.inventory;
  std::map<const Package*, const Component*> with_gpu_code;
  for (const Component& component : source.catalog.components) {
    if (component.has_loadable_kernels()) with_gpu_code.emplace(component.package, &component);
  }
  for (const File& file : inventory.files) {
    const Package* winner = inventory.package_of(file);
    if (file.rival_packages.empty() || with_gpu_code.contains(winner) ||
        !matches_any({"*.cpython-*", "*.abi3.so"}, std::string(base_name(file.path))))
      continue;
    const auto loser = with_gpu_code.find(&inventory.packages[file.rival_packages.front()]);
    if (loser == with_gpu_code.end()) continue;
    const Component& component = *loser->second;
    const bool is_its_cpu_build =
        component.profile != nullptr &&
        has(component.profile->cpu_packages, normal_package_name(winner->name));
    Finding finding =
        finding_about(component, kPackageConflict,
                      text("{}, which has no GPU code, has overwritten a module of {}",
                           package_title(winner->name, winner->version), title_of(component)));
    finding.path = file.display_path;
    finding.required = {{"owner", title_of(component)}};
    finding.found = {{"owner", package_title(winner->name, winner->version)}};
    if (!is_its_cpu_build) finding.doubt("the two are not known to be builds of one framework");
    finding.symptom = "no GPU detected, then a fallback to the CPU or an exit";
    finding.help = text("uninstall both, then install only {}", component.name);
    finding.remedies = keep_only(*component.package, *winner);
    findings.push_back(std::move(finding));
    with_gpu_code.erase(loser);
  }
}

void check_mixed_libraries(const Context& context, Findings& findings) {
  for (const Unit* unit : context.active_units()) check_same_cuda(*unit, context, findings);
  Mixtures mixtures(context, findings);
  for (const LoadedRoot& root : context.loaded_roots) mixtures.check(root);
}

}  // namespace

RuleFamily mixed_libraries_rules() {
  return {.for_source = {check_overwritten},
          .for_target = {check_mixed_libraries},
          .rules = {&kMixedLibraries, &kCudnnTooOld, &kPackageConflict, &kKnownConflict}};
}

}  // namespace imgcheck
