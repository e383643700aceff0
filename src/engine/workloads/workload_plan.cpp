#include "engine/workloads/workload_plan.hpp"

#include <algorithm>

#include "job/shell_state.hpp"
#include "kubernetes/device_selector.hpp"
#include "util/format.hpp"
#include "util/phrases.hpp"

namespace imgcheck {
namespace {

/// JSON on one line is YAML too.
std::string flow_yaml(const Json& value) { return printable(trim(dump(value, -1))); }

std::string place_in_manifest(const WorkloadOrigin& origin) {
  return origin.file == "-" ? "the manifest" : text("{}:{}", origin.file, origin.line);
}

Strings affinity_lines(const Json& terms) {
  Strings lines = {
      "affinity:", "  nodeAffinity:", "    requiredDuringSchedulingIgnoredDuringExecution:",
      "      nodeSelectorTerms:"};
  for (const Json& term : terms) {
    const char* lead = "- ";
    for (const auto& list : term.items()) {
      lines.push_back(text("        {}{}:", std::exchange(lead, "  "), list.key()));
      for (const Json& expression : list.value())
        lines.push_back("            - " + flow_yaml(expression));
    }
  }
  return lines;
}

std::vector<ClusterNode::Device> devices_of(const std::vector<Landing>& landings) {
  std::vector<ClusterNode::Device> devices;
  devices.reserve(landings.size());
  for (const Landing& landing : landings) devices.push_back(*landing.device);
  return devices;
}

bool keep_by_selector(const std::vector<Landing>& running, const std::vector<Landing>& failing,
                      WorkloadOrigin& origin, PlanStep& step) {
  const std::string selector = selector_for(devices_of(running), devices_of(failing));
  if (std::ranges::any_of(failing, [&](const Landing& one) {
        return !one.node->has_slices || selects_device(selector, *one.device) != false;
      }))
    return false;
  origin.device_selector = selector;
  step.title += ", add this to the selectors of its claim's request";
  step.commands = {"- cel:", "    expression: " + flow_yaml(selector)};
  return true;
}

bool keep_by_affinity(const std::vector<Landing>& running, const std::vector<Landing>& failing,
                      const Constraints& constraints, WorkloadOrigin& origin, PlanStep& step) {
  // A node with several models of GPU has to pass with all of them.
  std::set<const ClusterNode*> others;
  std::set<const ClusterNode*> wanted;
  for (const Landing& landing : failing) others.insert(landing.node);
  for (const Landing& landing : running) {
    if (!others.contains(landing.node)) wanted.insert(landing.node);
  }
  if (wanted.empty()) return false;
  // The pods of a DaemonSet have their controller's affinity for one node in place of the
  // template's.
  const bool is_daemon = origin.kind == "DaemonSet" && origin.pointer == "/spec";
  const Json terms =
      narrowed_affinity(is_daemon ? Json() : constraints.affinity_terms,
                        {wanted.begin(), wanted.end()}, {others.begin(), others.end()});
  origin.patch["affinity"]["nodeAffinity"]["requiredDuringSchedulingIgnoredDuringExecution"]
              ["nodeSelectorTerms"] = terms;
  step.title +=
      text(", put this in the pod's spec in {}{}", place_in_manifest(origin),
           constraints.affinity_terms.is_null() ? "" : ", in place of its required node affinity");
  step.commands = affinity_lines(terms);
  return true;
}

}  // namespace

void add_placement_step(const Deployment& deployment, const std::vector<Pool>& pools,
                        const std::set<std::size_t>& failing, SourceResult& source) {
  std::vector<Landing> good;
  std::vector<Landing> bad;
  PlanStep step;
  Strings names;
  for (const auto& [pool, landings] : deployment.pools) {
    const Target& target = pools[pool].target;
    std::ranges::copy(landings, std::back_inserter(failing.contains(pool) ? bad : good));
    if (failing.contains(pool)) {
      step.targets.push_back({target.id, target.name});
    } else if (!landings.empty()) {
      add_once(names, target.name);
    }
  }
  if (good.empty() || bad.empty() || !source.workload) return;
  const Constraints& constraints = deployment.workload->constraints;
  step.title = text("to keep it on the {} of {} where it runs", good.size() == 1 ? "node" : "nodes",
                    listed(names));
  if (!(constraints.claims_gpus && keep_by_selector(good, bad, *source.workload, step)) &&
      !keep_by_affinity(good, bad, constraints, *source.workload, step))
    return;
  if (!source.plan.empty())
    source.plan.front().title.insert(0, "or, to run it on the other nodes too, ");
  source.plan.insert(source.plan.begin(), std::move(step));
}

void move_variables_to_manifest(const GpuContainer& container, SourceResult& source) {
  const auto move_from = [&](Action& action) {
    Strings lines;
    for (std::string& command : action.commands) {
      const std::string name(command.starts_with("ENV ")
                                 ? split(std::string_view(command).substr(4), "=").front()
                                 : "");
      if (container.environment.find(name) == nullptr || !source.workload) {
        lines.push_back(std::move(command));
        continue;
      }
      lines.push_back(
          printable(text("# in the container's env in {}:", place_in_manifest(*source.workload))));
      ShellState pod = ShellState::with(container.environment);
      const std::string written = command.substr(name.size() + 5);
      const ShellExpander shell{pod, [](std::string_view) { return ShellValue(); }};
      lines.push_back(
          "- " + flow_yaml({{"name", name}, {"value", shell.value(written).value_or(written)}}));
    }
    action.commands = std::move(lines);
  };
  for (PlanStep& step : source.plan) {
    move_from(step);
    std::ranges::for_each(step.alternatives, move_from);
  }
}

}  // namespace imgcheck
