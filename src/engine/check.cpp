#include "engine/check.hpp"

#include <numeric>

#include "analysis/runtimes.hpp"
#include "engine/image_inventories.hpp"
#include "engine/smoke_check.hpp"
#include "fatbin/payload.hpp"
#include "judge/alike_findings.hpp"
#include "judge/driver_search.hpp"
#include "plan/planner.hpp"
#include "rules/rules.hpp"
#include "util/parallel.hpp"

namespace imgcheck {
namespace {

PlanRequest request_for(const std::optional<Source>& source, const ProbeSettings& probe) {
  PlanRequest request{source ? source->directory : std::nullopt};
  if (probe.level != ProbeLevel::full || !source) return request;
  request.jit_seconds = probe.timeout.count() / 4;
  request.list = [tree = source->tree](const File& file) {
    std::vector<Fatbin> fatbins =
        FileReader::for_listing().look_up(*tree, file.real_path, RecordPart::code).record.fatbins;
    const auto bytes = fatbins.empty() ? nullptr : tree->open(file.real_path);
    for (Fatbin& one : fatbins) fatbin::read_text_targets(*bytes, one.container);
    return fatbins;
  };
  return request;
}

Resolver resolver_of(const std::optional<Source>& source) {
  return source ? source->resolver : Resolver();
}

/// One source against all targets.
struct Checked {
  SourceResult source;
  std::vector<TargetResult> targets;
};

class Check {
 public:
  Check(const CheckRequest& request, const SourceReader& reader)
      : request_(request), reader_(reader), trials_(reader.matrix(), request.uses) {}

  Checked on_this_host(const SourceArgument& input, Probe& probe) const {
    try {
      const OpenSource opened = reader_.open(input);
      std::future<void> unpacking;
      std::vector<LibraryLoadTest> likely;
      if (opened.is_discovered()) {
        // The judge will want the matrix's builds, which are unpacked on first use.
        unpacking = start_beside([&] { reader_.matrix().builds(); });
        const Source system = opened.source(kThisCpu);
        likely = likely_libraries(*system.tree, system.starts, reader_.matrix());
      }
      const CacheState state = input.is_another_system()
                                   ? cache_state_under(reader_.matrix().default_runtime())
                                   : CacheState::as_found;
      // Loading those libraries would slow the scan on a cold disk, which is idle after it.
      const auto [inventory, source] =
          reader_.read(opened, opened.choose(kThisCpu), {state}, [&] { probe.expect(likely); });
      const Judge judge(inventory, reader_.matrix(), request_.detail, request_.uses);
      const PlanRequest plan_request = request_for(source, request_.probe);
      const Host host = probe.finish([&](const Host& found, const HostGpu& gpu) {
        return judge.plan(found, gpu, plan_request);
      });
      Checked checked{judge.describe_source(), judge.against(host)};
      probe.await_exit();
      std::optional<SmokeCheck> smoke = smoke_check_of(input, judge, source);
      std::vector<TargetResult*> results;
      for (TargetResult& target : checked.targets) {
        if (smoke) smoke->add_to(target, &host);
        finish(target, checked.source.name);
        results.push_back(&target);
      }
      checked.source.plan = make_plan(judge, results, trials_, resolver_of(source));
      return checked;
    } catch (const Error& error) {
      return {{input.name}, {TargetResult::unread(std::nullopt, error)}};
    }
  }

  Checked on_targets(const SourceArgument& input) const {
    const std::vector<Target>& targets = request_.targets;
    Checked checked{{input.name}, std::vector<TargetResult>(targets.size())};
    // An image may lack one target's platform, and still be checked for the others.
    const auto guarded = [&](const std::vector<std::size_t>& indexes, const auto& work) {
      try {
        work();
      } catch (const Error& error) {
        for (const std::size_t index : indexes)
          checked.targets[index] = TargetResult::unread(targets[index], error);
      }
    };
    std::vector<std::size_t> all(targets.size());
    std::iota(all.begin(), all.end(), 0);
    guarded(all, [&] {
      const OpenSource opened = reader_.open(input);
      std::map<Cpu, std::vector<std::size_t>> by_platform;
      for (const std::size_t index : all)
        guarded({index}, [&] {
          const Cpu platform = opened.choose(targets[index].cpu);
          by_platform[platform].push_back(index);
        });
      for (const auto& group : by_platform)
        guarded(group.second,
                [&] { on_platform(input, opened, group.first, group.second, checked); });
    });
    return checked;
  }

