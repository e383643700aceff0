// Files that a package installed, and that were removed afterwards. People slim images on purpose,
// and mostly without harm. So the severity goes by the evidence that something would load the file.
#include "analysis/package_remedies.hpp"
#include "rules/rules.hpp"
#include "util/format.hpp"
#include "util/path.hpp"
#include "util/phrases.hpp"

namespace imgcheck {

constexpr Rule kMissingFile{
    "missing-file", "A library or a feature's file that a GPU package installed is gone.",
    "The package's RECORD or conda-meta lists it. A file of a feature matters as much as the "
    "feature. Any other is an error when importing the package is "
    "known to load it, a warning for an extension module, what one links, or a library that is "
    "named for CUDA, and otherwise a note.",
    "Install the package again, and keep the file when you slim the image."};

namespace {

/// How much the loss of a file matters.
struct Loss {
  Severity severity = Severity::note;
  std::string reason;
  const FeatureUse* feature = nullptr;

  auto operator<=>(const Loss&) const = default;
};

/// A pattern for a whole directory says only that the feature reads some of what is in there.
bool is_named_apart(const std::string& path, const Feature& feature) {
  Strings patterns = feature.files;
  std::erase_if(patterns, [](const std::string& pattern) { return pattern.ends_with("/*"); });
  return matches_any(patterns, path);
}

class LostFiles {
 public:
  LostFiles(const Package& package, const Context& context)
      : package_(package),
        context_(context),
        framework_(context.matrix.framework_of(package.name)) {
    if (const Component* component = context.catalog.component_of(package))
      left_ = component->all_files;
  }

  void report(Findings& findings) const {
    std::map<Loss, Strings> alike;
    for (const std::string& path : package_.missing_files) {
      if (!is_known_to_loader(base_name(path))) alike[weigh(path)].push_back(path);
    }
    // All that one feature has lost is one finding, and the worst loss comes first.
    std::map<const FeatureUse*, Strings*> worst;
    for (auto one = alike.rbegin(); one != alike.rend(); ++one) {
      auto& [loss, paths] = *one;
      if (loss.feature == nullptr) continue;
      const auto [first, is_new] = worst.try_emplace(loss.feature, &paths);
      if (is_new) continue;
      first->second->insert(first->second->end(), paths.begin(), paths.end());
      paths.clear();
    }
    for (const auto& [loss, paths] : alike) {
      if (!paths.empty()) findings.push_back(describe(paths, loss));
    }
  }

 private:
  /// Whether the loader has found another copy of the library, or has a finding of its own about
  /// it.
  bool is_known_to_loader(std::string_view name) const {
    return std::ranges::any_of(context_.loaded_roots, [&](const LoadedRoot& root) {
      return root.unit->max_severity > Severity::note &&
             std::ranges::any_of(root.load_root->dependencies, [&](const Dependency& dependency) {
               return dependency.name == name && dependency.kind <= DependencyKind::opened;
             });
    });
  }

  /// An extension module of the package that links `name`, and its core if that does.
  const File* module_that_links(std::string_view name) const {
    const File* found = nullptr;
    for (const File* file : left_) {
      if (is_extension_module(*file) && has(file->binary->dynamic.needed, name) &&
          (found == nullptr || is_core_module(file->path)))
        found = file;
    }
    return found;
  }

  /// Whether a whole build for one CUDA or GPU was removed, and another was kept.
  bool has_variant_left(const std::string& path) const {
    const std::string lost = join_path(package_.home, path);
    const std::string variant = without_variant_marks(lost);
    const auto is_beside_it = [&](const File* file) {
      return parent_path(file->path) == parent_path(lost);
    };
    return std::ranges::any_of(left_, [&](const File* file) {
      return without_variant_marks(file->path) == variant &&
             (is_beside_it(file) || std::ranges::none_of(left_, is_beside_it));
    });
  }

  Loss weigh(const std::string& path) const {
    const std::string name(base_name(path));
    if (package_.imports(path) || (framework_ != nullptr && matches_any(framework_->startup, path)))
      return {Severity::error, "importing the package loads it",
              context_.core_feature_of(&package_)};
    const bool has_variant = has_variant_left(path);
    const FeatureUse* use = most_important(
        context_.features_of(&package_),
        [&](const FeatureUse& one) { return matches_any(one.feature->files, path); });
    if (use != nullptr && !has_variant && !use->feature->picks_files) {
      if (!is_shared_library_name(name) && !is_named_apart(path, *use->feature))
        return {Severity::warning, text("{} may not read it", use->feature->id), use};
      return {Severity::error, text("{} needs it", use->feature->id), use};
    }
    const File* user = module_that_links(name);
    if (user != nullptr && is_core_module(user->path))
      return {Severity::error, text("{} links it", base_name(user->path))};
    if (is_test_file(path)) return {Severity::note, "only the package's tests use it"};
    if (user != nullptr)
      return {Severity::warning,
              text("the job may not import {}, which links it", base_name(user->path))};
    if (framework_ != nullptr && matches_any(framework_->main, name))
      return {Severity::warning, "the job may not use this package"};
    if (has_variant) return {Severity::note, "another build of it is still there"};
    if (is_extension_module_name(name))
      return {Severity::warning, "the job may not import this module"};
    if (contains(lower(name), "cuda") || contains(lower(name), "gpu"))
      return {Severity::warning, "the job may not need this library"};
    return {Severity::note, "nothing is known to load it"};
  }

  Finding describe(const Strings& paths, const Loss& loss) const {
    Strings names;
    for (const std::string& path : paths) names.emplace_back(base_name(path));
    Finding finding{
        &kMissingFile,
        Severity::error,
        package_.name,
        package_.version,
        "",
        text("{} has lost {}", package_title(package_.name, package_.version), listed(names, 3))};
    finding.details = {text("{} lists {}", base_name(package_.record), paths.front())};
    if (loss.severity == Severity::error) finding.details.push_back(loss.reason);
    finding.downgrade(loss.severity, loss.reason);
    if (loss.feature != nullptr) {
      attribute_to(*loss.feature, context_.features(), finding);
    } else if (const FeatureUse* core = context_.core_feature_of(&package_)) {
      finding.downgrade(core->max_severity, core->downgrade_reason);
    }
    finding.required = {{"files", join(paths, " ")}};
    finding.found = {{"files", "absent"}};
    finding.remedies = install_again(package_);
    finding.symptom = "an ImportError, or an operator that does not exist";
    finding.help = package_.kind == PackageKind::conda
                       ? "conda install --force-reinstall " +
                             shell_word(package_.name + "=" + package_.version)
                       : "pip install --force-reinstall --no-deps " +
                             shell_word(package_.name + "==" + package_.version);
    return finding;
  }

  const Package& package_;
  const Context& context_;
  const Framework* framework_;
  std::vector<const File*> left_;
};

void check_missing_files(const Context& context, Findings& findings) {
  for (const Package& package : context.inventory.packages) {
    if (!package.missing_files.empty()) LostFiles(package, context).report(findings);
  }
}

}  // namespace

RuleFamily missing_files_rules() {
  return {.for_target = {check_missing_files}, .rules = {&kMissingFile}, .rests_on_gpu = false};
}

}  // namespace imgcheck
