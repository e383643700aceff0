// What `imgcheck host --format json` wrote.

#include "machine/fleet_readers.hpp"
#include "util/error.hpp"
#include "util/format.hpp"

namespace imgcheck {

void read_host_snapshot(const Json& snapshot, const Matrix& matrix, Fleet& fleet) {
  if (const std::string schema = string_at(snapshot, "schema"); schema != "1")
    throw UsageError(
        text("its schema is '{}', and this imgcheck reads schema 1; upgrade imgcheck", schema));
  const std::string node = string_at(snapshot, "node");
  Strings models;
  for (const Json& gpu : items_at(snapshot, "gpus")) {
    const std::string capability = string_at(gpu, "compute_capability");
    if (capability == "0.0") continue;  // The driver could not describe it.
    Target target = target_of_machine({node, string_at(gpu, "name"), capability, "",
                                       string_at(snapshot, "driver"), string_at(snapshot, "cpu")},
                                      matrix);
    if (has(models, target.id)) continue;
    models.push_back(target.id);
    fleet.targets.push_back(std::move(target));
  }
  for (const Json& finding : items_at(snapshot, "findings")) {
    if (string_at(finding, "severity") != "error" || string_at(finding, "rule") == "no-gpu")
      continue;
    fleet.remarks.push_back(text("{}{}: {}", node.empty() ? "a host" : node,
                                 models.empty() ? " is left out" : " was unwell",
                                 string_at(finding, "message")));
  }
}

}  // namespace imgcheck
