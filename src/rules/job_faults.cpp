// What stops a job before it gets to the GPU.
#include "rules/rules.hpp"
#include "rules/support/subjects.hpp"
#include "util/format.hpp"
#include "util/phrases.hpp"

namespace imgcheck {

constexpr Rule kCannotStart{
    "cannot-start", "The job's program, script, interpreter or user does not exist.",
    "imgcheck follows the command through PATH, #! lines, shell scripts and launchers. It does not "
    "report a file that a mount or an earlier command may supply.",
    "Copy the file into the image, put its directory on PATH, or correct the command."};

constexpr Rule kPermissionDenied{
    "permission-denied",
    "The job's user lacks permission to read or run a file that the job needs.",
    "The permissions of the file and its parent directories are checked for the image's USER, the "
    "pod's runAsUser or --user.",
    "Grant access with chmod."};

constexpr Rule kImportFails{
    "import-fails", "An import that the job always runs will fail.",
    "The module is not installed, is missing a file, does not define the imported name, or raises "
    "an exception under a condition that imgcheck can evaluate.",
    "Install the package, or compatible versions."};

constexpr Rule kRequirementUnmet{
    "requirement-unmet", "A dependency of an imported package is missing or the wrong version.",
    "Dependencies come from pip's or conda's metadata. Many packages work anyway, so it is a "
    "warning unless the package checks the version on import.",
    "Install a version that the package allows."};

namespace {

void describe_start(const JobFault& fault, Finding& finding) {
  finding.rule = &kCannotStart;
  finding.required = {{fault.kind == JobFault::Kind::no_user ? "user" : "program", fault.subject}};
  if (fault.kind == JobFault::Kind::no_user) {
    finding.title = text("the job's user {} is not in /etc/passwd", fault.subject);
    finding.symptom = "unable to find user " + fault.subject;
    finding.help = "add the user with useradd, or use a numeric UID";
    return;
  }
  finding.title = text("the job runs {}, which is not {}", fault.subject,
                       fault.detail.empty() ? "found" : "on PATH");
  if (!fault.detail.empty()) finding.details = {"PATH is " + fault.detail};
  finding.symptom = fault.subject + (fault.detail.empty() ? ": no such file or directory"
                                                          : ": executable file not found in $PATH");
  finding.help = fault.detail.empty() ? "copy it into the image, or correct the path"
                                      : "install it, or put its directory on PATH";
  if (fault.subject == "source") finding.help = "write . for source, or run the script with bash";
  if (fault.subject.ends_with('\r')) finding.help = "save the script with Unix line endings";
}

void describe_forbidden(const JobFault& fault, const JobTrace& job, Finding& finding) {
  finding.rule = &kPermissionDenied;
  finding.path = fault.detail;
  finding.title = text("user {} has no permission to open {}", job.user.empty() ? "root" : job.user,
                       fault.subject);
  if (fault.detail != fault.subject)
    finding.details = {text("the permissions of {} deny access", fault.detail)};
  finding.required = {{"access", fault.subject}};
  finding.symptom = fault.subject + ": Permission denied";
  // One file that a strict umask closed is seldom alone.
  const auto site = std::ranges::find_if(
      job.sites, [&](const std::string& one) { return is_within(fault.detail, one); });
  finding.remedies = {Remedy::run(site != job.sites.end()
                                      ? "chmod -R a+rX " + shell_word(*site)
                                      : "chmod a+rx " + shell_word(fault.detail))};
}

void describe_import(const JobFault& fault, Finding& finding) {
  const std::string who =
      fault.package.empty() ? "the job" : package_title(fault.package, fault.version);
  finding.rule = &kImportFails;
  finding.required = {{"module", fault.subject}};
  finding.symptom = text("ModuleNotFoundError: No module named '{}'", fault.subject);
  if (fault.requirement.empty()) finding.help = "install the package that has " + fault.subject;
  if (!fault.requirement.empty())
    finding.remedies = {{Remedy::Kind::install, fault.requirement, fault.site}};
  if (fault.kind == JobFault::Kind::no_module) {
    finding.title = text("{} imports {}, which is not installed", who, fault.subject);
  } else if (fault.kind == JobFault::Kind::lost_module) {
    finding.title = text("{} is missing the module {}, which is imported", who, fault.subject);

    finding.remedies = {{Remedy::Kind::reinstall, fault.requirement, fault.site}};
  } else if (fault.kind == JobFault::Kind::no_name) {
    finding.title =
        text("{} imports {} from {}, which does not define it", who, fault.detail, fault.subject);
    finding.required.push_back({"name", fault.detail});
    finding.symptom =
        text("ImportError: cannot import name '{}' from '{}'", fault.detail, fault.subject);
    if (fault.detail.starts_with('.')) {
      finding.title = text("{} uses {}{}, which does not exist", who, fault.subject, fault.detail);
      finding.symptom = text("AttributeError: module '{}' has no attribute '{}'", fault.subject,
                             fault.detail.substr(1));
    }
    if (fault.requirement.empty())
      finding.help = text("install the release of {} that {} was written for",
                          split(fault.subject, ".").front(), who);
  } else {
    finding.title = text("importing {} raises {}", fault.subject,
                         fault.detail.empty() ? "an exception" : fault.detail);
    finding.symptom = fault.detail;
    finding.help = "see the condition at " + (fault.via.empty() ? fault.path : fault.via.back());
  }
}

void describe_requirement(const JobFault& fault, const Inventory& inventory, Finding& finding) {
  finding.rule = &kRequirementUnmet;
  finding.title = text(
      "{} requires {}, {}", package_title(fault.package, fault.version), fault.requirement,
      fault.detail.empty() ? "which is not installed" : text("but {} is installed", fault.detail));
  if (fault.doubt.empty()) finding.details = {"the package checks this requirement on import"};
  finding.required = {{"package", fault.requirement}};
  finding.found = {{"version", fault.detail.empty() ? "absent" : fault.detail}};
  finding.symptom = "an ImportError, or an AttributeError";
  finding.cause = fault.package;
  const auto is_its_prefix = [&](const Package& one) {
    return one.kind == PackageKind::conda && one.home == fault.site;
  };
  const bool is_conda = std::ranges::any_of(inventory.packages, is_its_prefix);
  finding.remedies = {{is_conda ? Remedy::Kind::install_with_conda : Remedy::Kind::install,
                       fault.requirement, fault.site}};
}

Finding finding_for(const JobFault& fault, const Inventory& inventory) {
  Finding finding{.package = fault.package,
                  .version = fault.version,
                  .path = fault.path,
                  .mark = {.via = fault.via},
                  .subject = fault.subject};
  if (fault.kind == JobFault::Kind::forbidden) {
    describe_forbidden(fault, inventory.job.value_or(JobTrace()), finding);
  } else if (fault.kind < JobFault::Kind::forbidden) {
    describe_start(fault, finding);
  } else if (fault.kind == JobFault::Kind::unmet_requirement) {
    describe_requirement(fault, inventory, finding);
  } else {
    describe_import(fault, finding);
  }
  if (!fault.doubt.empty()) finding.doubt(fault.doubt);
  return finding;
}

void check_job_faults(const SourceContext& source, Findings& findings) {
  if (!source.inventory.job) return;
  for (const JobFault& fault : source.inventory.job->faults)
    findings.push_back(finding_for(fault, source.inventory));
}

void check_package_imports(const Context& context, Findings& findings) {
  for (const Package& package : context.inventory.packages) {
    for (const JobFault& fault : package.import_faults) {
      Finding& finding = findings.emplace_back(finding_for(fault, context.inventory));
      if (fault.kind == JobFault::Kind::no_module && !fault.requirement.empty())
        finding.rule = &kMissingPackage;
      finding.mark.limit_to(context.mark_of(package));
      if (const FeatureUse* core = context.core_feature_of(&package))
        attribute_to(*core, context.features(), finding);
    }
  }
}

}  // namespace

RuleFamily job_faults_rules() {
  return {.for_source = {check_job_faults},
          .for_target = {check_package_imports},
          .rules = {&kCannotStart, &kPermissionDenied, &kImportFails, &kRequirementUnmet},
          .rests_on_gpu = false};
}

}  // namespace imgcheck
