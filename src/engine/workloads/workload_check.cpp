#include "engine/workloads/workload_check.hpp"

#include <algorithm>
#include <deque>
#include <mutex>

#include "analysis/runtimes.hpp"
#include "engine/feature_names.hpp"
#include "engine/image_inventories.hpp"
#include "engine/workloads/workload_plan.hpp"
#include "judge/alike_findings.hpp"
#include "judge/driver_search.hpp"
#include "locate/locate.hpp"
#include "plan/planner.hpp"
#include "rules/rules.hpp"
#include "util/format.hpp"
#include "util/parallel.hpp"
#include "util/path.hpp"
#include "util/phrases.hpp"

namespace imgcheck {
namespace {

/// One GPU container of a deployment: a row of the report.
struct Row {
  const Deployment* deployment = nullptr;
  const GpuContainer* container = nullptr;
  Strings uses;
  SourceResult source;
  /// The keys are positions of pools.
  std::map<std::size_t, TargetResult> results;
};

/// "ml/deployment/train", with the container's name where the pod has several that use GPUs.
std::string name_of_row(const Deployment& deployment, const GpuContainer& container) {
  const Workload& workload = *deployment.workload;
  return text("{}{}/{}{}{}", workload.space.empty() ? "" : workload.space + "/",
              lower(workload.kind), workload.name,
              workload.kind == "Pod" && deployment.count > 1
                  ? text(" and {} more", deployment.count - 1)
                  : "",
              workload.containers.size() > 1 ? text(" ({})", container.name) : "");
}

TargetResult unplaced(const Deployment& deployment) {
  Finding finding{.rule = &kNoNode,
                  .title = "the workload cannot be scheduled on any GPU node",
                  .symptom = "a pod that stays Pending"};
  for (const auto& [reason, nodes] : deployment.refusals)
    finding.details.push_back(text("{}: {}", counted(nodes, "node"), reason));
  finding.found = {{"refusals", join(finding.details, "; ")}};
  finding.help =
      "correct the manifest, or add to the fleet the pool that an autoscaler would start";
  return {.findings = {std::move(finding)}};
}

/// The scheduler knows nothing of an image's platforms, so the pod does land there.
TargetResult without_platform(const Target& target, Cpu cpu, const OpenSource& image) {
  return {.target = target,
          .cpu = cpu,
          .findings = {{.rule = &kWrongCpu,
                        .title = text("{} has no platform {}", image.name(), platform_of(cpu)),
                        .symptom = "no match for platform in manifest",
                        .help = "publish the image for that platform too",
                        .required = {{"cpu", name_of(cpu)}}}}};
}

void add_hiding_volumes(const GpuContainer& container, const Inventory& inventory,
                        std::vector<UncheckedFile>& unchecked) {
  const std::string searched =
      inventory.environment.get("LD_LIBRARY_PATH") + ":" + container.environment.get("PYTHONPATH");
  for (const std::string& written : container.job.mounts) {
    const std::string path = normal_path(written);
    const auto is_below = [&](std::string_view other) { return is_within(other, path); };
    if (std::ranges::any_of(inventory.files, [&](const File& file) {
          return is_below(file.path) || is_below(file.real_path);
        })) {
      unchecked.push_back(
          {path, UncheckedFile::kVolume, "a volume is mounted over libraries of the image"});
    } else if (std::ranges::any_of(words(searched, ":"), is_below)) {
      unchecked.push_back(
          {path, UncheckedFile::kVolume, "a volume is mounted on the library search path"});
    }
  }
}

class WorkloadCheck {
 public:
  WorkloadCheck(const WorkloadRequest& workloads, const Fleet& fleet, const CheckRequest& request,
                const SourceReader& reader)
      : workloads_(workloads),
        fleet_(fleet),
        request_(request),
        reader_(reader),
        deployments_(workloads.workloads.with_gpu, fleet) {}

  Result run() {
    Result result{.fail_on = request_.fail_on, .is_of_workloads = true};
    make_rows();
    std::map<std::string, std::vector<Row*>> by_image;
    for (Row& row : rows_) {
      if (!row.deployment->pools.empty() && !image_of(row).empty())
        by_image[image_of(row)].push_back(&row);
    }
    const std::vector<std::pair<std::string, std::vector<Row*>>> images(by_image.begin(),
                                                                        by_image.end());
    parallel_for(images.size(), std::min(reader_.options().jobs, 4U), [&](std::size_t index) {
      check_image(images[index].first, images[index].second);
    });
    add_placement_steps();

    for (Row& row : rows_) {
      if (row.results.empty()) add_unjudged(row);
      for (auto& [pool, target] : row.results)
        result.targets.emplace_back(std::move(target)).source = result.sources.size();
      result.sources.push_back(std::move(row.source));
    }
    result.remarks = remarks();
    result.waivers = request_.waivers.uses_in(result);
    return result;
  }

