// The engine makes this finding, since it is about a workload and not about its image.
#include "rules/rules.hpp"

namespace imgcheck {

constexpr Rule kNoNode{
    "no-node", "A Kubernetes GPU workload cannot be scheduled on any GPU node of the fleet.",
    "Its node selector, its affinity, or the nodes' taints or resources exclude every GPU node, so "
    "its pods would stay Pending.",
    "Correct the manifest. If an autoscaler would add such a node, put its pool in the fleet "
    "file."};

constexpr Rule kNotJudged{"not-judged", "The verdict is unknown because an input is missing.",
                          "A GPU workload names no image or matches no node, or a node does not "
                          "report its driver and the image would fail on some drivers in use.",
                          "Pass --image or --assume-driver, or add the node pool to the fleet."};

Finding not_judged(std::string subject, const std::string& title, std::string help) {
  return {.rule = &kNotJudged,
          .path = std::move(subject),
          .title = title,
          .help = std::move(help),
          .found = {{"problem", title}},
          .blame = Blame::input};
}

RuleFamily placement_rules() { return {.rules = {&kNoNode, &kNotJudged}}; }

}  // namespace imgcheck
