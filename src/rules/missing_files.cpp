// Libraries that a package installed, and that were removed afterwards. People slim images on
// purpose, and mostly without harm. So the severity goes by the evidence that something would load
// the file.
#include "rules/rules.hpp"
#include "util/format.hpp"
#include "util/path.hpp"
#include "util/phrases.hpp"

namespace imgcheck {

constexpr Rule kMissingFile{
    "missing-file", "A library that a GPU package installed is gone.",
    "The package's RECORD or conda-meta lists it. This is an error when importing the package is "
    "known to load it, "
    "a warning for an extension module, what one links, or a library that is named for CUDA, and "
    "otherwise a note.",
    "Install the package again, and keep the file when you slim the image."};

namespace {

struct Weighed {
  Severity severity = Severity::note;
  std::string reason;

  auto operator<=>(const Weighed&) const = default;
};

/// An extension module of the package that links `name`, and its core if that does.
const File* find_module_that_links(std::string_view name, const Component& component) {
  const File* found = nullptr;
  for (const File* file : component.all_files) {
    const bool is_module =
        file->binary->kind == FileKind::shared_library && !base_name(file->path).starts_with("lib");
    if (is_module && has(file->binary->dynamic.needed, name) &&
        (found == nullptr || is_core_module(file->path)))
      found = file;
  }
  return found;
}

/// Whether a whole build for one CUDA or GPU was removed, and another was kept.
bool has_variant_left(const std::string& path, const Component& component) {
  const std::string lost = join_path(component.package->home, path);
  const std::string variant = without_variant_marks(lost);
  const auto is_beside_it = [&](const File* file) {
    return parent_path(file->path) == parent_path(lost);
  };
  return std::ranges::any_of(component.all_files, [&](const File* file) {
    return without_variant_marks(file->path) == variant &&
           (is_beside_it(file) || std::ranges::none_of(component.all_files, is_beside_it));
  });
}

Weighed weigh(const std::string& path, const Component& component) {
  const std::string name(base_name(path));
  const Framework* framework = component.framework;
  if (framework != nullptr && matches_any(framework->startup, path))
    return {Severity::error, "importing the package loads it"};
  const File* user = find_module_that_links(name, component);
  if (user != nullptr && is_core_module(user->path))
    return {Severity::error, text("{} links it", base_name(user->path))};
  if (matches_any({"*/test/*", "*/tests/*", "*_test*.so*", "*testlib.so*"}, lower(path)))
    return {Severity::note, "only the package's tests use it"};
  if (user != nullptr)
    return {Severity::warning,
            text("the job may not import {}, which links it", base_name(user->path))};
  if (framework != nullptr && matches_any(framework->main, name))
    return {Severity::warning, "the job may not use this package"};
  if (has_variant_left(path, component))
    return {Severity::note, "another build of it is still there"};
  if (!name.starts_with("lib")) return {Severity::warning, "the job may not import this module"};
  if (contains(lower(name), "cuda") || contains(lower(name), "gpu"))
    return {Severity::warning, "the job may not need this library"};
  return {Severity::note, "nothing is known to load it"};
}

/// Whether the loader has found another copy of the library, or has a finding of its own about it.
bool is_known_to_loader(std::string_view name, const Context& context) {
  return std::ranges::any_of(context.loaded_roots, [&](const LoadedRoot& root) {
    return std::ranges::any_of(root.load_root->dependencies, [&](const Dependency& dependency) {
      return dependency.name == name && dependency.kind <= DependencyKind::opened;
    });
  });
}

Finding report(const Strings& paths, const Weighed& weighed, const Component& component) {
  const Package& package = *component.package;
  Strings names;
  for (const std::string& path : paths) names.emplace_back(base_name(path));
  Finding finding = finding_about(
      component, kMissingFile, Severity::error,
      text("{} has lost {}", title_of(component),
           names.size() <= 3 ? listed(names)
                             : text("{} and {} more libraries", names.front(), names.size() - 1)));
  finding.path.clear();
  finding.details = {text("{} lists {}", base_name(package.record), paths.front())};
  if (weighed.severity == Severity::error) finding.details.push_back(weighed.reason);
  finding.downgrade(weighed.severity, weighed.reason);
  finding.required = {{"files", join(paths, " ")}};
  finding.found = {{"files", "absent"}};
  finding.symptom = "an ImportError, or an operator that does not exist";
  finding.help =
      package.kind == PackageKind::conda
          ? "conda install --force-reinstall " + shell_word(package.name + "=" + package.version)
          : "pip install --force-reinstall --no-deps " +
                shell_word(package.name + "==" + package.version);
  return finding;
}

void check_missing_files(const Context& context, Findings& findings) {
  for (const Component& component : context.catalog.components) {
    if (component.package == nullptr) continue;
    std::map<Weighed, Strings> alike;
    for (const std::string& path : component.package->missing_files) {
      if (is_known_to_loader(base_name(path), context)) continue;
      alike[weigh(path, component)].push_back(path);
    }
    for (const auto& [weighed, paths] : alike)
      findings.push_back(report(paths, weighed, component));
  }
}

}  // namespace

RuleFamily missing_files_rules() {
  return {.for_target = {check_missing_files}, .rules = {&kMissingFile}, .rests_on_gpu = false};
}

}  // namespace imgcheck
