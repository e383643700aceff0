// A pod's spec is known by its list of containers, wherever it lies in a document. So custom
// resources need no code of their own.
#include "cluster/workload.hpp"

#include <algorithm>

#include "cluster/device_selector.hpp"
#include "cluster/pod_environment.hpp"
#include "util/format.hpp"
#include "util/yaml.hpp"

namespace imgcheck {
namespace {

/// A limit with no request is the request too.
Amounts requests_of(const Json& container) {
  Amounts requests = amounts_in(member(member(container, "resources"), "requests"));
  requests.merge(amounts_in(member(member(container, "resources"), "limits")));
  return requests;
}

/// KServe has its predictor's main container beside the list, as `model`.
bool has_kserve_model(const Json& spec) { return member(spec, "model").contains("resources"); }

std::vector<const Json*> main_containers(const Json& spec) {
  std::vector<const Json*> containers;
  for (const Json& container : items_at(spec, "containers")) containers.push_back(&container);
  if (has_kserve_model(spec)) containers.push_back(&spec["model"]);
  return containers;
}

/// Init containers run one at a time, beside the sidecars that started before them.
Amounts requests_of_pod(const Json& spec) {
  Amounts running;
  Amounts peak;
  const auto start = [&](const Json& container, bool keeps_running) {
    for (const auto& [resource, amount] : requests_of(container)) {
      peak[resource] = std::max(peak[resource], running[resource] + amount);
      if (keeps_running) running[resource] += amount;
    }
  };
  for (const Json& container : items_at(spec, "initContainers"))
    start(container, string_at(container, "restartPolicy") == "Always");
  for (const Json* container : main_containers(spec)) start(*container, true);
  return peak;
}

/// The controller of a DaemonSet adds these to each pod.
void add_daemon_tolerations(Json& tolerations) {
  for (const char* taint : {"not-ready", "unreachable", "disk-pressure", "memory-pressure",
                            "pid-pressure", "unschedulable"}) {
    const bool evicts =
        std::string_view(taint) == "not-ready" || std::string_view(taint) == "unreachable";
    tolerations.push_back({{"key", text("node.kubernetes.io/{}", taint)},
                           {"operator", "Exists"},
                           {"effect", evicts ? "NoExecute" : "NoSchedule"}});
  }
}

class WorkloadFinder {
 public:
  WorkloadFinder(const ClusterObject& object, const ClusterObjects& objects, const Matrix& matrix,
                 std::vector<Workload>& found)
      : object_(object), objects_(objects), matrix_(matrix), found_(found) {}

  void search(const Json& value, const Json& parent, const Json::json_pointer& pointer) {
    if (member(value, "containers").is_array() || has_kserve_model(value))
      return add_pod(value, parent, pointer);
    for (const auto& item : value.items()) {
      if (item.value().is_structured() && item.key() != "status" && item.key() != "metadata")
        search(item.value(), value, pointer / item.key());
    }
  }

 private:
  void add_pod(const Json& spec, const Json& pod_template, const Json::json_pointer& pointer) {
    Workload workload{object_.kind, object_.name,        object_.space,
                      object_.file, pointer.to_string(), constraints_of(spec)};
    for (const Json& owner : items_at(member(object_.json, "metadata"), "ownerReferences")) {
      if (object_.kind != "Pod" || !is_true(member(owner, "controller"))) continue;
      workload.kind = string_at(owner, "kind");
      workload.name = string_at(owner, "name");
      workload.constraints.stays_on_its_node = workload.kind == "Node";
    }
    std::vector<const Json*> containers = main_containers(spec);
    for (const Json& container : items_at(spec, "initContainers")) containers.push_back(&container);
    for (const Json* one : containers) {
      GpuContainer container{one->contains("name") ? string_at(*one, "name") : "model",
                             string_at(*one, "image"),
                             parse_unsigned(string_at(*one, kLineMember)).value_or(1)};
      const auto is_gpu = [&](const auto& request) {
        return request.second > 0 && is_gpu_resource(request.first, matrix_);
      };
      if (!claims_gpu(*one, spec, workload.constraints, container) &&
          std::ranges::none_of(requests_of(*one), is_gpu))
        continue;
      read_pod_environment(*one, object_, objects_, matrix_, container);
      for (const Json& mount : items_at(*one, "volumeMounts"))
        container.mount_paths.push_back(string_at(mount, "mountPath"));
      container.uses = uses_of(container.name, pod_template);
      workload.containers.push_back(std::move(container));
    }
    if (!workload.containers.empty()) found_.push_back(std::move(workload));
  }

