#include "plan/rebuilding.hpp"

#include "plan/commands.hpp"
#include "reach/context.hpp"
#include "rules/support/advice.hpp"
#include "util/format.hpp"

namespace imgcheck {

namespace {

/// A bound on the CUDA releases that know all of the GPUs, with the target that sets it.
struct CudaBound {
  Version cuda;
  std::size_t position = 0;
};

std::pair<CudaBound, std::optional<CudaBound>> cuda_bounds(const Targets& targets,
                                                           const Matrix& matrix) {
  CudaBound first;
  std::optional<CudaBound> last;
  for (const std::size_t position : all_positions(targets)) {
    const Architecture* architecture = matrix.architecture(targets[position].sm);
    if (architecture == nullptr) continue;
    if (architecture->first_cuda && *architecture->first_cuda > first.cuda)
      first = {*architecture->first_cuda, position};
    if (architecture->last_cuda && (!last || *architecture->last_cuda < last->cuda))
      last = {*architecture->last_cuda, position};
  }
  return {first, last};
}

Positions with_older_driver(const Version& cuda, const Targets& targets, const Matrix& matrix) {
  Positions positions = all_positions(targets);
  std::erase_if(positions, [&](std::size_t position) {
    return targets[position].effective_driver() >= driver_floor(cuda, matrix);
  });
  return positions;
}

}  // namespace

bool is_from_conda(const Component& component) {
  const Package* package = component.package;
  return package != nullptr &&
         (package->kind == PackageKind::conda || package->installer.starts_with("conda"));
}

Action rebuild(const Component& component, const Targets& targets, const TargetNames& names,
               const Inventory& inventory, const Matrix& matrix) {
  const auto [first, limit] = cuda_bounds(targets, matrix);
  if (limit && first.cuda > limit->cuda) {
    return {
        text("no single build runs on the whole fleet: {} needs CUDA {} or earlier, and {} needs "
             "{} or later; build {} for each",
             names.at(limit->position).label, limit->cuda.str(), names.at(first.position).label,
             first.cuda.str(), title_of(component))};
  }
  const Positions to_move = with_older_driver(first.cuda, targets, matrix);
  Version last = first.cuda;
  for (const CudaRelease& release : matrix.cuda_releases) {
    if (release.version > last && (!limit || release.version <= limit->cuda) &&
        with_older_driver(release.version, targets, matrix) == to_move)
      last = release.version;
  }
  // Code that has to go back to an older CUDA should go back as little as it can.
  const bool goes_back = component.cuda && last < component.cuda->version.first(2);
  std::string range = (goes_back ? last : first.cuda).str();
  if (last != first.cuda && !goes_back)
    range += last == matrix.cuda_releases.back().version ? " or later" : " to " + last.str();
  if (!to_move.empty())
    range += text(", and move {} to driver {} or later", names.list(to_move),
                  driver_floor(first.cuda, matrix).value_or(Version()).str());

  if (is_from_conda(component)) {
    const std::string prefix = component.package->environment();
    Remedies remedies = {
        {Remedy::Kind::install_with_conda,
         text("cuda-version>={},<={}", first.cuda.first(2).str(), last.first(2).str()), prefix}};
    if (component.profile != nullptr && !component.profile->conda_build.empty())
      remedies.push_back(
          {Remedy::Kind::install_with_conda, component.profile->conda_build, prefix});
    return {text("have conda install a build of {} for CUDA {}", component.name, range),
            commands_for(remedies, inventory, matrix)};
  }
  std::set<int> capabilities;
  for (const Target& target : targets) capabilities.insert(target.sm);
  return {text("rebuild {} with {} on CUDA {}", title_of(component),
               rebuild_setting(&component, *component.gpu_files.front().file, capabilities, matrix),
               range)};
}

}  // namespace imgcheck
