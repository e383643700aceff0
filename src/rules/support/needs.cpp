#include "rules/support/needs.hpp"
#include "analysis/runtimes.hpp"
#include "inventory/inventory_fields.hpp"
#include "rules/support/need_remedies.hpp"
#include "util/format.hpp"

namespace imgcheck {
namespace {

using Status = NeedLookup::Status;

bool applies(const Need& need, const FeatureUse& use, const Context& context) {
  const auto has_sign = [&](const File* file) {
    return std::ranges::any_of(file->binary->signs, [&](Sign sign) {
      return names_of(sign).at(static_cast<std::size_t>(sign)) == need.for_sign;
    });
  };
  const auto is_installed_so = [&](const Package* package) {
    return (package->kind == PackageKind::conda ? "conda" : package->installer) ==
           need.installed_with;
  };
  if (!need.for_sign.empty() &&
      std::ranges::none_of(context.catalog.components, [&](const Component& one) {
        return (one.name == use.name || use.is_of(one.package)) &&
               std::ranges::any_of(one.all_files, has_sign);
      }))
    return false;
  if (!need.installed_with.empty() && std::ranges::none_of(use.packages, is_installed_so))
    return false;
  return need.gpus.allows(context.target.sm) && allows(need.for_versions, use.version);
}

/// On this host, the driver's library is there or it is not. Elsewhere the container's variable
/// decides what is mounted.
NeedLookup judge_capability(const Need& need, const NeedLookup& recorded, const Context& context) {
  if (context.is_live()) return need.names.empty() ? NeedLookup() : recorded;
  if (!context.target.runtime.reads_variables) return {.status = Status::met};
  if (context.inventory.root_kind == RootKind::loose_files) return {};
  const std::string setting = context.inventory.environment.get("NVIDIA_DRIVER_CAPABILITIES");
  const Strings given = driver_capabilities(context.target.runtime, context.inventory.environment);
  return {
      .status = has(given, "all") || has(given, need.capability) ? Status::met : Status::unusable,
      .problem = setting};
}

/// nvcc has to know the GPU, and some packages refuse one that is not from their framework's CUDA.
NeedLookup judge_release(const Need& need, NeedLookup lookup, const FeatureUse& use,
                         const Context& context) {
  if (!lookup.cuda) return lookup;
  const Architecture* gpu = context.matrix.architecture(context.target.sm);
  const std::string origin = "is from CUDA " + lookup.cuda->str();
  const auto wanted = cuda_beside(use, context);
  if (need.is_for_same_cuda && wanted && wanted->major() != lookup.cuda->major()) {
    lookup.problem = text("{}, while the framework is built for CUDA {}", origin, wanted->major());
  } else if (gpu != nullptr && gpu->first_cuda && *lookup.cuda < gpu->first_cuda->first(2)) {
    lookup.problem = text("{}, which is too old for sm_{}", origin, gpu->sm);
  } else if (gpu != nullptr && gpu->last_cuda && lookup.cuda->major() > gpu->last_cuda->major()) {
    lookup.problem = text("{}, which no longer supports sm_{}", origin, gpu->sm);
  } else {
    return lookup;
  }
  lookup.status = Status::unusable;
  return lookup;
}

NeedLookup judge(const Need& need, const FeatureUse& use, const Context& context) {
  // A compat driver brings no video or graphics libraries, so the host's own driver counts.
  if (need.kind == Need::Kind::driver)
    return {.status = context.target.driver >= need.driver ? Status::met : Status::unusable};
  if (need.kind == Need::Kind::runtime)
    return {
        .status = has(need.refused, context.target.runtime.key) ? Status::unusable : Status::met,
        .problem = context.target.runtime.title};
  const NeedLookup* recorded = context.linkage.lookup_of(need.key, use.home());
  if (recorded == nullptr) return {};
  return need.kind == Need::Kind::capability ? judge_capability(need, *recorded, context)
                                             : judge_release(need, *recorded, use, context);
}

/// What stands in the way of one need: the need itself, or else the parts that come with it.
std::vector<NeedOutcome> obstacles_to(const Need& need, const FeatureUse& use,
                                      const Context& context) {
  if (NeedLookup lookup = judge(need, use, context); lookup.status != Status::met)
    return {{&need, std::move(lookup)}};
  std::vector<NeedOutcome> obstacles;
  for (const Need& part : context.matrix.needs) {
    const NeedLookup* lookup =
        part.part_of == need.key ? context.linkage.lookup_of(part.key, use.home()) : nullptr;
    if (lookup != nullptr && lookup->status != Status::met && applies(part, use, context))
      obstacles.push_back({&part, *lookup});
  }
  return obstacles;
}

/// One alternative that is met is enough, and one that is unknown leaves the answer unknown.
/// Otherwise the first is reported.
std::vector<NeedOutcome> obstacles_to_all(const Strings& alternatives, const FeatureUse& use,
                                          const Context& context) {
  std::vector<NeedOutcome> reported;
  for (const std::string& key : alternatives) {
    const Need& need = *context.matrix.need(key);
    if (!applies(need, use, context)) {
      // The later alternatives only stand in for the first.
      if (key == alternatives.front()) return {};
      continue;
    }
    std::vector<NeedOutcome> obstacles = obstacles_to(need, use, context);
    if (obstacles.empty()) return {};
    if (reported.empty() || obstacles.front().lookup.status == Status::unknown)
      reported = std::move(obstacles);
  }
  return reported;
}

}  // namespace

std::vector<NeedOutcome> unmet_needs(const FeatureUse& use, const Context& context) {
  std::vector<NeedOutcome> unmet;
  for (const Strings& alternatives : use.feature->needs) {
    for (NeedOutcome& outcome : obstacles_to_all(alternatives, use, context))
      unmet.push_back(std::move(outcome));
  }
  return unmet;
}

const FeatureUse* feature_that_runs(const Compiler& compiler, const Package& package,
                                    const Context& context) {
  return most_important(context.features_of(&package), [&](const FeatureUse& use) {
    return !use.is_off() && std::ranges::any_of(use.feature->needs, [&](const Strings& keys) {
      const Need& need = *context.matrix.need(keys.front());
      return need.compiler == compiler.key && applies(need, use, context);
    });
  });
}

}  // namespace imgcheck
