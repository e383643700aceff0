// With no C compiler, Triton cannot work. Beside PyTorch it is only possible that the job gets
// there, since only torch.compile needs Triton. Beside vLLM it is required, since vLLM does not
// start without it.
//
// So the roots are the features that are core, optional or named by the job. Each then passes its
// mark on to the features that it needs. A package that is only there because another one requires
// it is no root, and so is reached only through what needs it.
#include "reach/features.hpp"

#include <functional>

#include "util/format.hpp"
#include "util/phrases.hpp"

namespace imgcheck {
namespace {

bool share_a_package(const InstalledFeature& a, const InstalledFeature& b) {
  return std::ranges::any_of(
      a.packages, [&](const Package* package) { return a.is_of(package) && b.is_of(package); });
}

/// Gives nothing for a feature of the whole source.
std::optional<std::string> environment_of(const InstalledFeature& installed) {
  return installed.packages.empty() ? std::nullopt
                                    : std::optional(installed.packages.front()->environment());
}

class FeatureMarker {
 public:
  FeatureMarker(const Inventory& inventory, const Catalog& catalog, const Matrix& matrix,
                const Strings& uses, const JobMarks& job, int sm)
      : inventory_(inventory),
        catalog_(catalog),
        matrix_(matrix),
        uses_(uses),
        job_(job),
        sm_(sm) {}

  FeatureUses run() {
    for (const InstalledFeature& installed : catalog_.features) add(installed);
    // A job can use video or EGL through code that nothing here recognises.
    for (const Feature& feature : matrix_.features) {
      const auto is_it = [&](const FeatureUse& use) { return use.feature->id == feature.id; };
      if (feature.packages.empty() && has(uses_, feature.id) &&
          std::ranges::none_of(features_, is_it))
        add({&feature});
    }
    for (FeatureUse& use : features_) link_dependencies(use);
    for (FeatureUse& use : features_) use.mark = mark_with_job(use);
    while (pass_marks_on()) {
    }
    return std::move(features_);
  }

 private:
  void add(const InstalledFeature& installed) {
    FeatureUse use{installed, features_.size()};
    const Feature& feature = *installed.feature;
    use.is_core = feature.use == Feature::Use::core || feature.core_on.holds(sm_);
    use.is_named =
        has(uses_, feature.id) || (job_.uses(feature.id) && mark_of_packages(use).is_reached());
    use.why_off = why_off(installed);
    use.reached_through = use.index;
    if (use.is_core) names_with_core_feature_.insert(use.name);
    profiles_.insert(&feature);
    by_environment_[environment_of(use)].push_back(use.index);
    features_.push_back(std::move(use));
  }

  /// The features of the same Python environment and those of the whole source, in order.
  std::vector<std::size_t> neighbours_of(const FeatureUse& use) const {
    std::vector<std::size_t> indexes;
    const auto add_all = [&](const auto& entry) {
      indexes.insert(indexes.end(), entry.second.begin(), entry.second.end());
    };
    if (use.packages.empty()) {
      std::ranges::for_each(by_environment_, add_all);
    } else {
      add_all(*by_environment_.find(environment_of(use)));
      if (by_environment_.contains(std::nullopt)) add_all(*by_environment_.begin());
    }
    std::ranges::sort(indexes);
    return indexes;
  }

  /// Whether a feature of one of the same packages passes `test`.
  template <typename Test>
  bool has_sibling(const FeatureUse& use, Test test) const {
    return std::ranges::any_of(use.packages, [&](const Package* package) {
      return use.is_of(package) &&
             std::ranges::any_of(catalog_.features_of(package), [&](std::size_t index) {
               return test(*features_[index].feature);
             });
    });
  }

  std::string why_off(const InstalledFeature& installed) const {
    const Feature& feature = *installed.feature;
    if (!feature.gpus.allows(sm_))
      return "requires compute capability " + listed(feature.gpus.written);
    for (const PackageRequirement& requirement :
         installed.packages.empty() ? std::vector<PackageRequirement>() : feature.beside) {
      for (const Package& other : inventory_.packages) {
        if (normal_package_name(other.name) == requirement.name &&
            other.environment() == installed.packages.front()->environment() &&
            !requirement.allows(other.version))
          return text("it requires {}, but {} is installed", requirement.text, other.version);
      }
    }
    return "";
  }

  void link_dependencies(FeatureUse& use) {
    for (const std::size_t index : neighbours_of(use)) {
      const FeatureUse& other = features_[index];
      if (&other == &use) continue;
      const bool is_its_core = other.feature->use == Feature::Use::core &&
                               use.feature->use != Feature::Use::core &&
                               share_a_package(use, other);
      if (is_its_core && !use.is_off()) use.why_off = other.why_off;
      if (is_its_core || has(use.feature->features, other.feature->id))
        use.depends_on.push_back(other.index);
    }
  }

