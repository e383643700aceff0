// What is known about a package: how it loads, what users do with it, and what each of those
// features needs. Each package has a file in matrices/profiles/, and docs/profiles.md explains the
// fields.
#pragma once

#include <array>
#include "matrix/matrix_row.hpp"
#include "python/package_requirement.hpp"
#include "util/version.hpp"

namespace imgcheck {

/// Compute capabilities, such as "8.0-8.9" and "10.0+".
struct GpuRanges {
  Strings written;
  std::vector<std::pair<int, int>> bounds;

  bool holds(int sm) const {
    return std::ranges::any_of(
        bounds, [&](const auto& range) { return range.first <= sm && sm <= range.second; });
  }
  /// A list that was left out restricts nothing.
  bool allows(int sm) const { return bounds.empty() || holds(sm); }
};

using VersionSpecifiers = std::vector<VersionSpecifier>;

/// A package that states no version is taken to be a recent one.
inline bool allows(const VersionSpecifiers& specifiers, std::string_view version) {
  return std::ranges::all_of(specifiers, [&](const VersionSpecifier& one) {
    return version.empty() ? !one.relation.starts_with('<') && one.relation != "=="
                           : one.allows(version);
  });
}

/// How a package is built and loaded. Its features are the rows whose `packages` match it.
struct Profile : MatrixRow {
  std::string title;
  Strings packages;
  Strings cpu_packages;
  std::string cpu_help;
  /// What to ask conda for, to get a CUDA build: "pytorch=*=*cuda*".
  std::string conda_build;
  Strings main;
  Strings variant_marks;
  std::string build_info;
  Strings cuda_keys;
  Strings cudnn_keys;
  Strings libraries;
  Strings opened_by;
  Strings startup;
  std::string imports;
  Strings preloads;
  std::string init_file;
  std::string preloads_first_if;
  std::string preloads_only_if;
  std::string preload_call;
  bool preloads_for_required = false;
  bool finds_for_others = false;
  Strings optional_libraries;
  std::string same_cuda_as;
  Strings symbols;
  Strings linked_by;
  std::string rebuild;
  std::string rebuild_separator;
  bool compiles = false;
  Strings compilers;
  Strings own_directories;
  Strings single_gpu_kernels;
  Strings host_only_parts;
  std::optional<Version> same_cuda_minor_before;
  std::string cuda_variable;
  std::string version_leader;
  std::optional<int> optional_below;

  bool describes_loading() const {
    return !startup.empty() || !imports.empty() || !preloads.empty() || !preload_call.empty();
  }
};

struct Need : MatrixRow {
  enum class Kind {
    program,
    file,
    library,
    package,
    variable,
    capability,
    driver,
    runtime,
    user,
    writable
  };

  Kind kind = Kind::file;
  std::string title;
  std::string install;
  /// One step of the fix, for a plan to carry out.
  struct Step {
    enum class Kind { pip, reinstall, apt, run };
    Kind kind = Kind::run;
    std::string argument;
  };
  std::vector<Step> steps;
  std::string install_for;
  std::string symptom;
  GpuRanges gpus;
  VersionSpecifiers for_versions;
  std::string part_of;
  Strings of_programs;

  Strings places;
  Strings stops_at;
  Strings installed_by;
  std::string compiler;
  std::string variable;
  bool variable_is_name = false;
  Strings wrappers;
  Strings names;
  Strings covers;
  VersionSpecifiers versions;
  Strings refused;
  Strings values;
  bool is_for_same_cuda = false;
  std::string installed_with;
  std::string for_sign;
  std::string capability;
  Version driver;
};

struct Feature : MatrixRow {
  enum class Use { core, optional, on_request };
  enum class Without { error, cpu, slower };

  std::string id;
  std::string about;
  Strings packages;
  Strings users_of;
  Strings when;
  Strings when_requested;
  /// Patterns for the dotted names by which a job's code uses it.
  Strings used_as;
  VersionSpecifiers versions;
  Use use = Use::optional;
  bool is_primary = false;
  bool is_chosen_by_argument = false;
  bool is_only_if_asked = false;
  GpuRanges core_on;
  GpuRanges gpus;
  std::vector<PackageRequirement> beside;
  Without without = Without::error;
  Strings files;
  bool picks_files = false;
  Strings libraries;
  /// Each entry is met by any one of its keys.
  std::vector<Strings> needs;
  Strings features;
  std::string import_code;
  std::string smoke_code;
  std::string confirmed;
  std::string checked_on;
};

/// What the rows about a job's calls share. A command counts as a call of its program.
struct CallRow : MatrixRow {
  Strings packages;
  VersionSpecifiers versions;
  std::vector<PackageRequirement> beside;
  Strings callers;
};

/// An argument or a variable that only some GPUs can serve.
struct Setting : CallRow {
  Strings names;
  std::string variable;
  Strings values;
  GpuRanges gpus;
  std::string instead;
  std::string symptom;
};

/// A call that takes GPUs, and may put a model's weights on them.
struct ModelLoader : CallRow {
  Strings model;
  Strings number_type;
  std::string default_type;
  Strings divided_by;
  Strings copies;
  Strings only_with;
  Strings unless;
  Strings other_machines;
  bool loads_head = false;
};

inline const char* name_of(Feature::Use use) {
  constexpr std::array kNames = {"core", "optional", "on-request"};
  return kNames.at(static_cast<std::size_t>(use));
}

}  // namespace imgcheck
