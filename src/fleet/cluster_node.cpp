#include "fleet/cluster_node.hpp"

#include <cmath>
#include <cstdlib>

#include "machine/spec.hpp"

namespace imgcheck {

const Strings& pool_labels() {
  static const Strings labels = {"cloud.google.com/gke-nodepool", "eks.amazonaws.com/nodegroup",
                                 "karpenter.sh/nodepool", "kubernetes.azure.com/agentpool"};
  return labels;
}

Amounts amounts_in(const Json& table) {
  Amounts amounts;
  for (const auto& entry : table.items()) {
    const std::string quantity = string_of(entry.value());
    char* end = nullptr;
    double amount = std::strtod(quantity.c_str(), &end);
    const std::string_view suffix = end;
    const std::size_t power = suffix.empty()
                                  ? std::string_view::npos
                                  : std::string_view("KMGTPE").find(upper(suffix).front());
    if (suffix == "m") {
      amount /= 1000;
    } else if (power != std::string_view::npos) {
      amount *= std::pow(suffix.ends_with('i') ? 1024 : 1000, static_cast<double>(power + 1));
    }
    amounts[entry.key()] = amount;
  }
  return amounts;
}

bool is_gpu_resource(const std::string& resource, const Matrix& matrix) {
  if (!resource.starts_with("nvidia.com/")) return false;
  const std::string name = lower(resource.substr(resource.find('/') + 1));
  // A GPU that is passed through to virtual machines goes by its chip: GA102GL_A10.
  return matches_any({"*gpu*", "mig-*", "[gat][a-z][0-9][0-9][0-9]*"}, name) ||
         find_gpu(split(name, ".").front(), matrix) != nullptr;
}

ClusterNode ClusterNode::of(const Json& node) {
  const Json& spec = member(node, "spec");
  const Json& status = member(node, "status");
  ClusterNode described{.name = string_at(member(node, "metadata"), "name"),
                        .offered = amounts_in(member(
                            status, status.contains("allocatable") ? "allocatable" : "capacity"))};
  for (const auto& label : member(member(node, "metadata"), "labels").items())
    described.labels[label.key()] = string_of(label.value());
  for (const Json& taint : items_at(spec, "taints"))
    described.taints.push_back(
        {string_at(taint, "key"), string_at(taint, "value"), string_at(taint, "effect")});
  if (is_true(member(spec, "unschedulable")))
    described.taints.push_back({"node.kubernetes.io/unschedulable", "", "NoSchedule"});
  return described;
}

std::string ClusterNode::pool() const {
  for (const std::string& label : pool_labels()) {
    if (labels.contains(label)) return labels.at(label);
  }
  return "";
}

}  // namespace imgcheck
