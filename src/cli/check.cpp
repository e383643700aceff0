#include <filesystem>
#include <numeric>

#include "analysis/loaded_driver.hpp"
#include "cli/commands.hpp"
#include "cli/open_input.hpp"
#include "cli/output.hpp"
#include "cli/wrapper.hpp"
#include "engine/alike_findings.hpp"
#include "engine/fleet_fixes.hpp"
#include "engine/waivers.hpp"
#include "machine/spec.hpp"
#include "report/text.hpp"
#include "rules/rules.hpp"
#include "scan/listing.hpp"
#include "util/files.hpp"
#include "util/format.hpp"
#include "util/parallel.hpp"

namespace imgcheck {
namespace {

PlanRequest request_for(const std::optional<Source>& source, const Options& options) {
  PlanRequest request{source ? source->directory : std::nullopt};
  if (options.probe != ProbeLevel::full || !source) return request;
  request.jit_seconds = options.timeout.count() / 4;
  request.list = [tree = source->tree](const File& file) {
    return FileReader::for_listing()
        .look_up(*tree, file.real_path, RecordPart::code)
        .record.fatbins;
  };
  return request;
}

TargetResult unread(std::optional<Target> target, const Error& error) {
  const Cpu cpu = target ? target->cpu.value_or(Cpu::x86_64) : kThisCpu;
  return {.target = std::move(target),
          .cpu = cpu,
          .findings = {{.rule = &kUnreadableFile,
                        .title = error.what(),
                        .found = {{"problem", error.what()}},
                        .blame = Blame::input}}};
}

bool is_unread(const TargetResult& result) {
  return result.files.empty() && result.findings.size() == 1 &&
         result.findings.front().blame == Blame::input && result.findings.front().path.empty();
}

/// One source against all targets.
struct Checked {
  SourceResult source;
  std::vector<TargetResult> targets;
};

class Check {
 public:
  Check(const Options& options, const Matrix& matrix, Progress& progress)
      : options_(options), matrix_(matrix), reader_(options, matrix, progress) {
    for (const std::string& path : options.waivers)
      waivers_.add_file(path, read_text_file(path), today());
  }

  Checked on_this_host(const SourceArgument& input, Probe& probe) const {
    try {
      const OpenInput opened = reader_.open(input);
      const auto [inventory, source] =
          reader_.read(opened, opened.choose(kThisCpu),
                       {input.is_another_system() ? CacheState::rebuilt : CacheState::as_found});

      const Judge judge(inventory, matrix_, detail());
      const PlanRequest request = request_for(source, options_);
      const Host host = probe.finish(
          [&](const Host& found, const HostGpu& gpu) { return judge.plan(found, gpu, request); });
      Checked checked{judge.describe_source(), judge.against(host)};
      for (TargetResult& target : checked.targets) {
        if (options_.allow_no_gpu) excuse_no_gpu(target.findings);
        waivers_.apply(target, checked.source.name);
        fold_alike_findings(target.findings);
      }
      return checked;
    } catch (const Error& error) {
      return {{input.name}, {unread(std::nullopt, error)}};
    }
  }

  Checked on_targets(const SourceArgument& input, const std::vector<Target>& targets) const {
    Checked checked{{input.name}, std::vector<TargetResult>(targets.size())};
    const auto guarded = [&](const std::vector<std::size_t>& indexes, const auto& work) {
      try {
        work();
      } catch (const Error& error) {
        for (const std::size_t index : indexes)
          checked.targets[index] = unread(targets[index], error);
      }
    };
    std::vector<std::size_t> all(targets.size());
    std::iota(all.begin(), all.end(), 0);
    guarded(all, [&] {
      const OpenInput opened = reader_.open(input);
      std::map<Cpu, std::vector<std::size_t>> by_platform;
      for (const std::size_t index : all)
        guarded({index}, [&] {
          const Cpu platform = opened.choose(targets[index].cpu);
          by_platform[platform].push_back(index);
        });
      for (const auto& group : by_platform)
        guarded(group.second,
                [&] { on_platform(opened, group.first, targets, group.second, checked); });
    });
    return checked;
  }

  const Waivers& waivers() const { return waivers_; }

 private:
  Detail detail() const {
    return options_.verbosity == Verbosity::verbose ? Detail::libraries : Detail::verdict;
  }

