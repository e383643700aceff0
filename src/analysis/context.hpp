// What the rules look at: one source against one target, with the shared groundwork done once.
#pragma once

#include "analysis/coverage.hpp"
#include "analysis/finding.hpp"
#include "catalog/catalog.hpp"
#include "machine/target.hpp"

#include <deque>
#include <map>

namespace imgcheck {

struct SourceContext {
  const Inventory& inventory;
  const Matrix& matrix;
  Catalog catalog;
};

/// A file of own code, or a vendor library, against the target.
struct Unit {
  const File* file = nullptr;
  const Component* component = nullptr;  ///< Set for own code.
  const VendorCopy* vendor = nullptr;    ///< Set for a vendor library.
  std::optional<VersionEvidence> cuda;
  Fit fit;
  /// The most that its failure can be: an error for a package's main file, less for a side library.
  Severity max_severity = Severity::error;
  /// Why the weight is less than an error.
  std::string downgrade_reason;
  bool is_main = false;
  /// False for a variant that would not be picked, and a library that nothing uses.
  bool in_use = true;
  bool wrong_cpu = false;

  /// "torch 2.11.0", "libtorch_cuda_linalg.so of torch 2.11.0", "cuDNN 9.10.2"
  std::string title() const;
  /// A finding about this subject, no more severe than its weight.
  Finding finding(std::string rule, Severity severity, std::string title) const;
};

/// A program that matters on the target.
struct LoadedRoot {
  const LoadRoot* load_root = nullptr;
  const Unit* unit = nullptr;
  /// Each file that it loads, with the demand of the weakest link on the best way there.
  std::map<std::size_t, DependencyKind> loads;

  DependencyKind kind_of(const Dependency& dependency) const {
    return std::max(dependency.kind, loads.at(dependency.from));
  }
};

/// What it is when a library that is needed so much fails.
Severity severity_of(DependencyKind kind);

struct Context {
  const Inventory& inventory;
  const Matrix& matrix;
  const Catalog& catalog;
  Target target;
  const Linkage& linkage;
  Cpu cpu;
  fatbin::Device device;
  std::vector<Unit> units;
  /// Files with no kernels that call NVIDIA's libraries.
  std::deque<Unit> callers;
  /// Those that matter most come first.
  std::vector<LoadedRoot> loaded_roots;

  const File& file(std::size_t index) const { return inventory.files[index]; }
  /// The installation of one of NVIDIA's libraries that a file is part of. Null for any other file.
  const VendorCopy* copy_of(std::size_t file) const;
  /// Whether the source is this very system, and the target its own GPU.
  bool is_live() const { return target.is_this_host && inventory.is_live; }

  /// The subjects whose device code matters: in use, and for the target's processor.
  std::vector<const Unit*> active_units() const;
};

Context make_context(const SourceContext& source, const Target& target);

std::string title_of(const Component& component);
/// A finding about a whole package.
Finding finding_about(const Component& component, std::string rule, Severity severity,
                      std::string title);

}  // namespace imgcheck
