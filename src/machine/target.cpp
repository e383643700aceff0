#include "machine/target.hpp"

namespace imgcheck {
namespace {

bool is_on(const Environment& environment, std::string_view name, std::string_view older_name) {
  const std::string* value = environment.find(name);
  return (value != nullptr ? *value : environment.get(older_name)) == "1";
}

}  // namespace

Version newest_driver_for(int sm, const Matrix& matrix) {
  const Architecture* architecture = matrix.architecture(sm);
  const DriverBranch* branch = architecture != nullptr && architecture->last_driver
                                   ? matrix.branch_of(*architecture->last_driver)
                                   : nullptr;
  return (branch != nullptr ? *branch : matrix.drivers.back()).latest;
}

Target target_for_capability(int sm, const Matrix& matrix) {
  const std::string name = "sm_" + std::to_string(sm);
  return {.id = name,
          .name = name,
          .sm = sm,
          .driver = newest_driver_for(sm, matrix),
          .driver_assumed = true,
          .runtime = matrix.default_runtime()};
}

std::vector<Target> one_target_of_each_capability(const Matrix& matrix) {
  std::set<int> capabilities;
  for (const Gpu& gpu : matrix.gpus) {
    const Architecture* architecture = matrix.architecture(gpu.sm);
    if (architecture == nullptr || !architecture->tegra) capabilities.insert(gpu.sm);
  }
  std::vector<Target> targets;
  targets.reserve(capabilities.size());
  for (const int sm : capabilities) targets.push_back(target_for_capability(sm, matrix));
  return targets;
}

Strings gpus_with(int sm, const Matrix& matrix) {
  Strings names;
  for (const Gpu& gpu : matrix.gpus) {
    if (gpu.sm == sm && !gpu.is_from_list) names.push_back(gpu.key);
  }
  return names;
}

std::vector<Version> notable_drivers(const Matrix& matrix, const Version& newest) {
  std::set<Version> drivers;
  for (const DriverBranch& branch : matrix.drivers) drivers.insert(branch.latest);
  for (const CudaRelease& release : matrix.cuda_releases)
    drivers.insert({release.driver, release.min_driver});
  return {drivers.begin(), drivers.upper_bound(newest)};
}

const GpuKind& kind_of(const Target& target, const Matrix& matrix) {
  for (const GpuKind& kind : matrix.gpu_kinds) {
    if (target.gpu ? kind.key == target.gpu->kind : matches_any(kind.names, lower(target.name)))
      return kind;
  }
  return *std::ranges::find(matrix.gpu_kinds, "unknown", &GpuKind::key);
}

bool is_newer_than_matrix(const Version& driver, const Matrix& matrix) {
  return driver.major() > matrix.drivers.back().branch;
}

fatbin::Device device_of(const Target& target, const Matrix& matrix,
                         const Environment& environment) {
  fatbin::Device device{.sm = target.sm, .observed = target.observed};
  const DriverBranch* branch = matrix.branch_of(target.effective_driver());
  if (branch != nullptr && !is_newer_than_matrix(target.effective_driver(), matrix)) {
    device.newest_isa = {branch->ptx_isa.major(), branch->ptx_isa.minor()};
  }
  if (is_on(environment, "CUDA_FORCE_PTX_JIT", "CUDA_FORCE_JIT")) {
    device.jit = fatbin::JitMode::forced;
  } else if (is_on(environment, "CUDA_DISABLE_PTX_JIT", "CUDA_DISABLE_JIT")) {
    device.jit = fatbin::JitMode::disabled;
  }
  for (const Architecture& architecture : matrix.architectures) {
    if (architecture.tegra) device.tegra.insert(architecture.sm);
    if (architecture.renamed_to) device.renamed[architecture.sm] = *architecture.renamed_to;
  }
  return device;
}

}  // namespace imgcheck
