// What a feature needs besides the libraries that the loader finds: programs, headers, data,
// packages and the driver's capabilities.
#include "rules/rules.hpp"
#include "rules/support/need_remedies.hpp"
#include "rules/support/needs.hpp"
#include "util/format.hpp"
#include "util/path.hpp"
#include "util/phrases.hpp"

namespace imgcheck {

constexpr Rule kMissingTool{
    "missing-tool", "A program, header or data file needed to compile at run time is missing.",
    "imgcheck searches where the package does. A program must also be executable, match the CPU "
    "and find its libraries.",
    "Install it, or list the features that your job needs with --uses."};

constexpr Rule kMissingPackage{
    "missing-package", "A feature needs a package that is not installed.",
    "For example, torch.compile needs Triton, and JAX needs both wheels of its CUDA plugin. A GPU "
    "package also needs the dependencies that it always imports.",
    "Install the package for the same Python."};

constexpr Rule kFeatureDisabled{
    "feature-disabled", "An environment variable prevents a feature from using the GPU.",
    "With a setting such as JAX_PLATFORMS=cpu, the job silently runs on the CPU.",
    "Unset the variable."};

constexpr Rule kMissingCapability{
    "missing-capability", "The container would lack driver libraries that a feature needs.",
    "NVIDIA's container runtime mounts the driver's libraries for video and graphics only if "
    "NVIDIA_DRIVER_CAPABILITIES lists them.",
    "Add the capability to that variable, in the image or when starting the container."};

constexpr Rule kNoCacheDirectory{"no-cache-directory",
                                 "A feature cannot create its compilation cache directory.",
                                 "The root file system is read-only, the job's user lacks write "
                                 "permission, or the path needs a user name and the UID has none.",
                                 "Mount a volume there, or set the variable that moves the cache."};

namespace {

void describe_search(const NeedOutcome& outcome, const std::string& who, Finding& finding) {
  const auto& [need, lookup] = outcome;
  if (lookup.status == NeedLookup::Status::incomplete) {
    finding.title = text("{} needs {}, and its package {} is missing {}", who, need->title,
                         lookup.problem, base_name(lookup.path));
    finding.path = lookup.path;
    finding.found = {{"package", lookup.problem}, {"files", "incomplete"}};
    finding.symptom = base_name(lookup.path);
    finding.symptom += ": No such file or directory";
    finding.help = text("reinstall {}, and keep its headers", lookup.problem);
    finding.doubt("the compiler may not read the missing files");
    return;
  }
  if (lookup.status == NeedLookup::Status::unusable) {
    finding.title =
        text("{} needs {}, and {} {}", who, need->title,
             need->kind == Need::Kind::package ? "the installed one" : base_name(lookup.path),
             lookup.problem);
    finding.path = lookup.path;
    finding.found = {per_target("problem", lookup.problem)};
    if (lookup.cuda)
      finding.help =
          "install the nvcc of a CUDA release that fits the framework and the GPU, and set "
          "CUDA_HOME to it";
    return;
  }
  finding.title = text("{} cannot find {}", who, need->title);
  finding.details = {
      (need->kind == Need::Kind::package ? "it is not installed in " : "looked for ") +
      listed(lookup.searched)};
  finding.found = {{"searched", join(lookup.searched, ", ")}};
  if (!lookup.lost_by.empty()) {
    finding.help = "pip install --force-reinstall --no-deps " + shell_word(lookup.lost_by);
  } else if (!need->install_for.empty() && !lookup.searched.empty()) {
    const std::string& place = lookup.searched.front();
    finding.help =
        matches(need->install_for, place)
            ? replace_all(need->install, "{directory}",
                          shell_word(std::string(base_name(parent_path(place)))))
            : text("restore {}, or reinstall the package that provided it", parent_path(place));
  }
  if (lookup.problem.empty()) return;
  finding.details.insert(finding.details.begin(), lookup.problem);
  finding.help = text("set {} to a program that exists, or unset it", need->variable);
}

void describe_capability(const NeedOutcome& outcome, const std::string& who, const Context& context,
                         Finding& finding) {
  const auto& [need, lookup] = outcome;
  const std::string setting = context.inventory.environment.get("NVIDIA_DRIVER_CAPABILITIES");
  finding.title = text("{} needs the driver's {} capability, which the container {}", who,
                       need->capability, context.is_live() ? "lacks" : "would lack");
  finding.details = {setting.empty() ? "NVIDIA_DRIVER_CAPABILITIES is not set, which gives only " +
                                           listed(context.target.runtime.default_capabilities)
                                     : "NVIDIA_DRIVER_CAPABILITIES is " + setting};
  if (context.is_live())
    finding.details.insert(finding.details.begin(), need->names.front() + " is not found");
  finding.found = {{"NVIDIA_DRIVER_CAPABILITIES", setting}};
  const std::string wanted =
      (setting.empty() ? "compute,utility" : setting) + "," + need->capability;

  finding.remedies = {Remedy::set("NVIDIA_DRIVER_CAPABILITIES", wanted)};
  if (!context.is_live() && context.inventory.root_kind == RootKind::running_system &&
      context.target.runtime_assumed)
    finding.doubt("these files may never run in a container");
}

const Rule& rule_for(Need::Kind kind) {
  switch (kind) {
    case Need::Kind::program:
    case Need::Kind::file:
      break;
    case Need::Kind::library:
      return kMissingLibrary;
    case Need::Kind::package:
      return kMissingPackage;
    case Need::Kind::variable:
      return kFeatureDisabled;
    case Need::Kind::capability:
      return kMissingCapability;
    case Need::Kind::user:
    case Need::Kind::writable:
      return kNoCacheDirectory;
    case Need::Kind::runtime:
      return kDriverNotReachable;
    case Need::Kind::driver:
      return kDriverTooOld;
  }
  return kMissingTool;
}

/// An optional feature whose tools were never installed is no fault, unless some code asks for it.
bool is_left_out_on_purpose(const NeedOutcome& outcome, const FeatureUse& use,
                            const Context& context) {
  const Feature& user = *context.features()[use.reached_through].feature;
  const Strings& asked = context.inventory.asked_features;
  if (use.mark.is_required() || has(asked, use.feature->id) || has(asked, user.id)) return false;
  if (&rule_for(outcome.need->kind) == &kNoCacheDirectory) return user.is_only_if_asked;
  return outcome.lookup.status == NeedLookup::Status::absent && outcome.lookup.lost_by.empty() &&
         outcome.need->part_of.empty() && (context.job.is_complete() || user.is_only_if_asked);
}

Finding report(const NeedOutcome& outcome, const FeatureUse& use, const Context& context) {
  const auto& [need, lookup] = outcome;
  const FeatureUse& user = context.features()[use.reached_through];
  const std::string& who = user.feature->id;
  Finding finding{.rule = &rule_for(need->kind),
                  .package = user.name,
                  .version = user.version,
                  .symptom = need->symptom,
                  .help = need->install,
                  .required = {{"need", need->key}},
                  .subject = need->title,
                  .is_about_need = true};
  attribute_to(use, context.features(), finding);
  if (need->kind == Need::Kind::capability) {
    describe_capability(outcome, who, context, finding);
  } else if (need->kind == Need::Kind::driver) {
    finding.title = text("{}{} needs driver {} or later",
                         who == normal_package_name(use.name) ? "" : who + " of ",
                         package_title(use.name, use.version), need->driver.str());
    finding.details = {"it is built for " + need->title};
    finding.required.push_back({"driver", need->driver.str()});
    finding.remedies = {Remedy::newer_driver(need->driver.str())};
    finding.found = {per_target("driver", context.target.driver.str())};
    if (finding.help.empty())
      finding.help = text("upgrade the driver to {} or later", need->driver.str());
  } else if (finding.is(kNoCacheDirectory)) {
    finding.title = text("{} needs {}, and {}", who, need->title, lookup.problem);
    finding.found = {{"problem", lookup.problem}};
  } else if (need->kind == Need::Kind::runtime) {
    finding.title =
        text("{} needs {}, which is not the case with {}", who, need->title, lookup.problem);
    finding.found = {per_target("runtime", context.target.runtime.key)};
  } else if (need->kind == Need::Kind::variable && need->refused.empty()) {
    finding.title = text("{} needs {} to be set, for {}", who, need->variable, need->title);
    finding.found = {{need->variable, "unset"}};
    if (!context.job.is_complete()) finding.doubt("it may be set when the job starts");
  } else if (need->kind == Need::Kind::variable) {
    finding.title =
        text("{}={} prevents {} from using {}", need->variable, lookup.problem, who, need->title);
    finding.found = {{need->variable, lookup.problem}};
    finding.help = "unset " + need->variable;
    finding.remedies = {Remedy::unset(need->variable)};
  } else {
    describe_search(outcome, who, finding);
    finding.remedies = remedies_for_need(outcome, use, context);
  }
  if (&user != &use)
    finding.details.insert(finding.details.begin(),
                           text("{} uses {}, which {}", who, use.feature->id, use.feature->about));
  if (finding.symptom.empty() && use.feature->without == Feature::Without::cpu)
    finding.symptom = "a silent fallback to the CPU";
  if (!need->verified("kind") || (need->kind == Need::Kind::driver && !need->verified("driver")))
    finding.doubt_unverified(need->title);
  return finding;
}

/// The rule compiler-missing reports a compiler's data files.
bool is_reported_elsewhere(const Need& need, const Matrix& matrix) {
  const Compiler* compiler = matrix.compiler(need.compiler);
  return compiler != nullptr && compiler->is_data;
}

void check_needs(const Context& context, Findings& findings) {
  // Many features need one C compiler. It is reported once, for the feature that matters most.
  std::map<std::pair<const Need*, std::string>, std::size_t> reported;
  std::set<std::size_t> wanted;
  for (const FeatureUse& use : context.features()) {
    if (use.is_off()) continue;
    for (const NeedOutcome& outcome : unmet_needs(use, context)) {
      if (outcome.lookup.status == NeedLookup::Status::unknown ||
          is_reported_elsewhere(*outcome.need, context.matrix))
        continue;
      const std::size_t place =
          reported.try_emplace({outcome.need, use.home()}, findings.size()).first->second;
      keep_most_severe(report(outcome, use, context), place, findings);
      if (use.mark.is_reached() && !is_left_out_on_purpose(outcome, use, context))
        wanted.insert(place);
    }
  }
  for (const auto& [need, place] : reported) {
    if (!wanted.contains(place))
      findings[place].mark.limit_to(
          Mark::unreached("nothing was found that uses " + findings[place].feature));
  }
}

}  // namespace

RuleFamily unmet_needs_rules() {
  return {.for_target = {check_needs},
          .rules = {&kMissingTool, &kMissingPackage, &kFeatureDisabled, &kMissingCapability,
                    &kNoCacheDirectory},
          .rests_on_gpu = false};
}

}  // namespace imgcheck
