// Libraries that the loader finds, and then refuses.
#include <set>

#include "rules/rules.hpp"
#include "util/format.hpp"
#include "util/path.hpp"

namespace imgcheck {

constexpr Rule kExecutableStack{
    "executable-stack", "glibc refuses a library that asks for an executable stack.",
    "Since glibc 2.41, dlopen does not make the stack executable, so Python cannot import such a "
    "library. The usual cause is an assembly file that does not mark the stack as non-executable.",
    "Install a newer build, or set GLIBC_TUNABLES=glibc.rtld.execstack=2."};

namespace {

void check_executable_stacks(const Context& context, Findings& findings) {
  std::set<std::size_t> reported;
  for (const LoadedRoot& root : context.loaded_roots) {
    if (!root.load_root->refuses_executable_stack) continue;
    for (const auto& [index, kind] : root.loads) {
      const File& file = context.file(index);
      if (!file.binary->dynamic.needs_executable_stack || !reported.insert(index).second) continue;
      Finding finding = finding_about(*root.unit, kExecutableStack,
                                      text("{} cannot be loaded: {} asks for an executable stack",
                                           root.unit->title(), base_name(file.path)));
      doubt_unless_needed(kind, finding);
      finding.path = file.display_path;
      finding.details = {"glibc 2.41 and later do not make the stack executable for dlopen"};
      finding.required = {{"stack", "executable"}};
      finding.found = {{"glibc", ">=2.41"}};
      finding.symptom =
          "cannot enable executable stack as shared object requires: Invalid argument";
      finding.help = "install a newer build, or set GLIBC_TUNABLES=glibc.rtld.execstack=2";
      const std::string tunables = context.inventory.environment.get("GLIBC_TUNABLES");
      finding.remedies = {Remedy::set(
          "GLIBC_TUNABLES", (tunables.empty() ? "" : tunables + ":") + "glibc.rtld.execstack=2")};
      findings.push_back(std::move(finding));
    }
  }
}

}  // namespace

RuleFamily executable_stack_rules() {
  return {
      .for_target = {check_executable_stacks}, .rules = {&kExecutableStack}, .rests_on_gpu = false};
}

}  // namespace imgcheck
