// What the rules look at: one source against one target, with the shared groundwork done once.
#pragma once

#include "analysis/coverage.hpp"
#include "catalog/catalog.hpp"
#include "machine/target.hpp"
#include "reach/features.hpp"

#include <deque>
#include <map>
#include "reach/job_marks.hpp"

namespace imgcheck {

struct SourceContext {
  const Inventory& inventory;
  const Matrix& matrix;
  Catalog catalog;
  /// The features that `--uses` names.
  Strings uses;
  JobMarks job{inventory, catalog};
};

/// What is judged as one against the target: a file of a package's own code, or one of NVIDIA's
/// libraries.
struct Unit {
  const File* file = nullptr;
  const Component* component = nullptr;  ///< Set for own code.
  const VendorCopy* vendor = nullptr;    ///< Set for one of NVIDIA's libraries.
  std::optional<VersionEvidence> cuda;
  Fit fit;
  /// The catalog's entry for a file of own code that has kernels.
  const OwnFile* own = nullptr;
  Mark mark;
  bool is_main = false;
  /// For a variant that would not be picked, the one that would.
  const Unit* picked_instead = nullptr;
  bool wrong_cpu = false;
  /// The feature that the file is part of, among all of `features`.
  const FeatureUse* feature = nullptr;
  const FeatureUses* features = nullptr;

  bool in_use() const { return picked_instead == nullptr; }
  /// All files that the unit stands for: the parts of a library, or a file and those that are
  /// alike.
  std::vector<const File*> files() const;
  /// "torch 2.11.0", "libtorch_cuda_linalg.so of torch 2.11.0", "cuDNN 9.10.2"
  std::string title() const;
  /// The oldest driver that runs the CUDA it was built with, where that is known.
  std::optional<Version> oldest_driver(const Matrix& matrix) const {
    return cuda ? driver_floor(cuda->version, matrix) : std::nullopt;
  }
  const Package* package() const {
    return vendor != nullptr ? vendor->package : component->package;
  }

  /// Gives the unit the mark of a feature.
  void assign_to(const FeatureUse& use, const FeatureUses& all);
};

/// A load root that matters on the target.
struct LoadedRoot {
  const LoadRoot* load_root = nullptr;
  const Unit* unit = nullptr;
  /// Each file that it loads, with how strongly it needs that file: the weakest dependency on the
  /// strongest path to it.
  std::map<std::size_t, DependencyKind> loads;

  DependencyKind kind_of(const Dependency& dependency) const {
    return std::max(dependency.kind, loads.at(dependency.from));
  }
};

struct Context {
  const Inventory& inventory;
  const Matrix& matrix;
  const Catalog& catalog;
  Target target;
  const Linkage& linkage;
  Cpu cpu;
  fatbin::Device device;
  const Strings& uses;
  const JobMarks& job;
  /// Units point into this list, so it stays where it is when the context is moved.
  std::unique_ptr<const FeatureUses> feature_uses;
  std::vector<Unit> units;
  /// Load roots that are judged only for what they load, such as extension modules with no kernels.
  std::deque<Unit> callers;
  /// The roots that matter most come first.
  std::vector<LoadedRoot> loaded_roots;

  const FeatureUses& features() const { return *feature_uses; }
  std::vector<const FeatureUse*> features_of(const Package* package) const;
  /// The feature that lists a file as its own. Null when none does.
  const FeatureUse* feature_of(const File& file) const;
  /// The CUDA release whose variant the framework's own variable asks for, if that is set.
  std::optional<Version> cuda_asked_of(const Component& component) const;
  /// Whether a feature has files of kernels, and none of them has code for the GPU.
  bool has_no_file_that_fits(const FeatureUse& use) const;
  /// The core feature of a package. Null when it has none.
  const FeatureUse* core_feature_of(const Package* package) const;
  /// Whether the job imports a package, as far as that can be told without following it.
  Mark mark_of(const Package& package) const;

  const File& file(std::size_t index) const { return inventory.files[index]; }
  /// The installation of one of NVIDIA's libraries that a file is part of. Null for any other file.
  const VendorCopy* copy_of(std::size_t file) const;
  /// Whether the source is this very system, and the target its own GPU.
  bool is_live() const { return target.is_this_host && inventory.is_live; }

  /// The units whose device code matters: in use, and for the target's processor.
  std::vector<const Unit*> active_units() const;
};

Context make_context(const SourceContext& source, const Target& target);

std::string title_of(const Component& component);
}  // namespace imgcheck
