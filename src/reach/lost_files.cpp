#include "reach/lost_files.hpp"

#include "util/format.hpp"

namespace imgcheck {
namespace {

/// A pattern for a whole directory says only that the feature reads some of what is in there.
bool is_named_apart(const std::string& path, const Feature& feature) {
  Strings patterns = feature.files;
  std::erase_if(patterns, [](const std::string& pattern) { return pattern.ends_with("/*"); });
  return matches_any(patterns, path);
}

class LostFileMarker {
 public:
  LostFileMarker(const Package& package, const Context& context)
      : package_(package), context_(context), profile_(context.matrix.profile_of(package.name)) {
    if (const Component* component = context.catalog.component_of(package))
      left_ = component->all_files;
  }

  std::map<Loss, Strings> run() const {
    std::map<Loss, Strings> alike;
    for (const std::string& path : package_.missing_files) {
      if (!is_known_to_loader(base_name(path)) && !is_missed_by_job(path))
        alike[mark(path)].push_back(path);
    }
    return alike;
  }

 private:
  /// Whether the loader has found another copy of the library, or has a finding of its own about
  /// it.
  bool is_known_to_loader(std::string_view name) const {
    return std::ranges::any_of(context_.loaded_roots, [&](const LoadedRoot& root) {
      return root.unit->mark.is_reached() &&
             std::ranges::any_of(root.load_root->dependencies, [&](const Dependency& dependency) {
               return dependency.name == name && dependency.kind <= DependencyKind::opened;
             });
    });
  }

  bool is_missed_by_job(const std::string& path) const {
    const auto is_it = [&](const JobFault& fault) {
      return path.starts_with(replace_all(fault.subject, ".", "/") + ".");
    };
    return context_.inventory.job && std::ranges::any_of(context_.inventory.job->faults, is_it);
  }

  /// An extension module of the package that links `name`, and its core if that does.
  const File* module_that_links(std::string_view name) const {
    const File* found = nullptr;
    for (const File* file : left_) {
      if (is_extension_module(*file) && has(file->binary->dynamic.needed, name) &&
          (found == nullptr || context_.matrix.is_core_module(file->path)))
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

  Loss mark(const std::string& path) const {
    const std::string name(base_name(path));
    if (package_.imports(path) || (profile_ != nullptr && matches_any(profile_->startup, path)))
      return {Reach::required, "importing the package loads it",
              context_.core_feature_of(&package_)};
    const bool has_variant = has_variant_left(path);
    const FeatureUse* use = most_important(
        context_.features_of(&package_),
        [&](const FeatureUse& one) { return matches_any(one.feature->files, path); });
    if (use != nullptr && !has_variant && !use->feature->picks_files) {
      if (!is_shared_library_name(name) && !is_named_apart(path, *use->feature))
        return {Reach::possible, text("{} may not read it", use->feature->id), use};
      return {Reach::required, text("{} needs it", use->feature->id), use};
    }
    const File* user = module_that_links(name);
    if (user != nullptr && context_.matrix.is_core_module(user->path))
      return {Reach::required, text("{} links it", base_name(user->path))};
    if (is_test_file(path)) return {Reach::unreached, "only the package's tests use it"};
    if (user != nullptr)
      return {Reach::possible,
              text("the job may not import {}, which links it", base_name(user->path))};
    if (profile_ != nullptr && matches_any(profile_->main, name))
      return {Reach::possible, "the job may not use this package"};
    if (has_variant) return {Reach::unreached, "another build of it is still installed"};
    if (is_extension_module_name(name))
      return {Reach::possible, "the job may not import this module"};
    if (contains(lower(name), "cuda") || contains(lower(name), "gpu"))
      return {Reach::possible, "the job may not need this library"};
    return {Reach::unreached, "nothing is known to load it"};
  }

  const Package& package_;
  const Context& context_;
  const Profile* profile_;
  std::vector<const File*> left_;
};

}  // namespace

std::map<Loss, Strings> mark_lost_files(const Package& package, const Context& context) {
  return LostFileMarker(package, context).run();
}

}  // namespace imgcheck
