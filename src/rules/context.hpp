// What the rules look at: one source against one target, with the shared groundwork done once.
#pragma once

#include "rules/catalog.hpp"
#include "rules/coverage.hpp"
#include "rules/finding.hpp"
#include "target/target.hpp"

namespace imgcheck {

struct SourceContext {
  const Inventory& inventory;
  const Matrix& matrix;
  Catalog catalog;
};

/// A file of own code, or a vendor library, against the target.
struct Subject {
  const File* file = nullptr;
  const Component* component = nullptr;  ///< Set for own code.
  const VendorCopy* vendor = nullptr;    ///< Set for a vendor library.
  std::optional<Need> cuda;
  Fit fit;
  /// The most that its failure can be: an error for a package's main file, less for a side library.
  Severity weight = Severity::error;
  /// Why the weight is less than an error.
  std::string excuse;
  bool is_main = false;
  /// False for a variant that would not be picked, and a library that nothing uses.
  bool in_use = true;
  bool wrong_cpu = false;

  /// "torch 2.11.0", "libtorch_cuda_linalg.so of torch 2.11.0", "cuDNN 9.10.2"
  std::string title() const;
  /// A finding about this subject, no more severe than its weight.
  Finding finding(std::string rule, Severity severity, std::string title) const;
};

struct Context {
  const Inventory& inventory;
  const Matrix& matrix;
  const Catalog& catalog;
  const Target& target;
  Cpu cpu;
  fatbin::Device device;
  std::vector<Subject> subjects;

  /// The subjects whose device code matters: in use, and for the target's processor.
  std::vector<const Subject*> active_subjects() const;
};

Context make_context(const SourceContext& source, const Target& target);

std::string title_of(const Component& component);
/// A finding about a whole package.
Finding finding_about(const Component& component, std::string rule, Severity severity,
                      std::string title);

}  // namespace imgcheck