 private:
  void finish(TargetResult& result, const std::string& source) const {
    if (request_.allow_no_gpu) allow_no_gpu(result.findings);
    request_.waivers.apply(result, source);
    fold_alike_findings(result.findings);
  }

  /// Nothing of a source that was only pointed at is ever run.
  std::optional<SmokeCheck> smoke_check_of(const SourceArgument& input, const Judge& judge,
                                           const std::optional<Source>& source) const {
    if (!request_.smoke || !source || !input.is_running_system()) return std::nullopt;
    return SmokeCheck(judge, *source, *request_.smoke);
  }

  std::pair<Inventory, std::optional<Source>> read_for_targets(const OpenSource& opened,
                                                               Cpu platform) const {
    const std::set<CacheState> states = cache_states_of(request_.targets, reader_.matrix());
    if (opened.has_named_files() || opened.cache_key(platform).empty())
      return reader_.read(opened, platform, states);
    return {
        std::move(inventories_of_image(opened, platform, states, {PodSettings()}, reader_).front()),
        std::nullopt};
  }

  void on_platform(const SourceArgument& input, const OpenSource& opened, Cpu platform,
                   const std::vector<std::size_t>& indexes, Checked& checked) const {
    const std::vector<Target>& targets = request_.targets;
    const auto [inventory, source] = read_for_targets(opened, platform);
    const Judge judge(inventory, reader_.matrix(), request_.detail, request_.uses);
    std::optional<SmokeCheck> smoke = smoke_check_of(input, judge, source);
    std::vector<TargetResult*> results;
    for (const std::size_t index : indexes) {
      TargetResult& result = checked.targets[index] = judge.against(targets[index]);
      if (smoke) smoke->add_to(result, nullptr);
      add_drivers_that_would_do(judge, targets[index], result);
      finish(result, inventory.name);
      results.push_back(&result);
    }
    // Each platform of an image adds its own steps.
    Plan plan = std::move(checked.source.plan);
    std::ranges::move(make_plan(judge, results, trials_, resolver_of(source)),
                      std::back_inserter(plan));
    checked.source = judge.describe_source();
    checked.source.plan = std::move(plan);
  }

  const CheckRequest& request_;
  const SourceReader& reader_;
  mutable BuildTrials trials_;
};

}  // namespace

std::unique_ptr<Probe> start_probe(const SourceArgument& source, ProbeSettings settings,
                                   const ReadOptions& options) {
  // What --env says about an image that is not running here must not reach this host's driver.
  settings.environment =
      source.is_another_system() ? options.own_environment : options.host_environment();
  return std::make_unique<Probe>(std::move(settings));
}

Result check(const CheckRequest& request, const SourceReader& reader,
             std::unique_ptr<Probe> first_probe) {
  const Check checker(request, reader);
  const auto& sources = request.sources;
  std::vector<Checked> all(sources.size());
  if (request.targets.empty()) {
    for (std::size_t index = 0; index < sources.size(); ++index) {
      const auto probe = first_probe ? std::exchange(first_probe, nullptr)
                                     : start_probe(sources[index], request.probe, reader.options());
      all[index] = checker.on_this_host(sources[index], *probe);
    }
  } else {
    // Any other kind of source keeps all of the threads busy by itself.
    const bool are_all_saved = std::all_of(
        sources.begin(), sources.end(),
        [](const SourceArgument& one) { return one.kind == SourceArgument::Kind::saved; });
    parallel_for(sources.size(), are_all_saved ? reader.options().jobs : 1,
                 [&](std::size_t index) { all[index] = checker.on_targets(sources[index]); });
  }
  Result result{.fail_on = request.fail_on};
  for (Checked& checked : all) {
    for (TargetResult& target : checked.targets)
      result.targets.emplace_back(std::move(target)).source = result.sources.size();
    result.sources.push_back(std::move(checked.source));
  }
  result.waivers = request.waivers.uses_in(result);
  return result;
}

}  // namespace imgcheck
