// A Python that cannot start, or cannot import the modules that were installed for it.
#include <set>

#include "rules/rules.hpp"
#include "rules/support/package_remedies.hpp"
#include "util/format.hpp"
#include "util/path.hpp"
#include "util/phrases.hpp"

namespace imgcheck {

constexpr Rule kBrokenInterpreter{
    "broken-interpreter", "A virtual environment's Python is missing or the wrong version.",
    "bin/python is a symlink to the Python that created the environment. It breaks when the "
    "environment is copied to an image without that Python.",
    "Install the same Python at the same path, or create the environment in the final image."};

constexpr Rule kWrongPython{"wrong-python",
                            "A GPU package's extension modules are built for another Python.",
                            "Python imports an extension module only if its version tag, as in "
                            "_C.cpython-312-x86_64-linux-gnu.so, matches or is absent. The Python "
                            "version is read from the path of site-packages.",
                            "Install the package with the Python that runs the job."};

namespace {

void check_interpreters(const SourceContext& source, Findings& findings) {
  std::set<std::string> reported;
  const auto& components = source.catalog.components;
  const bool is_another_whole = std::ranges::any_of(components, [](const Component& one) {
    return one.has_loadable_kernels() &&
           (one.package == nullptr || !one.package->broken_interpreter);
  });
  for (const Component& component : components) {
    if (component.package == nullptr) continue;
    const auto& broken = component.package->broken_interpreter;
    if (!broken || !reported.insert(broken->path).second) continue;
    const std::string wanted = python_of_site(component.package->home).value_or(Version()).str();
    const bool dangles = broken->leads_to.empty();
    Finding finding =
        finding_about(component, kBrokenInterpreter,
                      text("{} cannot be imported: its environment's Python {}",
                           title_of(component), dangles ? "is missing" : "is the wrong version"));
    finding.path = broken->path;
    finding.details = {text("the symlink points {}, and the packages are for Python {}",
                            dangles ? "nowhere" : "to " + broken->leads_to, wanted)};
    if (is_another_whole)
      finding.mark = Mark::possible("there is GPU code outside this environment too");
    finding.required = {{"python", wanted}};
    finding.found = {{"python", dangles ? "absent" : broken->leads_to}};
    finding.symptom = dangles ? "python: No such file or directory" : "ModuleNotFoundError";
    finding.help =
        text("install Python {} at the symlink's target, or create the environment in this image",
             wanted);
    findings.push_back(std::move(finding));
  }
}

/// The "312" of "_C.cpython-312-x86_64-linux-gnu.so". It is empty for a module that any Python
/// takes.
std::string python_tag_of(std::string_view name) {
  constexpr std::string_view kMark = ".cpython-";
  const std::size_t mark = name.find(kMark);
  if (mark == std::string_view::npos) return "";
  const std::string_view rest = name.substr(mark + kMark.size());
  return std::string(rest.substr(0, rest.find_first_not_of("0123456789")));
}

/// Some wheels hold each module for several Pythons, so one build that fits is enough.
const File* find_module_with_no_build_for(const std::string& tag, const Component& component) {
  const auto module_of = [](const File& file) {
    return std::string_view(file.path).substr(0, file.path.find('.', file.path.rfind('/')));
  };
  std::set<std::string_view> importable;
  for (const File* file : component.all_files) {
    const std::string its_tag = python_tag_of(base_name(file->path));
    if (its_tag.empty() || its_tag == tag) importable.insert(module_of(*file));
  }
  const auto found = std::ranges::find_if(component.all_files, [&](const File* file) {
    return !importable.contains(module_of(*file));
  });
  return found == component.all_files.end() ? nullptr : *found;
}

void check_module_versions(const SourceContext& source, Findings& findings) {
  for (const Component& component : source.catalog.components) {
    const auto python =
        component.package != nullptr ? python_of_site(component.package->home) : std::nullopt;
    if (!python) continue;
    const std::string tag = replace_all(python->str(), ".", "");
    const File* module = find_module_with_no_build_for(tag, component);
    if (module == nullptr) continue;
    const std::string its_tag = python_tag_of(base_name(module->path));
    const std::string built_for = its_tag.substr(0, 1) + "." + its_tag.substr(1);
    Finding finding =
        finding_about(component, kWrongPython,
                      text("{} is built for Python {}, but is installed for Python {}",
                           title_of(component), built_for, python->str()));
    finding.path = module->display_path;
    // A wheel for several Pythons may hold an optional module for only one.
    const auto fits = [&](const File* file) {
      return python_tag_of(base_name(file->path)) == tag || file->path.ends_with(".abi3.so");
    };
    if (!source.matrix.is_core_module(module->path) &&
        std::ranges::any_of(component.all_files, fits))
      finding.excuse("its other modules are built for this Python");
    const auto picks_it = [&](const InstalledFeature& installed) {
      return installed.feature->picks_files && installed.files->contains(module);
    };
    if (std::ranges::any_of(source.catalog.features, picks_it))
      finding.excuse("the package skips files that fail to load");
    finding.required = {{"python", built_for}};
    finding.found = {{"python", python->str()}};
    finding.symptom = "ImportError or ModuleNotFoundError";
    finding.remedies = install_again(*component.package);
    finding.help = text(
        "python{} -m pip install --force-reinstall --no-deps {}", python->str(),
        shell_word(component.name + (component.version.empty() ? "" : "==" + component.version)));
    findings.push_back(std::move(finding));
  }
}

}  // namespace

RuleFamily interpreters_rules() {
  return {.for_source = {check_interpreters, check_module_versions},
          .rules = {&kBrokenInterpreter, &kWrongPython},
          .rests_on_gpu = false};
}

}  // namespace imgcheck