  void on_platform(const OpenInput& opened, Cpu platform, const std::vector<Target>& targets,
                   const std::vector<std::size_t>& indexes, Checked& checked) const {
    std::set<CacheState> states;
    for (const std::size_t index : indexes)
      states.insert(cache_state_under(targets[index].runtime));
    const Inventory inventory = reader_.read(opened, platform, states).first;
    const Judge judge(inventory, matrix_, detail());
    std::vector<const TargetResult*> results;
    for (const std::size_t index : indexes) {
      TargetResult& result = checked.targets[index] = judge.against(targets[index]);
      waivers_.apply(result, inventory.name);
      fold_alike_findings(result.findings);
      results.push_back(&result);
    }
    std::vector<FleetFix> fixes = std::move(checked.source.fixes);
    for (FleetFix& fix :
         targets.size() > 1 ? fixes_for_fleet(judge, results) : std::vector<FleetFix>())
      add_once(fixes, std::move(fix));
    checked.source = judge.describe_source();
    checked.source.fixes = std::move(fixes);
  }

  const Options& options_;
  const Matrix& matrix_;
  InventoryReader reader_;
  Waivers waivers_;
};

std::unique_ptr<Probe> start_probe(const SourceArgument& input, const Options& options,
                                   Progress& progress) {
  ProbeSettings settings = probe_settings(options, progress);
  // What --env says about an image that is not running here must not reach this host's driver.
  if (input.is_another_system()) settings.environment = Environment::of_this_process();
  return std::make_unique<Probe>(settings);
}

void reject_target_given_as_source(const std::vector<SourceArgument>& inputs,
                                   const Matrix& matrix) {
  for (const SourceArgument& input : inputs) {
    const std::string name(split(input.argument, ",").front());
    std::error_code ignored;
    if (input.kind == SourceArgument::Kind::argument &&
        name.find_first_of("/:") == std::string::npos &&
        !std::filesystem::exists(input.argument, ignored) &&
        (find_gpu(name, matrix) != nullptr || is_instance_type(name, matrix)))
      throw UsageError(text("'{0}' is not a file; did you mean --target {0}?", input.argument));
  }
}

Result check_all(const Options& options) {
  const std::vector<SourceArgument> inputs = inputs_of(options);
  const bool is_for_this_host = options.targets.empty() && options.fleets.empty();
  Progress progress(options.verbosity != Verbosity::quiet);
  // First, so that the driver wakes up meanwhile.
  auto probe = is_for_this_host && !inputs.empty() ? start_probe(inputs.front(), options, progress)
                                                   : nullptr;
  const Matrix matrix = Matrix::load(options.matrices);
  const std::vector<Target> targets = targets_of(options, matrix);
  reject_target_given_as_source(inputs, matrix);
  const Check check(options, matrix, progress);

  std::vector<Checked> all(inputs.size());
  // Any other source keeps all of the threads busy by itself.
  const bool are_all_saved = std::all_of(
      inputs.begin(), inputs.end(),
      [](const SourceArgument& input) { return input.kind == SourceArgument::Kind::saved; });
  parallel_for(inputs.size(), are_all_saved && !is_for_this_host ? options.jobs : 1,
               [&](std::size_t index) {
                 if (is_for_this_host && index > 0)
                   probe = start_probe(inputs[index], options, progress);
                 all[index] = is_for_this_host ? check.on_this_host(inputs[index], *probe)
                                               : check.on_targets(inputs[index], targets);
               });

  Result result{.fails_on =
                    options.fail_on == FailOn::warning ? Severity::warning : Severity::error};
  for (Checked& checked : all) {
    for (TargetResult& target : checked.targets)
      result.targets.emplace_back(std::move(target)).source = result.sources.size();
    result.sources.push_back(std::move(checked.source));
  }
  result.waivers = check.waivers().uses_in(result);
  return result;
}

}  // namespace

int run_check(const Options& options) {
  const Result result = check_all(options);
  Findings problems;
  Strings failures;
  for (const TargetResult& target : result.targets) {
    std::copy_if(target.findings.begin(), target.findings.end(), std::back_inserter(problems),
                 std::mem_fn(&Finding::is_problem));
    if (is_unread(target)) add_once(failures, target.findings.front().title);
  }
  for (const std::string& failure : failures) warn(failure);

  // When nothing could be read, text would only say that again.
  Options shown = options;
  if (std::all_of(result.targets.begin(), result.targets.end(), is_unread))
    std::erase_if(shown.outputs, [](const Output& output) {
      return output.path.empty() && output.format->name == "text";
    });
  write_reports(shown, &ReportFormat::check, result);

  const int status = exit_status(problems, options.fail_on);
  if (status != kExitOk)
    write_termination_log(
        options.termination_log,
        check_as_text(result,
                      {options.fail_on == FailOn::warning ? Verbosity::normal : Verbosity::quiet}));
  return status;
}

}  // namespace imgcheck
