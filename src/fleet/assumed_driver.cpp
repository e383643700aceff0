#include <algorithm>

#include "fleet/fleet.hpp"
#include "machine/spec.hpp"
#include "util/format.hpp"

namespace imgcheck {
namespace {

Target on_driver(Target target, const std::string& driver, const Matrix& matrix) {
  const Architecture* architecture = matrix.architecture(target.sm);
  if (architecture != nullptr && architecture->tegra) return target;
  const Target example = parse_target(text("sm_{},driver={}", target.sm, driver), matrix);
  target.driver = example.driver;
  target.driver_is_branch = example.driver_is_branch;
  target.driver_assumed = false;
  target.libcuda.reset();
  Strings parts;
  for (const std::string_view part : split(target.id, ",")) {
    if (!trim(part).starts_with("driver=")) parts.emplace_back(part);
  }
  parts.insert(parts.begin() + 1, "driver=" + driver);
  target.id = join(parts, ",");
  return target;
}

}  // namespace

void assume_driver(const std::string& driver, Fleet& fleet, const Matrix& matrix) {
  // Machines that differed only in their drivers are now alike.
  std::vector<Target> merged;
  std::vector<std::size_t> new_positions;
  for (const Target& before : fleet.targets) {
    const Target target = on_driver(before, driver, matrix);
    const auto alike = std::ranges::find_if(
        merged, [&](const Target& one) { return one.id == target.id && one.name == target.name; });
    new_positions.push_back(alike - merged.begin());
    if (alike == merged.end()) {
      merged.push_back(target);
    } else {
      alike->count += target.count;
      alike->nodes.insert(alike->nodes.end(), target.nodes.begin(), target.nodes.end());
    }
  }
  fleet.targets = std::move(merged);
  for (ClusterNode& node : fleet.nodes) {
    for (ClusterNode::Device& device : node.devices) device.target = new_positions[device.target];
  }
  fleet.account.assumed_driver = driver;
  fleet.account.without_driver.clear();
  fleet.account.with_branch_only.clear();
}

}  // namespace imgcheck
