// A name that the loader would not find.
#include <set>

#include "analysis/loaded_copies.hpp"
#include "rules/rules.hpp"
#include "util/format.hpp"
#include "util/path.hpp"
#include "util/phrases.hpp"

namespace imgcheck {
namespace {

/// "cuBLAS for CUDA 11", or the package that has `name`. Some sonames outlast a CUDA major.
std::string what_to_install(const std::string& name, const std::optional<Need>& cuda,
                            const Matrix& matrix) {
  const Library* library = matrix.library_of(name);
  if (library == nullptr) return "the package that has " + name;
  const auto version = soname_version(name);
  const std::string main_file =
      version && !library->files.empty() ? library->files.front() + ".so." + version->str() : name;
  const CudaRelease* release = cuda ? matrix.cuda_release(cuda->version) : nullptr;
  if (release == nullptr || !has(release->sonames, main_file))
    release = matrix.first_release_with(main_file);
  if (release != nullptr) return text("{} for CUDA {}", library->key, release->version.major());
  if (library->role == LibraryRole::tool) return "the package that has " + name;
  return library->key + (version ? " " + version->str() : "");
}

void explain(const Link& link, const Subject& subject, const Context& context, Finding& finding) {
  const auto same =
      std::find_if(link.elsewhere.begin(), link.elsewhere.end(), [&](const std::string& path) {
        return base_name(path) == link.name || base_name(path).starts_with(link.name + ".");
      });
  finding.help = "install " + what_to_install(link.name, subject.cuda, context.matrix);
  if (!link.obstacle.empty()) {
    finding.details.push_back(
        text("the search stops at {}: {}", link.obstacle, link.obstacle_cause));
    finding.symptom = link.name + ": " + link.obstacle_cause;
    finding.help = text("remove {}, or {} again", link.obstacle, finding.help);
  } else if (same != link.elsewhere.end()) {
    const std::string_view directory = parent_path(*same);
    const bool lacks_link = (has(link.searched, directory) || is_system_directory(directory)) &&
                            base_name(*same) != link.name;
    finding.details.push_back(text("it is at {}, {}", *same,
                                   lacks_link
                                       ? "with no link of that name"
                                       : "and nothing puts that on this program's search path"));
    finding.help = lacks_link ? text("run ldconfig -n {}", directory)
                              : text("add {} to LD_LIBRARY_PATH", directory);
    if (!link.remedy.empty())
      finding.help = text("{}{} first, or {}", link.remedy.ends_with(')') ? "call " : "",
                          link.remedy, finding.help);
  } else if (!link.elsewhere.empty()) {
    finding.details.push_back("there is another version: " + listed(link.elsewhere, 2));
    finding.help += ", or a build for the version that is there";
  } else {
    Strings places = link.searched;
    places.emplace_back("the system's libraries");
    finding.details.push_back("it is not in " + listed(places, 4));
  }
}

Severity severity_for(const Link& link, const Running& running, const Context& context) {
  Severity severity = severity_of(running.demand_of(link));
  const Library* library = context.matrix.library_of(link.name);
  if (link.demand != Demand::linked && library != nullptr)
    severity = std::min(severity, library->severity);
  return link.remedy.empty() ? severity : std::min(severity, Severity::warning);
}

Finding missing(const Link& link, const Running& running, const Context& context) {
  const Subject& subject = *running.subject;
  const Demand demand = running.demand_of(link);
  Finding finding =
      subject.finding("missing-library", severity_for(link, running, context),
                      text("{} {} {}, which {}", subject.title(),
                           demand == Demand::optional  ? "can use"
                           : demand == Demand::guessed ? "may need"
                                                       : "needs",
                           link.name, link.obstacle.empty() ? "is not found" : "cannot be loaded"));
  finding.subject = link.name;
  if (const File& from = context.file(link.from);
      &from != subject.file || link.demand != Demand::linked) {
    finding.details = {text("{} {}", base_name(from.location),
                            link.demand == Demand::linked ? "links it" : "opens it at run time")};
  }
  finding.symptom = link.name + ": cannot open shared object file";
  if (link.demand != Demand::linked) finding.symptom += ", or a silent fall back to the CPU";
  explain(link, subject, context, finding);
  return finding;
}

void check_missing_libraries(const Context& context, Findings& findings) {
  if (context.inventory.setting == Setting::alone) return;
  // Once for each library and package, by the program that needs it most.
  std::map<std::pair<std::string, std::size_t>, std::size_t> reported;
  for (const Running& running : context.running) {
    for (const Link& link : running.program->links) {
      if (link.to) continue;
      Finding finding = missing(link, running, context);
      const std::size_t owner = context.file(link.from).package.value_or(~link.from);
      const auto [place, is_new] = reported.try_emplace({link.name, owner}, findings.size());
      if (is_new) {
        findings.push_back(std::move(finding));
      } else if (finding.severity > findings[place->second].severity) {
        findings[place->second] = std::move(finding);
      }
    }
  }
}

}  // namespace

RuleFamily missing_libraries_rules() {
  return {
      .for_target = {check_missing_libraries},
      .rules =
          {
              {"missing-library", "A library that GPU code needs would not be found.",
               "Names are resolved as glibc's loader does it, with what the framework preloads and "
               "opens by name. -v shows each choice and its reason. A source on its own lists what "
               "it needs from outside instead.",
               "Install it, or put its directory on the search path."},
          },
      .rests_on_gpu = false};
}

}  // namespace imgcheck