  Constraints constraints_of(const Json& spec) const {
    const Json& required = member(member(member(spec, "affinity"), "nodeAffinity"),
                                  "requiredDuringSchedulingIgnoredDuringExecution");
    Constraints constraints{.node_selector = member(spec, "nodeSelector"),
                            .requests = requests_of_pod(spec),
                            .node_name = string_at(spec, "nodeName")};
    if (!required.is_null()) constraints.affinity_terms = items_at(required, "nodeSelectorTerms");
    constraints.tolerations = items_at(spec, "tolerations");
    if (object_.kind == "DaemonSet") add_daemon_tolerations(constraints.tolerations);
    return constraints;
  }

  /// The annotation for one container outranks that for all, and the pod's that of its controller.
  std::string uses_of(const std::string& container, const Json& pod_template) const {
    for (const std::string& key : {"imgcheck/uses." + container, std::string("imgcheck/uses")}) {
      for (const Json* holder : {&pod_template, &object_.json}) {
        const Json& annotations = member(member(*holder, "metadata"), "annotations");
        if (annotations.contains(key)) return string_at(annotations, key);
      }
    }
    return "";
  }

  /// Gives the spec of a ResourceClaim or of its template, if the input has it.
  const Json* claim_named(const std::string& name, const Json& spec) const {
    for (const Json& claim : items_at(spec, "resourceClaims")) {
      if (string_at(claim, "name") != name) continue;
      if (const Json* pattern = objects_.find(
              "ResourceClaimTemplate", string_at(claim, "resourceClaimTemplateName"), object_))
        return &member(member(*pattern, "spec"), "spec");
      if (const Json* shared =
              objects_.find("ResourceClaim", string_at(claim, "resourceClaimName"), object_))
        return &member(*shared, "spec");
    }
    return nullptr;
  }

  /// A claim that the input lacks is taken for a GPU's.
  bool claims_gpu(const Json& container, const Json& spec, Constraints& constraints,
                  GpuContainer& out) const {
    bool is_gpu = false;
    for (const Json& use : items_at(member(container, "resources"), "claims")) {
      const Json* claim = claim_named(string_at(use, "name"), spec);
      if (claim == nullptr) {
        is_gpu = true;
        out.unchecked.push_back({"claim " + string_at(use, "name"), UncheckedFile::kSelector,
                                 "it is not in the input, so it is taken to allow any GPU"});
        continue;
      }
      for (const Json& request : items_at(member(*claim, "devices"), "requests"))
        is_gpu = add_request(request, constraints, out) || is_gpu;
    }
    constraints.claims_gpus = constraints.claims_gpus || is_gpu;
    return is_gpu;
  }

  static bool add_request(const Json& request, Constraints& constraints, GpuContainer& out) {
    // The first versions of the API have no `exactly`. A list of choices may lead to any of them.
    const Json& exact = request.contains("exactly") ? request["exactly"] : request;
    const auto is_for_gpus = [](const Json& one) {
      return matches_any({"*gpu*", "mig.*"}, string_at(one, "deviceClassName")) &&
             !matches_any({"*amd*", "*intel*"}, string_at(one, "deviceClassName"));
    };
    if (!is_for_gpus(exact))
      return std::ranges::any_of(items_at(request, "firstAvailable"), is_for_gpus);
    for (const Json& selector : items_at(exact, "selectors")) {
      const std::string expression = string_at(member(selector, "cel"), "expression");
      if (selects_device(expression, {}).has_value()) {
        add_once(constraints.device_selectors, expression);
      } else {
        out.unchecked.push_back(
            {"a selector of request " + string_at(request, "name"), UncheckedFile::kSelector,
             "its expression is not understood, so it is taken to allow any GPU"});
      }
    }
    return true;
  }

  const ClusterObject& object_;
  const ClusterObjects& objects_;
  const Matrix& matrix_;
  std::vector<Workload>& found_;
};

}  // namespace

std::vector<Workload> find_workloads(const Manifests& manifests, const Matrix& matrix) {
  ClusterObjects objects;
  for (const auto& [name, contents] : manifests.files) objects.add_file(name, contents);
  std::vector<Workload> found;
  for (const ClusterObject& object : objects.all()) {
    const bool has_ended =
        object.kind == "Pod" &&
        has(Strings{"Succeeded", "Failed"}, string_at(member(object.json, "status"), "phase"));
    // A Deployment keeps its earlier revisions as ReplicaSets with no pods.
    const bool is_history =
        object.kind == "ControllerRevision" ||
        (object.kind == "ReplicaSet" && string_at(member(object.json, "spec"), "replicas") == "0");
    if (!has_ended && !is_history && object.kind != "CustomResourceDefinition")
      WorkloadFinder(object, objects, matrix, found)
          .search(object.json, Json(), Json::json_pointer());
  }
  return found;
}

}  // namespace imgcheck