  /// The packages that require those of the feature, apart from the parts of the same product.
  Strings outside_requirers(const FeatureUse& use) const {
    Strings requirers;
    for (const Package* package : use.packages) {
      for (const std::string& name : package->required_by) {
        const auto is_same_product = [&](const Feature& other) {
          return matches_any(other.packages, name);
        };
        if (!has_sibling(use, is_same_product)) add_once(requirers, name);
      }
    }
    return requirers;
  }

  /// Whether only packages with profiles require it, which then say how much they need it.
  bool is_only_a_dependency(const FeatureUse& use) const {
    const auto has_features = [&](const std::string& name) {
      return std::ranges::any_of(
          profiles_, [&](const Feature* profile) { return matches_any(profile->packages, name); });
    };
    const Strings requirers = outside_requirers(use);
    return !requirers.empty() && std::ranges::all_of(requirers, has_features) &&
           !has_sibling(use, std::mem_fn(&Feature::is_primary));
  }

  /// Whether the source has something else that the user could have had checked.
  bool has_other_gpu_package(const FeatureUse& use) const {
    const auto is_other_feature = [&](const FeatureUse& other) {
      return other.is_core && !other.is_off() && other.name != use.name &&
             !share_a_package(use, other);
    };
    const auto is_other_code = [&](const Component& other) {
      const bool compiles = other.profile != nullptr && other.profile->compiles;
      return other.name != use.name &&
             ((compiles && use.feature->use == Feature::Use::on_request) ||
              (other.has_loadable_kernels() && catalog_.features_of(other.package).empty()));
    };
    return std::ranges::any_of(catalog_.components, is_other_code) ||
           std::ranges::any_of(features_, is_other_feature);
  }

  Mark mark_as_root(const FeatureUse& use) const {
    const std::string& id = use.feature->id;
    if (use.is_named) return {};
    if (use.is_off() && use.feature->use == Feature::Use::core &&
        (use.feature->is_primary || !has_other_gpu_package(use)))
      return {};
    if (use.is_off())
      return {Reach::unreached, text("{} is not available here: {}", id, use.why_off)};
    if (is_only_a_dependency(use))
      return {Reach::unreached,
              text("{} is only a dependency of {}, and the job is not known to need it", use.name,
                   listed(outside_requirers(use)))};
    if (use.is_core) return {};
    if (!uses_.empty()) return {Reach::unreached, text("{} is not listed in --uses", id)};
    if (use.feature->use == Feature::Use::on_request &&
        (names_with_core_feature_.contains(use.name) || has_other_gpu_package(use) ||
         !outside_requirers(use).empty()))
      return {Reach::unreached, text("few jobs use {0}; if yours does, pass --uses {0}", id)};
    return {Reach::possible,
            text("{} is optional; list the features that your job needs with --uses", id)};
  }

  /// A feature is reached as far as the furthest of its packages.
  Mark mark_of_packages(const FeatureUse& use) const {
    std::optional<Mark> best;
    for (const Package* package : use.packages) {
      if (Mark mark = job_.of(package); !best || mark.reach > best->reach) best = std::move(mark);
    }
    return best.value_or(use.name.empty() || !job_.is_complete()
                             ? Mark()
                             : Mark::possible("the job is not known to load " + use.name));
  }

  Mark mark_with_job(const FeatureUse& use) const {
    if (use.is_named) return job_.uses(use.feature->id).value_or(Mark());
    Mark mark = mark_as_root(use);
    mark.limit_to(mark_of_packages(use));
    return mark;
  }

  bool pass_marks_on() {
    bool changed = false;
    for (const FeatureUse& use : features_) {
      for (const std::size_t index : use.is_off() ? std::vector<std::size_t>() : use.depends_on) {
        FeatureUse& needed = features_[index];
        // Of two optional features, the one that needs the other is the one that users know.
        const bool takes_over = use.mark.reach == Reach::possible &&
                                needed.mark.reach == Reach::possible &&
                                needed.reached_through == index && use.reached_through != index;
        if (needed.is_off() || (use.mark.reach <= needed.mark.reach && !takes_over)) continue;
        needed.mark = use.mark;
        needed.reached_through = use.reached_through;
        changed = true;
      }
    }
    return changed;
  }

  const Inventory& inventory_;
  const Catalog& catalog_;
  const Matrix& matrix_;
  const Strings& uses_;
  const JobMarks& job_;
  int sm_;
  FeatureUses features_;
  std::map<std::optional<std::string>, std::vector<std::size_t>> by_environment_;
  std::set<const Feature*> profiles_;
  std::set<std::string> names_with_core_feature_;
};

}  // namespace

FeatureUses mark_features(const Inventory& inventory, const Catalog& catalog, const Matrix& matrix,
                          const Strings& uses, const JobMarks& job, int sm) {
  return FeatureMarker(inventory, catalog, matrix, uses, job, sm).run();
}

}  // namespace imgcheck
