#include "machine/fleet.hpp"

#include "machine/fleet_readers.hpp"
#include "machine/spec.hpp"
#include "util/error.hpp"
#include "util/files.hpp"
#include "util/format.hpp"
#include "util/path.hpp"

namespace imgcheck {
namespace {

void read_fleet_json(const Json& json, const Matrix& matrix, Fleet& fleet) {
  const std::string kind = string_at(json, "kind");
  if (json.is_array() || json.contains("items")) {
    for (const Json& item : json.is_array() ? json : member(json, "items"))
      read_fleet_json(item, matrix, fleet);
  } else if (kind == "host") {
    read_host_snapshot(json, matrix, fleet);
  } else if (kind == "Node" || (kind.empty() && json.contains("metadata"))) {
    read_kubernetes_node(json, matrix, fleet);
  } else {
    throw UsageError(
        "it is neither the output of kubectl get nodes -o json nor of imgcheck host --format json");
  }
}

bool is_toml(const std::string& name, std::string_view document) {
  for (const std::string_view line : words(document, "\r\n")) {
    if (!trim(line).empty() && !trim(line).starts_with('#'))
      return trim(line).starts_with('[') || (contains(line, "=") && !line.starts_with("sep="));
  }
  return name.ends_with(".toml");
}

bool is_json(std::string_view document) {
  return document.starts_with('{') ||
         (document.starts_with('[') && trim(document.substr(1)).starts_with('{'));
}

void add_or_count(std::vector<Target>& targets, Target target) {
  const auto alike = std::find_if(targets.begin(), targets.end(), [&](const Target& other) {
    return other.id == target.id && other.name == target.name;
  });
  if (alike == targets.end()) {
    targets.push_back(std::move(target));
  } else {
    alike->count += target.count;
    alike->nodes.insert(alike->nodes.end(), target.nodes.begin(), target.nodes.end());
  }
}

}  // namespace

std::optional<std::size_t> parse_count(const std::string& written) {
  const auto count = written.empty() ? 1 : parse_unsigned(written);
  return count >= 1U && count <= 1'000'000U ? count : std::nullopt;
}

Target target_of_machine(const Machine& machine, const Matrix& matrix) {
  // A spreadsheet turns 8.0 into 8, or into 8,0.
  const std::string written = replace_all(machine.capability, ",", ".");
  const auto sm = parse_capability(contains(written, ".") ? written : written + ".0");
  if (!sm && !written.empty())
    throw UsageError(text("'{}' is not a compute capability such as 8.6", machine.capability));
  const Gpu* gpu = find_gpu(machine.gpu, matrix);
  if (gpu != nullptr && sm && gpu->sm != *sm) gpu = nullptr;

  std::string spec = machine.gpu.empty() ? machine.instance_type : machine.gpu;
  if (gpu != nullptr || sm) spec = gpu != nullptr ? lower(gpu->key) : text("sm_{}", *sm);
  if (gpu == nullptr && !sm && is_instance_type(machine.instance_type, matrix))
    spec = machine.instance_type;
  for (const auto& [key, value] :
       {std::pair("driver", machine.driver),
        {"cpu", machine.cpu == "amd64" ? "x86_64" : replace_all(machine.cpu, "arm64", "aarch64")},
        {"runtime", machine.runtime}}) {
    if (!value.empty()) spec += text(",{}={}", key, replace_all(value, ",", "."));
  }
  Target target = parse_target(spec, matrix);
  if (sm) target.verified = true;
  if (gpu == nullptr && sm && !machine.gpu.empty()) target.name = machine.gpu;
  if (!machine.node.empty()) target.nodes = {machine.node};
  const auto count = parse_count(machine.count);
  if (!count) throw UsageError(text("'{}' is not a count of machines", machine.count));
  target.count = *count;
  return target;
}

Fleet parse_fleet(const std::string& name, std::string_view document, const Matrix& matrix) {
  Fleet fleet;
  if (trim(document).empty()) throw UsageError(name + ": it is empty");
  if (trim(document).starts_with("apiVersion:"))
    throw UsageError(name + ": it is YAML; use kubectl get nodes -o json");
  if (!is_json(trim(document))) {
    (is_toml(name, document) ? read_fleet_toml : read_fleet_csv)(name, document, matrix, fleet);
    return fleet;
  }
  try {
    // `kubectl logs` and `srun` put the snapshots of many nodes one after the other.
    for_each_json_document(document, [&](const Json& one) { read_fleet_json(one, matrix, fleet); });
  } catch (const Error& error) {
    throw UsageError(text("{}: {}", name, error.what()));
  }
  return fleet;
}

Fleet load_fleet(const Strings& paths, const Matrix& matrix) {
  Fleet fleet;
  for (const std::string& path : paths) {
    Strings files = files_in(path);
    std::erase_if(files, [](const std::string& file) {
      return !matches_any({"*.json", "*.toml", "*.csv"}, file);
    });
    for (const std::string& file : files.empty() ? Strings{path} : files) {
      Fleet part = parse_fleet(file, read_text_file(file, 256), matrix);
      for (Target& target : part.targets) add_or_count(fleet.targets, std::move(target));
      fleet.remarks.insert(fleet.remarks.end(), part.remarks.begin(), part.remarks.end());
    }
  }
  if (fleet.targets.empty() && !paths.empty())
    throw UsageError(join(paths, ", ") + ": no machine in it has an NVIDIA GPU");
  return fleet;
}

}  // namespace imgcheck
