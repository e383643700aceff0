// Whether there is anything to judge, and whether all of it was read.
#include <functional>

#include "rules/rocm_builds.hpp"
#include "rules/rules.hpp"
#include "rules/support/package_remedies.hpp"
#include "util/format.hpp"
#include "util/phrases.hpp"

namespace imgcheck {

constexpr Rule kUnreadableFile{
    "unreadable-file", "Something could not be read, so the verdict is unknown.",
    "A file is truncated, corrupt, not readable by this user or in an unknown device code format, "
    "or a source could not be fetched. Everything else is still checked, but unread code never "
    "passes.",
    "Reinstall or copy the file again, or run imgcheck as a user who can read it."};

constexpr Rule kNoGpuCode{
    "no-gpu-code", "There is no CUDA code to run.",
    "A package is a CPU-only or ROCm build, or the source has no kernels. It is a note for "
    "packages that compile kernels at run time (Triton, CuPy, Numba) and for programs that only "
    "call the driver or NVIDIA's libraries.",
    "Check the path, or install the CUDA build."};

namespace {

bool has_features(const Component& component, const Matrix& matrix) {
  return !matrix.features_of(component.name, component.version).empty();
}

/// Whether the job, or the core of another package, needs a feature that a GPU build of this one
/// would have.
bool is_needed_on_gpu(const Component& component, const SourceContext& source) {
  Strings needed = source.uses;
  for (const InstalledFeature& installed : source.catalog.features) {
    const Feature& feature = *installed.feature;
    if ((feature.use == Feature::Use::core || has(source.uses, feature.id)) &&
        !installed.packages.empty() &&
        installed.packages.front()->environment() == component.package->environment())
      needed.insert(needed.end(), feature.features.begin(), feature.features.end());
  }
  return std::ranges::any_of(source.matrix.features_of(component.name, component.version),
                             [&](const Feature* feature) { return has(needed, feature->id); });
}

void report_cpu_build(const Component& component, bool other_code, Findings& findings) {
  const auto& info = component.package->build_info;
  const bool rocm =
      std::ranges::any_of(component.all_files,
                          [](const File* file) { return file->binary->is_for_rocm; }) ||
      contains(component.version, "rocm") || (info.contains("hip") && info.at("hip") != "None");
  const bool by_choice = has(component.profile->cpu_packages, normal_package_name(component.name));

  Finding finding =
      finding_about(component, kNoGpuCode,
                    text("{} is {} of {}: it has no CUDA code", title_of(component),
                         rocm ? "the ROCm build" : "the CPU-only build", component.profile->title));
  finding.path.clear();
  finding.required = {{"build", "cuda"}};
  finding.found = {{"build", rocm ? "rocm" : "cpu"}};
  if (other_code && !rocm) finding.mark = Mark::possible("other packages do have GPU code");
  if (other_code && by_choice) finding.excuse("its name says that it is meant for the CPU");
  finding.symptom = "no GPU detected, then a fallback to the CPU or an exit";
  finding.help = component.profile->cpu_help;
  finding.remedies = {{Remedy::Kind::matching_builds}};
  findings.push_back(std::move(finding));
}

/// The first library of that role which the component links.
std::string linked_library(const Component& component, LibraryRole role, const Matrix& matrix) {
  for (const File* file : component.all_files) {
    for (const std::string& name : file->binary->dynamic.needed) {
      const Library* library = matrix.library_of(name);
      if (library != nullptr && library->role == role) return name;
    }
  }
  return "";
}

const Compiler* linked_compiler(const Component& component, const Matrix& matrix) {
  for (const File* file : component.all_files) {
    for (const std::string& name : file->binary->dynamic.needed) {
      for (const Compiler& compiler : matrix.compilers) {
        if (library_stem(name) == compiler.library) return &compiler;
      }
    }
  }
  return nullptr;
}

/// Many files of packages, such as FFmpeg's, only have the driver's name among their
/// strings. That counts for a file that the user named, and for a program of their own.
std::string driver_called_by(const Component& component, const SourceContext& source) {
  const Matrix& matrix = source.matrix;
  for (const File* file : component.all_files) {
    Strings names = file->binary->dynamic.needed;
    const bool is_own_program =
        file->binary->kind == FileKind::executable && !file->package &&
        !matches_any({"/usr/*bin/*", "/usr/lib*"}, replace_all(file->path, "/usr/local/", "/"));
    // A package that also has a compiler is no mere video library.
    const bool compiles = std::ranges::any_of(component.all_files, [](const File* one) {
      return has(one->binary->signs, Sign::compiles_ptx) ||
             std::ranges::any_of(one->binary->opens, [](const std::string& name) {
               return name.starts_with("libnvrtc");
             });
    });
    if (file->named || is_own_program || compiles)
      names.insert(names.end(), file->binary->opens.begin(), file->binary->opens.end());
    for (const std::string& name : names) {
      if (matrix.library_of(name) != nullptr &&
          (name.starts_with("libcuda") || file->named || is_own_program))
        return name;
    }
  }
  return "";
}

/// Nothing was found, and something was not read, so "no GPU code" would be a guess.
Finding nothing_was_read(const Inventory& inventory) {
  const UncheckedFile& file = inventory.unchecked.front();
  const std::string problem = text(
      "{}: it has no GPU code outside {} ({}){}{}", inventory.name, file.path, file.reason,
      inventory.unchecked.size() > 1 ? text(" and {} more", inventory.unchecked.size() - 1) : "",
      inventory.wheels ? "" : "; pass that as the SOURCE");
  return {.rule = &kUnreadableFile,
          .title = problem,
          .found = {{"problem", problem}},
          .blame = Blame::input};
}

Finding gets_kernels_from(const std::string& origin, const Component& component,
                          const std::string& how) {
  Finding finding = finding_about(component, kNoGpuCode, title_of(component) + how);
  finding.found = {{"kernels_from", origin}};
  finding.excuse("it does not need precompiled kernels");
  return finding;
}

/// For a source with no kernels anywhere: tells whether it gets them some other way.
Finding explain_absence(const SourceContext& source) {
  for (const Component& component : source.catalog.components) {
    if (component.profile != nullptr && component.profile->compiles)
      return gets_kernels_from("its own compiler", component, " compiles its kernels at run time");
    if (const std::string name = linked_library(component, LibraryRole::vendor, source.matrix);
        !name.empty())
      return gets_kernels_from(name, component,
                               " has no kernels of its own: it uses those of " + name);
  }
  for (const Component& component : source.catalog.components) {
    if (const Compiler* compiler = linked_compiler(component, source.matrix))
      return gets_kernels_from(compiler->title, component,
                               " compiles its kernels at run time, with " + compiler->title);
  }
  for (const Component& component : source.catalog.components) {
    if (const std::string name = driver_called_by(component, source); !name.empty())
      return gets_kernels_from(name, component,
                               text(" calls {}, but no kernels were found in it", name));
  }
  for (const InstalledFeature& installed : source.catalog.features) {
    // PyAV and OpenCV are on many images that were never meant for a GPU.
    const bool is_incidental = installed.feature->use == Feature::Use::on_request &&
                               !installed.packages.empty() &&
                               installed.packages.front()->kind == PackageKind::python;
    if (installed.name.empty() || (is_incidental && !has(source.uses, installed.feature->id)))
      continue;
    Finding finding{&kNoGpuCode,
                    Certainty::sure,
                    installed.name,
                    installed.version,
                    "",
                    text("{} has no kernels, and uses the GPU through the feature {}",
                         package_title(installed.name, installed.version), installed.feature->id)};
    finding.found = {{"kernels_from", installed.feature->id}};
    finding.excuse("it does not need precompiled kernels");
    return finding;
  }
  const auto may_hold_code = [](const UncheckedFile& file) {
    return file.kind == UncheckedFile::kArchive || file.kind == UncheckedFile::kPackage;
  };
  if (source.inventory.root_kind == RootKind::loose_files &&
      std::ranges::any_of(source.inventory.unchecked, may_hold_code))
    return nothing_was_read(source.inventory);
  Finding finding{.rule = &kNoGpuCode,
                  .required = {{"build", "cuda"}},
                  .found = {{"source", source.inventory.name}}};
  finding.title = "no GPU code was found in " + source.inventory.name;
  const std::size_t files = source.inventory.files.size() + source.inventory.omitted_files;
  finding.details = {text("none of its {} contains a CUDA kernel",
                          files == 1 ? "one binary file" : counted(files, "binary file"))};
  if (files == 0) finding.details = {"it has no library, program or file of GPU code"};
  finding.help = source.catalog.models.empty()
                     ? "check the path, or install a CUDA build"
                     : "export the model again, with its inputs on the GPU";
  return finding;
}

void check_readable(const SourceContext& source, Findings& findings) {
  for (const File& file : source.inventory.files) {
    // Container runtimes leave empty files under the driver's names, which another rule judges.
    if (file.binary->problem.empty() || file.is_cached ||
        (file.binary->size == 0 && source.matrix.is_driver_library(file.path)))
      continue;
    Finding finding{&kUnreadableFile, Certainty::sure, "", "", file.display_path};
    if (const Package* package = source.inventory.package_of(file)) {
      finding.owner = package;
      finding.package = package->name;
      finding.version = package->version;
      if (!file.binary->is_forbidden) finding.remedies = install_again(*package);
    }
    finding.title = text("{} could not be read: {}", file.display_path, file.binary->problem);
    finding.help = file.binary->is_forbidden ? "run imgcheck as a user with permission to read it"
                                             : "reinstall it, or copy it again";
    finding.found = {{"problem", file.binary->problem}};
    finding.blame = Blame::input;
    findings.push_back(std::move(finding));
  }
}

/// Whether a package that was left out of a lock file's wheels is one whose GPU code we know of.
bool is_known_gpu_package(const UncheckedFile& file, const Matrix& matrix) {
  if (file.kind != UncheckedFile::kPackage || contains(file.path, "[")) return false;
  const std::string name = normal_package_name(split(file.path, " ").front());
  return matrix.profile_of(name) != nullptr || matrix.is_vendor_wheel(name) ||
         std::ranges::any_of(matrix.features_of(name, ""),
                             [](const Feature* one) { return one->use == Feature::Use::core; });
}

void check_nothing_is_hidden(const SourceContext& source, Findings& findings) {
  for (const UncheckedFile& file : source.inventory.unchecked) {
    const bool is_package = is_known_gpu_package(file, source.matrix);
    if (!is_package && file.kind != UncheckedFile::kDamaged) continue;
    const std::string name(is_package ? split(file.path, " ").front() : "");
    findings.push_back(
        {.rule = &kUnreadableFile,
         .package = name,
         .path = is_package ? name : file.path,
         .title = text("{} could not be read: {}", file.path, file.reason),
         .help =
             is_package
                 ? "pin a wheel of it, or check the environment or image that it is installed in"
                 : "repair it, or copy it again",
         .found = {{"problem", file.reason}},
         .blame = Blame::input});
  }
}

void check_gpu_code_exists(const SourceContext& source, Findings& findings) {
  const auto& components = source.catalog.components;
  const bool own_code = std::any_of(components.begin(), components.end(),
                                    std::mem_fn(&Component::has_loadable_kernels));
  // Numba's kernels are compiled at run time, so it holds none.
  const bool has_other_job =
      std::ranges::any_of(source.catalog.features, [&](const InstalledFeature& installed) {
        return installed.feature->use == Feature::Use::core ||
               has(source.uses, installed.feature->id);
      });
  const std::size_t before = findings.size();
  std::vector<const Profile*> reported;
  for (const Component& component : components) {
    if (!component.is_cpu_build || has(reported, component.profile)) continue;
    reported.push_back(component.profile);
    const bool is_needed = is_needed_on_gpu(component, source);
    report_cpu_build(component, (own_code || has_other_job) && !is_needed, findings);
    if (!source.uses.empty() && !is_needed && has_features(component, source.matrix))
      findings.back().mark = Mark::unreached("none of its features is listed in --uses");
  }
  const auto& files = source.inventory.files;
  const bool may_have_code =
      std::any_of(
          files.begin(), files.end(),
          [&](const File& file) {
            // What an earlier job left in a cache does not show that this system can run one.
            if (file.is_cached) return source.inventory.root_kind == RootKind::loose_files;
            return file.binary->has_kernels() || file.binary->engine ||
                   (!file.binary->problem.empty() && !source.matrix.is_driver_library(file.path));
          }) ||
      !source.catalog.vendors.empty() ||
      std::ranges::any_of(source.inventory.unchecked, [&](const UncheckedFile& file) {
        return file.kind == UncheckedFile::kDamaged || is_known_gpu_package(file, source.matrix);
      });
  report_rocm_builds(source, may_have_code || findings.size() > before, findings);
  if (!may_have_code && findings.size() == before) findings.push_back(explain_absence(source));
}

}  // namespace

RuleFamily contents_rules() {
  return {.for_source = {check_readable, check_nothing_is_hidden, check_gpu_code_exists},
          .rules = {&kUnreadableFile, &kNoGpuCode}};
}

}  // namespace imgcheck