 private:
  Strings remarks() const {
    Strings unlabelled;
    Strings unreached;
    for (std::size_t index = 0; index < deployments_.pools.size(); ++index) {
      const Pool& pool = deployments_.pools[index];
      if (pool.takes_any) add_once(unlabelled, pool.target.name);
      if (std::ranges::none_of(deployments_.all,
                               [&](const Deployment& one) { return one.pools.contains(index); }))
        add_once(unreached, pool.target.name);
    }
    Strings lines;
    if (!unlabelled.empty())
      lines.push_back(
          text("no node labels are given for {}, so every workload is checked against it",
               listed(unlabelled)));
    if (!unreached.empty() && unreached.size() < deployments_.pools.size())
      lines.push_back("no workload can be scheduled on " + listed(unreached));
    if (const Strings& others = workloads_.workloads.without_gpu; !others.empty())
      lines.push_back(text("skipped {} with no GPU request{}", counted(others.size(), "workload"),
                           request_.detail == Detail::libraries ? ": " + join(others, ", ") : ""));
    return lines;
  }

  /// The image that a row is read from. --image may give one by the row's name.
  std::string image_of(const Row& row) const {
    return workloads_.sources.contains(row.source.name) ? row.source.name : row.container->image;
  }

  /// Gives a row whose image was not read its one result.
  void add_unjudged(Row& row) const {
    TargetResult& result = row.results[0];
    if (row.deployment->pools.empty()) {
      waive(row, result = unplaced(*row.deployment));
      if (result.verdict() == Verdict::pass)
        result.findings.push_back(not_judged(
            row.source.name, "the image was not checked, because the workload matches no node",
            "add its pool to --fleet, as a Karpenter NodePool or as a TOML target with labels"));
    } else {
      result.target = target_for(row, row.deployment->pools.begin()->first);
      result.findings = {not_judged(row.source.name,
                                    "the workload requests a GPU, but its manifest names no image",
                                    text("give the image with --image {}=IMAGE", row.source.name))};
    }
    waive(row, result);
  }

  void make_rows() {
    std::set<std::string> names;
    for (const Deployment& deployment : deployments_.all) {
      const Workload& workload = *deployment.workload;
      for (const GpuContainer& container : workload.containers) {
        std::string name = name_of_row(deployment, container);
        // One custom resource may hold several pod templates.
        if (!names.insert(name).second) name += text(" (line {})", container.line);
        Row& row = rows_.emplace_back(Row{&deployment,
                                          &container,
                                          request_.uses,
                                          {.name = name, .unchecked = container.unchecked}});
        row.source.workload = {workload.kind,
                               workload.space,
                               workload.name,
                               container.name,
                               shown_name(container.image),
                               workload.file,
                               container.line,
                               workload.pointer,
                               deployment.count};
        for (std::string& id :
             feature_ids_in(container.uses, text("{}: {}: imgcheck/uses", workload.file, name),
                            reader_.matrix()))
          add_once(row.uses, std::move(id));
      }
    }
  }

  /// A waiver's `source` may name the row or its image.
  void waive(const Row& row, TargetResult& result) const {
    request_.waivers.apply(result, row.source.name);
    request_.waivers.apply(result, row.container->image);
  }

  /// A manifest's image is never taken for a path.
  SourceArgument argument_for(const std::string& image) const {
    const auto given = workloads_.sources.find(image);
    return {.name = shown_name(image),
            .argument = given != workloads_.sources.end() ? given->second : "docker://" + image};
  }

  Target target_for(const Row& row, std::size_t pool) const {
    Target target = deployments_.pools[pool].target;
    for (const Landing& landing : row.deployment->pools.at(pool)) {
      if (target.nodes.empty() || target.nodes.back() != landing.node->name)
        target.nodes.push_back(landing.node->name);
    }
    return target;
  }

  void check_image(const std::string& name, const std::vector<Row*>& rows) {
    try {
      const OpenSource image = reader_.open(argument_for(name));
      std::map<Cpu, std::set<std::size_t>> pools_by_platform;
      for (Row* row : rows) {
        for (const auto& [pool, landings] : row->deployment->pools) {
          const std::optional<Cpu> cpu = deployments_.pools[pool].target.cpu;
          if (cpu && !image.platforms().empty() && !has(image.platforms(), *cpu)) {
            waive(*row, row->results[pool] = without_platform(target_for(*row, pool), *cpu, image));
          } else {
            pools_by_platform[image.choose(cpu)].insert(pool);
          }
        }
      }
      for (const auto& [platform, pools] : pools_by_platform)
        check_platform(image, platform, pools, rows);
    } catch (const Error& error) {
      for (Row* row : rows) {
        for (const auto& [pool, landings] : row->deployment->pools)
          row->results.try_emplace(pool, TargetResult::unread(target_for(*row, pool), error));
      }
    }
  }

