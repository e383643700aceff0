// The engine makes this finding, since it is about a workload and not about its image.
#include "rules/rules.hpp"

namespace imgcheck {

constexpr Rule kNoNode{
    "no-node", "A Kubernetes workload asks for a GPU, and fits no node of the fleet that has one.",
    "Its node selector, its affinity, the nodes' taints or what they offer rule out every such "
    "node, so its pods would stay Pending.",
    "Correct the manifest. If an autoscaler would add such a node, put one in the fleet file, or "
    "waive this."};

RuleFamily placement_rules() { return {.rules = {&kNoNode}}; }

}  // namespace imgcheck
