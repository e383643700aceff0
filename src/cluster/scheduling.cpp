// These are the filters of kube-scheduler that do not depend on the other pods.
#include "cluster/scheduling.hpp"

#include <algorithm>
#include <charconv>

#include "cluster/device_selector.hpp"
#include "util/format.hpp"

namespace imgcheck {
namespace {

std::optional<long long> whole_number(const std::string& digits) {
  long long number = 0;
  const char* end = digits.data() + digits.size();
  const auto [stop, error] = std::from_chars(digits.data(), end, number);
  return stop == end && error == std::errc() ? std::optional(number) : std::nullopt;
}

/// `value` is null for a label that the node lacks.
bool meets_expression(const Json& expression, const std::string* value) {
  const std::string relation = string_at(expression, "operator");
  const Json::array_t& values = items_at(expression, "values");
  const bool is_listed = value != nullptr && std::ranges::any_of(values, [&](const Json& one) {
                           return string_of(one) == *value;
                         });
  if (relation == "In" || relation == "NotIn") return is_listed == (relation == "In");
  if (relation == "Exists" || relation == "DoesNotExist")
    return (value != nullptr) == (relation == "Exists");
  if (value == nullptr || values.size() != 1) return false;
  const auto own = whole_number(*value);
  const auto bound = whole_number(string_of(values.front()));
  return own && bound &&
         ((relation == "Gt" && *own > *bound) || (relation == "Lt" && *own < *bound));
}

const std::string* label_of_node(const ClusterNode& node, std::string_view key) {
  const auto found = node.labels.find(key);
  return found != node.labels.end() ? &found->second : nullptr;
}

/// An empty term matches no node.
bool meets_term(const Json& term, const ClusterNode& node) {
  const Json::array_t& of_labels = items_at(term, "matchExpressions");
  const Json::array_t& of_name = items_at(term, "matchFields");
  return (!of_labels.empty() || !of_name.empty()) &&
         std::ranges::all_of(of_labels,
                             [&](const Json& one) {
                               return meets_expression(one,
                                                       label_of_node(node, string_at(one, "key")));
                             }) &&
         std::ranges::all_of(of_name,
                             [&](const Json& one) { return meets_expression(one, &node.name); });
}

bool tolerates(const Json& toleration, const Taint& taint) {
  const std::string effect = string_at(toleration, "effect");
  const std::string key = string_at(toleration, "key");
  return (effect.empty() || effect == taint.effect) && (key.empty() || key == taint.key) &&
         (string_at(toleration, "operator") == "Exists" ||
          string_at(toleration, "value") == taint.value);
}

std::string refusal_by_labels(const Constraints& pod, const ClusterNode& node) {
  // A node that only a ResourceSlice names has no labels to go by.
  if (node.labels.empty()) return "";
  for (const auto& wanted : pod.node_selector.items()) {
    const std::string* value = label_of_node(node, wanted.key());
    if (value == nullptr || *value != string_of(wanted.value()))
      return text("no label {}={}", wanted.key(), string_of(wanted.value()));
  }
  const bool has_affinity = pod.affinity_terms.is_null() ||
                            std::ranges::any_of(pod.affinity_terms, [&](const Json& term) {
                              return meets_term(term, node);
                            });
  return has_affinity ? "" : "no term of the node affinity holds";
}

std::string refusal_by_taints(const Constraints& pod, const ClusterNode& node) {
  for (const Taint& taint : node.taints) {
    if (taint.effect != "PreferNoSchedule" &&
        std::ranges::none_of(pod.tolerations,
                             [&](const Json& one) { return tolerates(one, taint); }))
      return text("the taint {} is not tolerated", taint.key);
  }
  return "";
}

std::string refusal_by_resources(const Constraints& pod, const ClusterNode& node) {
  for (const auto& [resource, amount] : pod.requests) {
    const auto offered = node.offered.find(resource);
    // A fleet file that was cut down to the GPUs says nothing of processors and memory.
    const bool is_lacking = offered != node.offered.end()
                                ? offered->second < amount
                                : amount > 0 && contains(resource, "/") && !node.offered.empty();
    if (is_lacking) return text("too little {}", resource);
  }
  return "";
}

std::string refusal(const Constraints& pod, const ClusterNode& node) {
  if (!pod.node_name.empty() && pod.stays_on_its_node)
    return node.name == pod.node_name ? "" : text("the pod is bound to {}", pod.node_name);
  for (const auto filter : {refusal_by_labels, refusal_by_taints, refusal_by_resources}) {
    if (std::string reason = filter(pod, node); !reason.empty()) return reason;
  }
  return "";
}

}  // namespace

Reach place(const Constraints& constraints, const std::vector<ClusterNode>& nodes) {
  // Without any ResourceSlice, the fleet file does not say which nodes take claims.
  const bool needs_slices =
      constraints.claims_gpus && std::ranges::any_of(nodes, &ClusterNode::has_slices);
  Reach placement;
  for (const ClusterNode& node : nodes) {
    const std::size_t before = placement.landings.size();
    const std::string reason = refusal(constraints, node);
    for (const ClusterNode::Device& device : node.devices) {
      const auto selects_it = [&](const std::string& expression) {
        return selects_device(expression, device) != false;
      };
      if (reason.empty() &&
          (!needs_slices ||
           (node.has_slices && std::ranges::all_of(constraints.device_selectors, selects_it))))
        placement.landings.push_back({&node, &device});
    }
    if (placement.landings.size() == before)
      ++placement.refusals[reason.empty() ? "no device meets the claim" : reason];
  }
  return placement;
}

}  // namespace imgcheck
