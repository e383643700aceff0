// An import that the copy which gets loaded does not have.
#include <set>

#include "rules/rules.hpp"
#include "rules/support/loaded_copies.hpp"
#include "util/format.hpp"
#include "util/path.hpp"
#include "util/phrases.hpp"

namespace imgcheck {

constexpr Rule kMissingSymbol{
    "missing-symbol", "The library that would be loaded lacks a symbol or symbol version.",
    "Typical causes are an old nvJitLink or NCCL earlier on the search path, an extension built "
    "for another PyTorch, and a base image with an old glibc.",
    "Put the right copy first on the search path, or install matching builds."};

namespace {

std::string shortened(const std::string& symbol) {
  constexpr std::size_t kLongest = 200;
  const std::string name = demangle(symbol);
  return name.size() > kLongest ? name.substr(0, kLongest) + "..." : name;
}

/// The C++ string ABI that all of the symbols were built for, if they tell.
std::string string_abi(const Strings& names) {
  const auto all = [&](auto test) { return std::all_of(names.begin(), names.end(), test); };
  if (all([](const std::string& name) {
        return contains(name, "__cxx11") || contains(name, "B5cxx11");
      }))
    return "1";
  return all([](const std::string& name) { return contains(demangle(name), "std::string"); }) ? "0"
                                                                                              : "";
}

std::string help_for(const MissingSymbols& missing, const LoadedRoot& root,
                     const Context& context) {
  const std::string importer(base_name(context.file(missing.importer).path));
  if (!missing.provider)
    return text("install the build of {} that matches the installed libraries", importer);
  const File& provider = context.file(*missing.provider);
  if (!provider.rival_packages.empty())
    return text("uninstall {}, then install only the one that you need",
                describe_rivals(provider, context.inventory));
  if (const std::string avoid = help_to_avoid(*missing.provider, root, context);
      !avoid.empty() && !missing.better_copy.empty()) {
    return text("{}, or put {} ahead of it", avoid, shell_word(parent_path(missing.better_copy)));
  }
  if (missing.version.starts_with("GLIBC_"))
    return text("use a base image with glibc {} or later, or rebuild {} on this one",
                missing.version.substr(6), importer);
  if (!missing.better_copy.empty())
    return "load that copy instead: set LD_PRELOAD=" + shell_word(missing.better_copy);
  const VendorCopy* copy = context.copy_of(*missing.provider);
  if (const VendorCopy* own = context.copy_of(missing.importer);
      own != nullptr && copy != nullptr && own->library == copy->library) {
    return text("reinstall all of {} at the same version", copy->library->key);
  }
  const Package* package = context.inventory.package_of(provider);
  if (package != nullptr && context.matrix.profile_of(package->name) != nullptr) {
    const Package* user = context.inventory.package_of(context.file(missing.importer));
    std::string pinned;
    for (const PackageRequirement& requirement :
         user != nullptr ? user->parsed_requirements() : std::vector<PackageRequirement>()) {
      if (requirement.name == normal_package_name(package->name) &&
          !requirement.allows(package->version))
        pinned = text(", or install {}, which it requires", requirement.text);
    }
    return text("install or rebuild {} for {} {}{}", user != nullptr ? user->name : importer,
                package->name, package->version, pinned);
  }
  return text("install a newer {}, or a build of {} for this one",
              library_stem(base_name(provider.path)), importer);
}

/// Has the framework's own requirement installed, where the wheel beside it does not meet that.
Remedies restore_requirements(const Package* provider, const Unit& user, const Context& context) {
  const Package* package = context.inventory.package_of(*user.file);
  if (provider == nullptr || package == nullptr || package->kind != PackageKind::python ||
      package->home != provider->home ||
      !context.matrix.is_vendor_wheel(normal_package_name(provider->name)))
    return {};
  return {{Remedy::Kind::install, package->name + "==" + package->version, package->home}};
}

Remedies remedies_for(const MissingSymbols& missing, const LoadedRoot& root,
                      const Context& context) {
  if (!missing.provider) return {};
  const File& provider = context.file(*missing.provider);
  if (!provider.rival_packages.empty()) return remedies_for_rivals(provider, *root.unit, context);
  const Package* package = context.inventory.package_of(provider);
  const auto is_unmet = [&](const auto& pin) {
    const auto requirement = PackageRequirement::parse(pin.second);
    return requirement && !requirement->allows(package->version);
  };
  // Another copy is a way round, where the release that was asked for is the cure.
  if (!missing.better_copy.empty() &&
      (package == nullptr || std::ranges::none_of(package->pinned_by, is_unmet))) {
    const Remedies avoid = remedies_to_avoid(*missing.provider, root, context);
    return !avoid.empty()
               ? avoid
               : Remedies{{Remedy::Kind::add_to_path, missing.better_copy, "LD_PRELOAD"}};
  }
  if (package != nullptr && context.matrix.profile_of(package->name) != nullptr)
    return {{Remedy::Kind::matching_builds}};
  return restore_requirements(package, *root.unit, context);
}

/// A package's kernels are all built against one release of the packages that they link. If one
/// file does not fit that release, the package is the subject, however small the file.
Unit subject_of(const MissingSymbols& missing, const LoadedRoot& root, const Context& context) {
  Unit unit = *root.unit;
  const Package* package = unit.own != nullptr ? unit.package() : nullptr;
  const Package* provider =
      missing.provider ? context.inventory.package_of(context.file(*missing.provider)) : nullptr;
  if (package != nullptr && provider != nullptr && provider != package &&
      provider->kind == PackageKind::python && context.copy_of(*missing.provider) == nullptr &&
      unit.mark.reach == Reach::possible && context.features_of(package).empty())
    unit.mark = context.mark_of(*package);
  return unit;
}

Finding report(const MissingSymbols& missing, const LoadedRoot& root, const Context& context) {
  const Unit unit = subject_of(missing, root, context);
  const std::string importer(base_name(context.file(missing.importer).path));
  const std::string what = missing.version.empty() ? counted(missing.names.size(), "symbol")
                                                   : "version " + missing.version;
  const std::string lacker =
      missing.provider
          ? text("the loaded {} lacks", base_name(context.file(*missing.provider).path))
          : "no loaded library has";

  Finding finding =
      finding_about(unit, kMissingSymbol, text("{} needs {} that {}", unit.title(), what, lacker));
  if (&context.file(missing.importer) != unit.file) finding.subject = importer;
  finding.symbols = missing.names;
  doubt_unless_needed(root.loads.at(missing.importer), finding);
  if (!missing.exported_by.empty())
    finding.excuse(
        text("the package is trusted to load its own {} first", base_name(missing.exported_by)));
  // A bridge to PyTorch need not link it: it is imported only once PyTorch has been loaded for all
  // to use.
  if (!missing.provider && !unit.file->binary->has_kernels() && unit.mark.reach < Reach::required &&
      !context.matrix.library_stem_for_symbol(missing.names.front()).empty())
    finding.excuse(
        "it wraps a library that it does not link, which the job is expected to load first");
  if (!missing.certain) finding.doubt("the program that loads it may supply them");
  // Python and most other callers of dlopen have every symbol bound at once.
  if (missing.is_lazy && context.file(root.load_root->entry).binary->kind == FileKind::executable)
    finding.doubt(
        "the program binds lazily, so it starts, and stops only if it calls that function");
  finding.required = {missing.version.empty() ? Value{"symbol", missing.names.front()}
                                              : Value{"version", missing.version}};
  if (&context.file(missing.importer) != unit.file)
    finding.required.push_back({"importer", context.file(missing.importer).display_path});
  if (missing.provider) finding.found = {{"library", describe_copy(*missing.provider, context)}};
  if (missing.version.empty()) {
    finding.details = {
        text("{} imports {}{}", importer, shortened(missing.names.front()),
             missing.names.size() > 1 ? text(" and {} more", missing.names.size() - 1) : "")};
    finding.symptom =
        text("{}: undefined symbol: {}", importer, missing.names.front().substr(0, 200));
    if (const std::string abi = string_abi(missing.names); !abi.empty()) {
      finding.details.push_back(
          text("it was built with _GLIBCXX_USE_CXX11_ABI={}, and the library may have been built "
               "for the other C++ string ABI",
               abi));
    }
  } else {
    finding.details = {importer + " requires that version"};
    finding.symptom = text("version `{}' not found (required by {})", missing.version, importer);
  }
  if (missing.provider) {
    const File& provider = context.file(*missing.provider);
    finding.details.push_back("loaded: " + describe_loaded(*missing.provider, root, context));
    if (!provider.rival_packages.empty())
      finding.details.push_back(describe_rivals(provider, context.inventory) +
                                " both install that file, and one overwrote the other");
    finding.cause = provider.display_path;
  }
  if (!missing.better_copy.empty())
    finding.details.push_back("a compatible copy exists but is not loaded: " + missing.better_copy);
  if (!missing.exported_by.empty()) return finding;
  finding.help = help_for(missing, root, context);
  finding.remedies = remedies_for(missing, root, context);
  return finding;
}

void check_missing_symbols(const Context& context, Findings& findings) {
  std::set<std::tuple<std::size_t, std::optional<std::size_t>, bool>> reported;
  for (const LoadedRoot& root : context.loaded_roots) {
    for (const MissingSymbols& missing : root.load_root->missing_symbols) {
      if (reported.emplace(missing.importer, missing.provider, missing.exported_by.empty()).second)
        findings.push_back(report(missing, root, context));
    }
  }
}

}  // namespace

RuleFamily missing_symbols_rules() {
  return {.for_target = {check_missing_symbols}, .rules = {&kMissingSymbol}, .rests_on_gpu = false};
}

}  // namespace imgcheck
