// A node, by the labels of NVIDIA's GPU Feature Discovery, or failing those by its cloud's.

#include "machine/fleet_readers.hpp"
#include "machine/spec.hpp"
#include "util/error.hpp"
#include "util/format.hpp"

namespace imgcheck {
namespace {

std::string first_label(const Json& labels, const Strings& names) {
  for (const std::string& name : names) {
    if (const std::string value = string_at(labels, name); !trim(value).empty())
      return std::string(trim(value));
  }
  return "";
}

std::string driver_of_node(const Json& labels) {
  if (std::string full = first_label(labels, {"nvidia.com/cuda.driver-version.full"});
      !full.empty())
    return full;
  Strings parts;
  for (const auto& [name, older] :
       {std::pair("major", "major"), {"minor", "minor"}, {"revision", "rev"}}) {
    const std::string part = first_label(labels, {text("nvidia.com/cuda.driver-version.{}", name),
                                                  text("nvidia.com/cuda.driver.{}", older)});
    if (part.empty()) break;
    parts.push_back(part);
  }
  return join(parts, ".");
}

bool offers_gpus(const Json& node) {
  for (const auto& resource : member(member(node, "status"), "capacity").items()) {
    if (resource.key().starts_with("nvidia.com/") && string_of(resource.value()) != "0")
      return true;
  }
  return false;
}

}  // namespace

void read_kubernetes_node(const Json& node, const Matrix& matrix, Fleet& fleet) {
  const Json& labels = member(member(node, "metadata"), "labels");
  Machine machine{string_at(member(node, "metadata"), "name")};
  const std::string product =
      first_label(labels, {"nvidia.com/gpu.product", "cloud.google.com/gke-accelerator",
                           "karpenter.k8s.aws/instance-gpu-name", "k8s.amazonaws.com/accelerator"});
  machine.gpu = product.substr(0, std::min(product.find("-MIG-"), product.find("-SHARED")));
  if (const std::string major = first_label(labels, {"nvidia.com/gpu.compute.major"});
      !major.empty())
    machine.capability = major + "." + first_label(labels, {"nvidia.com/gpu.compute.minor"});
  machine.instance_type =
      first_label(labels, {"node.kubernetes.io/instance-type", "beta.kubernetes.io/instance-type"});
  machine.driver = driver_of_node(labels);
  machine.cpu = first_label(labels, {"kubernetes.io/arch", "beta.kubernetes.io/arch"});
  for (const Runtime& runtime : matrix.runtimes) {
    if (labels.contains(runtime.node_label)) machine.runtime = runtime.key;
  }

  const bool is_described = !machine.capability.empty() ||
                            find_gpu(machine.gpu, matrix) != nullptr ||
                            is_instance_type(machine.instance_type, matrix);
  const bool has_gpu = offers_gpus(node) || labels.contains("nvidia.com/gpu.product") ||
                       string_at(labels, "nvidia.com/gpu.present") == "true" ||
                       machine.gpu.starts_with("nvidia");
  if (!is_described && !has_gpu) return;
  try {
    if (!is_described && machine.gpu.empty())
      throw UsageError(
          "it has a GPU, and no label says which; install GPU Feature Discovery, or leave it out "
          "with kubectl's -l");
    fleet.targets.push_back(target_of_machine(machine, matrix));
  } catch (const UsageError& error) {
    throw UsageError(text("node {}: {}", machine.node, error.what()));
  }
}

}  // namespace imgcheck
