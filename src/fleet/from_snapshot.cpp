// What `imgcheck host --format json` wrote.

#include "fleet/readers.hpp"
#include "util/error.hpp"
#include "util/format.hpp"

namespace imgcheck {

void read_host_snapshot(const std::string& name, const Json& snapshot, FleetBuilder& fleet) {
  if (const std::string schema = string_at(snapshot, "schema"); schema != "1")
    throw Error(
        text("its schema is '{}', and this imgcheck reads schema 1; upgrade imgcheck", schema));
  const std::string node = string_at(snapshot, "node");
  std::vector<Target> models;
  for (const Json& gpu : items_at(snapshot, "gpus")) {
    const std::string capability = string_at(gpu, "compute_capability");
    if (capability == "0.0") continue;  // The driver could not describe it.
    models.push_back(fleet.target_of({node, string_at(gpu, "name"), capability, "",
                                      string_at(snapshot, "driver"), string_at(snapshot, "cpu")}));
  }
  bool is_unwell = false;
  for (const Json& finding : items_at(snapshot, "findings")) {
    if (string_at(finding, "severity") != "error" || string_at(finding, "rule") == "no-gpu")
      continue;
    is_unwell = true;
    fleet.remark(text("{}{}: {}", node.empty() ? "a host" : node,
                      models.empty() ? " is left out" : " was unwell",
                      string_at(finding, "message")));
  }
  if (!models.empty()) {
    fleet.add(std::move(models), name);
    return;
  }
  fleet.leave_out(node.empty() ? name : node, is_unwell ? "its driver did not work" : kNoNvidiaGpu);
}

}  // namespace imgcheck