  void check_platform(const OpenSource& image, Cpu platform, const std::set<std::size_t>& pools,
                      const std::vector<Row*>& rows) {
    std::map<PodSettings, std::map<Strings, std::vector<Row*>>> alike_rows;
    for (Row* row : rows)
      alike_rows[{row->container->environment, row->container->job}][row->uses].push_back(row);
    std::vector<PodSettings> variables;
    variables.reserve(alike_rows.size());
    for (const auto& [environment, by_uses] : alike_rows) variables.push_back(environment);
    const std::vector<Inventory> inventories = inventories_of_image(
        image, platform, cache_states_of(fleet_.targets, reader_.matrix()), variables, reader_);
    for (std::size_t index = 0; index < variables.size(); ++index) {
      for (const auto& [uses, alike] : alike_rows[variables[index]]) {
        // --uses is given for all workloads at once, so it holds for those that have the feature.
        const Judge judge(inventories[index], reader_.matrix(), request_.detail, uses,
                          request_.uses);
        std::map<std::size_t, TargetResult> by_kind;
        for (Row* row : alike) check_row(*row, pools, judge, by_kind);
      }
    }
  }

  void check_row(Row& row, const std::set<std::size_t>& pools, const Judge& judge,
                 std::map<std::size_t, TargetResult>& by_kind) {
    std::vector<TargetResult*> results;
    for (const std::size_t pool : pools) {
      if (!row.deployment->pools.contains(pool)) continue;
      const std::size_t kind = deployments_.pools[pool].kind;
      if (!by_kind.contains(kind)) {
        by_kind[kind] = judge.against(fleet_.targets[kind]);
        add_drivers_that_would_do(judge, fleet_.targets[kind], by_kind[kind]);
      }
      TargetResult& result = row.results[pool] = by_kind[kind];
      // The judge may have settled the runtime or the driver.
      const Target own = target_for(row, pool);
      Target& judged = result.target ? *result.target : result.target.emplace(own);
      std::tie(judged.name, judged.count, judged.nodes) = std::tie(own.name, own.count, own.nodes);
      waive(row, result);
      fold_alike_findings(result.findings);
      results.push_back(&result);
    }
    if (results.empty()) return;
    SourceResult of_image = judge.describe_source();
    add_hiding_volumes(*row.container, judge.source().inventory, of_image.unchecked);
    for (UncheckedFile& file : of_image.unchecked) {
      if (std::ranges::find(row.source.unchecked, file.path, &UncheckedFile::path) ==
          row.source.unchecked.end())
        row.source.unchecked.push_back(std::move(file));
    }
    row.source.image_id = of_image.image_id;
    row.source.job = of_image.job;
    std::ranges::move(make_plan(judge, results, trials_for(row.uses)),
                      std::back_inserter(row.source.plan));
  }

  BuildTrials& trials_for(const Strings& uses) {
    const std::lock_guard lock(mutex_);
    return trials_.try_emplace(uses, reader_.matrix(), uses).first->second;
  }

  /// A pod has to stay off the nodes where any of its containers fails.
  void add_placement_steps() {
    const FailOn fail_on = request_.fail_on == FailOn::never ? FailOn::error : request_.fail_on;
    const auto fails = [&](const auto& result) {
      return outcome_of(result.second.findings, fail_on) != Outcome::ok;
    };
    std::map<const Deployment*, std::set<std::size_t>> failing;
    for (const Row& row : rows_) {
      for (const auto& result : row.results) {
        if (fails(result)) failing[row.deployment].insert(result.first);
      }
    }
    for (Row& row : rows_) {
      move_variables_to_manifest(*row.container, row.source);
      if (std::ranges::any_of(row.results, fails))
        add_placement_step(*row.deployment, deployments_.pools, failing[row.deployment],
                           row.source);
    }
  }

  const WorkloadRequest& workloads_;
  const Fleet& fleet_;
  const CheckRequest& request_;
  const SourceReader& reader_;
  Deployments deployments_;
  std::deque<Row> rows_;
  std::mutex mutex_;
  std::map<Strings, BuildTrials> trials_;
};

}  // namespace

Result check_workloads(const WorkloadRequest& workloads, const Fleet& fleet,
                       const CheckRequest& request, const SourceReader& reader) {
  return WorkloadCheck(workloads, fleet, request, reader).run();
}

}  // namespace imgcheck
