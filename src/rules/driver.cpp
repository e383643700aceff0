// What a build needs from the driver, whatever the GPU.

#include "rules/rules.hpp"
#include "util/format.hpp"
#include "util/phrases.hpp"

namespace imgcheck {

constexpr Rule kDriverTooOld{
    "driver-too-old", "The driver is too old for the build's CUDA version.",
    "Since CUDA 11, a driver runs every release of its CUDA major version. The version comes from "
    "sonames, the code and package metadata, so a statically linked runtime is detected too.",
    "Upgrade the driver, or install a build for an older CUDA."};

constexpr Rule kCompressionTooNew{
    "compression-too-new", "The driver cannot decompress the device code.",
    "Fatbins compressed with zstd need driver 550 or later.",
    "Upgrade the driver, or rebuild with nvcc --compress-mode=speed."};

namespace {

std::string help_for_floor(const Version& floor, const Context& context) {
  const Architecture* architecture = context.matrix.architecture(context.target.sm);
  const DriverBranch* branch = context.matrix.branch_of(context.target.effective_driver());

  Strings ways;
  if (architecture == nullptr || !architecture->last_driver ||
      floor.major() <= architecture->last_driver->major()) {
    ways.push_back(text("upgrade the driver to {} or later", floor.str()));
  }
  // If the floor lies within the driver's own branch, no older CUDA can be suggested: only an
  // upgrade helps.
  if (branch != nullptr && branch->branch < floor.major()) {
    const CudaRelease* release = context.matrix.cuda_release(branch->cuda);
    const std::string cuda = release != nullptr && release->minor_compatibility
                                 ? text("{}.x", branch->cuda.major())
                                 : branch->cuda.str();
    ways.push_back(text("install a build for CUDA {} or earlier", cuda));
  }
  return join(ways, ", or ");
}

/// Completes `finding`, whose title is the name of what needs `cuda`, if the driver is too old.
void check_floor(Finding finding, const VersionEvidence& cuda, const Context& context,
                 Findings& findings) {
  const Version& driver = context.target.effective_driver();
  auto floor = driver_floor(cuda.version, context.matrix);
  if (!floor && cuda.version > context.matrix.cuda_releases.back().version &&
      !is_newer_than_matrix(driver, context.matrix)) {
    // A new major needs a driver that came with it, so none that the matrix knows.
    floor = Version::parse(std::to_string(context.matrix.drivers.back().branch + 1));
  }
  if (!floor || driver >= *floor) return;
  const DriverBranch* branch = context.matrix.branch_of(driver);
  const CudaRelease* release = context.matrix.cuda_release(cuda.version);
  if (!cuda.verified || (release != nullptr && !release->verified("min_driver")))
    finding.doubt_unverified("CUDA " + cuda.version.str());
  finding.required = {{"cuda", cuda.version.str()}, {"driver", floor->str()}};
  finding.found = {per_target("driver", driver.str())};
  finding.title += text(" is built for CUDA {}, which needs driver {} or later", cuda.version.str(),
                        floor->str());
  finding.details = {cuda.evidence};
  if (driver.major() < floor->major())
    finding.details.front() +=
        text("; driver {} runs {}", driver.str(),
             branch != nullptr ? "up to CUDA " + branch->cuda.str() : "no such CUDA");
  finding.cause = floor->str();
  finding.symptom = "CUDA driver version is insufficient for CUDA runtime version (35)";
  finding.help = help_for_floor(*floor, context);
  finding.remedies = {Remedy::newer_driver(floor->str())};
  findings.push_back(std::move(finding));
}

void check_compression(const Unit& unit, const Context& context, Findings& findings) {
  const DriverBranch* first = context.matrix.first_branch_with_zstd();
  if (first == nullptr || context.target.effective_driver().major() >= first->branch) return;
  GroupFits compressed;
  for (const GroupFits* fits : {&unit.fit.native, &unit.fit.compiled}) {
    std::copy_if(fits->begin(), fits->end(), std::back_inserter(compressed),
                 [&](const GroupFit& fit) {
                   const auto seen = context.device.observed.find(fit.group->codes);
                   return fit.code().compression == fatbin::Compression::zstd &&
                          (seen == context.device.observed.end() || seen->second != 0);
                 });
  }
  if (compressed.empty()) return;
  Finding finding = finding_about(unit, kCompressionTooNew,
                                  text("{} is compressed with zstd, which needs driver {} or later",
                                       unit.title(), first->branch));
  finding.details = {text("driver {} cannot decompress the code for this GPU in {}",
                          context.target.effective_driver().str(),
                          counted(count_fatbins(compressed), "fatbin"))};
  finding.cause = "zstd";
  finding.remedies = {Remedy::newer_driver(std::to_string(first->branch))};
  finding.required = {{"compression", "zstd"}, {"driver", std::to_string(first->branch)}};
  finding.found = {per_target("driver", context.target.effective_driver().str())};
  finding.symptom = "device kernel image is invalid (200)";
  const auto floor = unit.oldest_driver(context.matrix);
  finding.help =
      floor && floor->major() > first->branch
          ? help_for_floor(*floor, context)
          : text("upgrade the driver to {} or later, or rebuild with nvcc --compress-mode=speed",
                 first->branch);
  findings.push_back(std::move(finding));
}

void check_driver(const Context& context, Findings& findings) {
  for (const Unit* unit : context.active_units()) {
    if (unit->cuda) {
      check_floor(finding_about(*unit, kDriverTooOld, unit->title()), *unit->cuda, context,
                  findings);
    }
    if (unit->component != nullptr) check_compression(*unit, context, findings);
  }
  // With no kernels in the source, the programs that call NVIDIA's libraries are what is checked.
  if (!context.units.empty()) return;
  for (const Component& component : context.catalog.components) {
    if (const auto cuda = cuda_version_of(component.all_files, component.package, context.matrix)) {
      check_floor(finding_about(component, kDriverTooOld, title_of(component)), *cuda, context,
                  findings);
    }
  }
}

}  // namespace

RuleFamily driver_rules() {
  return {.for_target = {check_driver}, .rules = {&kDriverTooOld, &kCompressionTooNew}};
}

}  // namespace imgcheck
