// A name that the loader would not find.
#include <set>

#include "rules/rules.hpp"
#include "rules/support/loaded_copies.hpp"
#include "rules/support/package_remedies.hpp"
#include "util/format.hpp"
#include "util/path.hpp"
#include "util/phrases.hpp"

namespace imgcheck {

constexpr Rule kMissingLibrary{
    "missing-library", "A shared library that GPU code needs would not be found.",
    "imgcheck resolves libraries as glibc's loader does, including those that the framework "
    "preloads or opens with dlopen; -v shows each result. For a standalone source, such as a "
    "wheel, the report lists what the system must provide instead.",
    "Install the library, or add its directory to the search path."};

namespace {

/// "cuBLAS for CUDA 11", or the package that has `name`. Some sonames outlast a CUDA major.
std::string what_to_install(const std::string& name, const std::optional<VersionEvidence>& cuda,
                            const Matrix& matrix) {
  const Library* library = matrix.library_of(name);
  if (library == nullptr) return "the package that has " + name;
  const auto version = soname_version(name);
  const std::string main_file =
      version && !library->files.empty() ? library->files.front() + ".so." + version->str() : name;
  const CudaRelease* release = cuda ? matrix.cuda_release(cuda->version) : nullptr;
  if (release == nullptr || !has(release->sonames, main_file))
    release = matrix.first_release_with(main_file);
  if (release != nullptr) return text("{} for CUDA {}", library->key, release->version.major());
  if (library->role == LibraryRole::tool) return "the package that has " + name;
  // A soname that ends in 0 says nothing of the release.
  return library->key + (version && version->major() > 0 ? " " + version->str() : "");
}

const File* file_at(const std::string& path, const Inventory& inventory) {
  const auto found = std::ranges::find(inventory.files, path, &File::display_path);
  return found != inventory.files.end() ? &*found : nullptr;
}

void explain(const Dependency& dependency, const Unit& unit, const Context& context,
             Finding& finding) {
  const auto same = std::find_if(dependency.elsewhere.begin(), dependency.elsewhere.end(),
                                 [&](const std::string& path) {
                                   return base_name(path) == dependency.name ||
                                          base_name(path).starts_with(dependency.name + ".");
                                 });
  finding.help =
      "install " + what_to_install(dependency.name, cuda_of(unit, context.matrix), context.matrix);
  if (dependency.obstacle_cause == Dependency::kForbidden) {
    finding.details.push_back(
        text("the permissions of {} deny the job's user access", dependency.obstacle));
    finding.help.clear();
    finding.remedies = {Remedy::run("chmod -R a+rX " + shell_word(dependency.obstacle))};
  } else if (!dependency.obstacle.empty()) {
    finding.details.push_back(
        text("the search stops at {}: {}", dependency.obstacle, dependency.obstacle_cause));
    finding.symptom = dependency.name + ": " + dependency.obstacle_cause;
    finding.help = text("remove {}, or {} again", shell_word(dependency.obstacle), finding.help);
    const File* obstacle = file_at(dependency.obstacle, context.inventory);
    if (obstacle != nullptr && obstacle->package)
      finding.remedies = install_again(*context.inventory.package_of(*obstacle));
  } else if (same != dependency.elsewhere.end()) {
    const std::string_view directory = parent_path(*same);
    const bool lacks_link =
        (has(dependency.searched, directory) || is_system_directory(directory)) &&
        base_name(*same) != dependency.name;
    finding.details.push_back(text("it is at {}, {}", *same,
                                   lacks_link
                                       ? "with no symlink of that name"
                                       : "which is not on this program's library search path"));
    finding.help = lacks_link ? text("run ldconfig -n {}", shell_word(directory))
                              : text("add {} to LD_LIBRARY_PATH", shell_word(directory));
    finding.remedies = lacks_link ? Remedies{Remedy::run("ldconfig -n " + shell_word(directory))}
                                  : search_for(*same, context.inventory);
    if (Remedies again = restore_lost_file(dependency.name, unit, context); !again.empty())
      finding.remedies = std::move(again);
    if (!dependency.remedy.empty())
      finding.help = text("{}{} first, or {}", dependency.remedy_is_call ? "call " : "",
                          dependency.remedy, finding.help);
  } else if (!dependency.elsewhere.empty()) {
    finding.details.push_back("another version is installed: " + listed(dependency.elsewhere, 2));
    finding.help += ", or a build for the installed version";
    finding.remedies = install_library(dependency, unit, context);
  } else {
    Strings places = dependency.searched;
    places.emplace_back("the system's libraries");
    finding.details.push_back("it is not in " + listed(places, 4));
    finding.remedies = install_library(dependency, unit, context);
  }
}

/// Whether the framework that would load the library from its wheel is imported too: by the job, or
/// by a package that requires both.
bool is_loaded_first(const Dependency& dependency, const Context& context) {
  const Package* user = context.inventory.package_of(context.file(dependency.from));
  return user != nullptr &&
         std::ranges::any_of(context.inventory.packages, [&](const Package& other) {
           if (dependency.remedy != "import " + other.name || other.home != user->home)
             return false;
           if (context.job.is_complete()) return context.job.of(&other).is_required();
           return context.job.imports(other) ||
                  std::ranges::find_first_of(other.required_by, user->required_by) !=
                      other.required_by.end();
         });
}

void add_doubts(const Dependency& dependency, DependencyKind kind, bool is_for_feature,
                const Context& context, Finding& finding) {
  doubt_unless_needed(kind, finding);
  const Library* library = context.matrix.library_of(dependency.name);
  if (dependency.kind != DependencyKind::linked && library != nullptr && !is_for_feature)
    finding.doubt(text("many jobs never load {}", library->key), certainty_of(library->severity));
  if (is_loaded_first(dependency, context)) {
    finding.excuse("the job loads it first, with " + dependency.remedy);
  } else if (!dependency.remedy.empty() &&
             (dependency.remedy_is_call || !context.job.is_complete())) {
    finding.doubt("the job may load it first, with " + dependency.remedy);
  }
  for (const UncheckedFile& file : context.inventory.unchecked) {
    if (file.kind == UncheckedFile::kLoaderConfiguration)
      finding.doubt(text("{} was not read, and may name its directory", file.path));
  }
}

/// The feature for which a package opens a library by name. A library's key stands for its main
/// file and the parts that it cannot do without.
const FeatureUse* feature_that_opens(const Dependency& dependency, const LoadedRoot& root,
                                     const Context& context) {
  if (dependency.kind == DependencyKind::linked || root.unit->component == nullptr) return nullptr;
  const Library* library = context.matrix.library_of(dependency.name);
  const std::string stem = library_stem(dependency.name);
  const bool is_essential = library != nullptr && (stem == library->files.front() ||
                                                   dependency.kind == DependencyKind::opened);
  const auto find = [&](const std::string& name) {
    return most_important(context.features_of(root.unit->component->package),
                          [&](const FeatureUse& use) { return has(use.feature->libraries, name); });
  };
  for (const std::string& name : {dependency.name, stem, is_essential ? library->key : ""}) {
    if (const FeatureUse* use = find(name)) return use;
  }
  // An extension of PyTorch reaches the parts of cuDNN only through PyTorch.
  std::set<const FeatureUse*> of_loaded;
  for (const auto& [file, kind] : root.loads) {
    for (const FeatureUse* use :
         context.features_of(context.inventory.package_of(context.file(file))))
      of_loaded.insert(use);
  }
  return most_important({of_loaded.begin(), of_loaded.end()},
                        [&](const FeatureUse& use) { return has(use.feature->libraries, stem); });
}

/// Whether a feature's need stands for the library, as FFmpeg does for libavcodec, and so reports
/// it.
bool is_covered_by_need(const Dependency& dependency, const LoadedRoot& root,
                        const Context& context) {
  const Package* package =
      root.unit->component != nullptr ? root.unit->component->package : nullptr;
  return std::ranges::any_of(context.features_of(package), [&](const FeatureUse* use) {
    return std::ranges::any_of(use->feature->needs, [&](const Strings& keys) {
      return matches_any(context.matrix.need(keys.front())->covers, dependency.name) &&
             context.linkage.lookup_of(keys.front(), use->home()) != nullptr;
    });
  });
}

/// The library that opens a plugin, for a dependency that is reached only through one.
const Library* plugin_host(const LoadedRoot& root, const Context& context) {
  const auto& dependencies = root.load_root->dependencies;
  const auto plugin = std::ranges::find(dependencies, DependencyKind::plugin, &Dependency::kind);
  return plugin == dependencies.end() ? nullptr
                                      : library_of(context.file(plugin->from), context.matrix);
}

Finding missing(const Dependency& dependency, const LoadedRoot& root, const Context& context) {
  Unit unit = *root.unit;
  const FeatureUse* feature = feature_that_opens(dependency, root, context);
  if (feature != nullptr) unit.assign_to(*feature, context.features());
  const DependencyKind kind =
      feature != nullptr ? DependencyKind::opened : root.kind_of(dependency);
  std::string who_needs_it = unit.title();
  if (feature != nullptr)
    who_needs_it = feature->is_core ? title_of(*unit.component) : feature->feature->id;
  if (kind == DependencyKind::plugin)
    who_needs_it = text("the plugin {}", base_name(context.file(dependency.from).path));
  Finding finding = finding_about(
      unit, kMissingLibrary,
      text("{} {} {}, which {}", who_needs_it,
           kind == DependencyKind::optional  ? "can use"
           : kind == DependencyKind::guessed ? "may need"
                                             : "needs",
           dependency.name, dependency.obstacle.empty() ? "is not found" : "cannot be loaded"));
  finding.subject = dependency.name;
  finding.required = {{"library", dependency.name}, {"kind", name_of(kind)}};
  finding.found = {per_target("searched", join(dependency.searched, ":"))};
  if (!dependency.obstacle.empty()) finding.found.push_back({"obstacle", dependency.obstacle});
  if (!dependency.elsewhere.empty())
    finding.found.push_back({"elsewhere", join(dependency.elsewhere, ":")});
  add_doubts(dependency, kind, feature != nullptr, context, finding);
  if (const File& from = context.file(dependency.from);
      &from != unit.file || dependency.kind != DependencyKind::linked) {
    finding.details = {
        text("{} {}", base_name(from.path),
             dependency.kind == DependencyKind::linked ? "links it" : "opens it at run time")};
  }
  finding.symptom = dependency.name + ": cannot open shared object file";
  if (dependency.kind != DependencyKind::linked)
    finding.symptom += ", or a silent fallback to the CPU";
  if (const Library* host = kind == DependencyKind::plugin ? plugin_host(root, context) : nullptr)
    finding.symptom = host->without_plugin;
  explain(dependency, unit, context, finding);
  return finding;
}

void check_missing_libraries(const Context& context, Findings& findings) {
  if (context.inventory.root_kind == RootKind::loose_files) return;
  // A missing library is reported once for each package, against the load root that needs it most.
  std::map<std::pair<std::string, std::size_t>, std::size_t> reported;
  for (const LoadedRoot& root : context.loaded_roots) {
    for (const Dependency& dependency : root.load_root->dependencies) {
      if (dependency.to || is_covered_by_need(dependency, root, context)) continue;
      const std::size_t owner = context.file(dependency.from).package.value_or(~dependency.from);
      keep_most_severe(
          missing(dependency, root, context),
          reported.try_emplace({dependency.name, owner}, findings.size()).first->second, findings);
    }
  }
}

}  // namespace

RuleFamily missing_libraries_rules() {
  return {
      .for_target = {check_missing_libraries}, .rules = {&kMissingLibrary}, .rests_on_gpu = false};
}

}  // namespace imgcheck
