#include "probe/probe.hpp"

#include <unistd.h>
#include <span>

#include "probe/recorder.hpp"
#include "util/error.hpp"
#include "util/files.hpp"
#include "util/format.hpp"

namespace imgcheck {
namespace {

constexpr const char* kVisible = "CUDA_VISIBLE_DEVICES";

Clock::time_point from_now(std::chrono::duration<double> time) {
  return Clock::now() + std::chrono::duration_cast<Clock::duration>(time);
}

std::optional<Version> kernel_module_version() {
  for (const char* path : {"/sys/module/nvidia/version", "/proc/driver/nvidia/version"}) {
    const std::string contents = read_if_there(path).value_or("");
    for (const std::string_view word : words(contents)) {
      if (auto version = Version::parse(word); version && version->major() >= 100) return version;
    }
  }
  return std::nullopt;
}

bool tries_libraries(const Host& host) {
  return std::ranges::any_of(host.gpus,
                             [](const HostGpu& gpu) { return !gpu.plan.library_sets.empty(); });
}

/// Whether any step on a GPU passes `test`.
bool has_gpu_step(const Host& host, const std::function<bool(const Step&)>& test) {
  return std::ranges::any_of(
      host.gpus, [&](const HostGpu& gpu) { return std::ranges::any_of(gpu.steps, test); });
}

/// Steps that ran side by side ended in any order. The driver's own go first, then cuBLAS and
/// cuDNN.
void sort_steps(Host& host) {
  for (HostGpu& gpu : host.gpus)
    std::ranges::stable_sort(
        gpu.steps, {}, [](const Step& step) { return step.library.empty() ? "" : step.name; });
}

bool is_loaded_whole(const FatbinLoadTest& test) { return !test.choice_only; }

/// Says what became of the steps that were under way when the probe stopped answering.
void mark_unfinished(Host& host, Step::Status status, const std::string& detail) {
  bool any = false;
  const auto mark = [&](std::vector<Step>& steps) {
    for (Step& step : steps) {
      if (step.status != Step::Status::timed_out) continue;
      step = {step.name, status, "", 0, detail, step.library};
      any = true;
    }
  };
  mark(host.steps);
  for (HostGpu& gpu : host.gpus) mark(gpu.steps);
  if (!any) host.steps.push_back({"run the probe", status, "", 0, detail});
}

}  // namespace

Probe::Probe(ProbeSettings settings)
    : settings_(std::move(settings)),
      child_(settings_.level == ProbeLevel::off
                 ? Strings()
                 : Strings{overlaps_steps() ? kSideBySideArgument : kInTurnArgument},
             settings_.environment) {}

bool Probe::overlaps_steps() const {
  return settings_.may_overlap_steps && settings_.level == ProbeLevel::quick;
}

void Probe::expect(std::vector<LibraryLoadTest> libraries) {
  if (!overlaps_steps() || libraries.empty()) return;
  expected_ = std::move(libraries);
  send_request(child_.channel(), {.expected_libraries = expected_});
}

bool Probe::has_guessed_wrong(const Host& host) const {
  const auto is_as_expected = [&](const HostGpu& gpu) {
    return !gpu.plan.library_sets.empty() &&
           std::ranges::equal(gpu.plan.library_sets.front(), expected_, {}, &LibraryLoadTest::files,
                              &LibraryLoadTest::files);
  };
  return !expected_.empty() && !std::ranges::all_of(host.gpus, is_as_expected);
}

bool Probe::await_stage(Host& host) {
  while (const auto message = receive_message(child_.channel(), deadline_)) {
    if (settings_.level == ProbeLevel::full) deadline_ = from_now(settings_.timeout);
    apply_message(*message, host);
    if (message->ends_stage) return true;
    if (!message->progress.empty() && settings_.on_progress)
      settings_.on_progress(text("GPU {}: {}", message->gpu, message->progress));
  }
  const std::string ending = child_.end();
  if (child_.channel().closed()) {
    mark_unfinished(host, Step::Status::crashed, "the probe crashed: " + ending);
  } else {
    mark_unfinished(host, Step::Status::timed_out, "it did not finish within --timeout");
  }
  return false;
}

Host Probe::run(const Planner& planner, bool tests_memory) {
  deadline_ = from_now(settings_.timeout);
  Host host;
  host.kernel_module = kernel_module_version();
  if (const std::string* visible = settings_.environment.find(kVisible))
    host.visible_devices = *visible;
  if (await_stage(host)) {
    ProbeRequest request{
        {}, settings_.level == ProbeLevel::full, tests_memory, settings_.soak_seconds};
    const auto before_planning = Clock::now();
    for (HostGpu& gpu : host.gpus) {
      if (planner && gpu.sm != 0 && settings_.level != ProbeLevel::off) {
        gpu.plan = planner(host, gpu);
        std::stable_partition(gpu.plan.fatbins.begin(), gpu.plan.fatbins.end(), is_loaded_whole);
        ProbePlan& sent = request.plans[gpu.index] = gpu.plan;
        std::erase_if(sent.fatbins, std::not_fn(is_loaded_whole));
      }
    }
    if (has_guessed_wrong(host)) {
      child_.end();
      return Probe(settings_).run(planner, tests_memory);
    }
    deadline_ += Clock::now() - before_planning;
    send_request(child_.channel(), request);
    // Half of the time is kept for repeating the steps in turn.
    const auto kept = overlaps_steps() && tries_libraries(host) ? (deadline_ - Clock::now()) / 2
                                                                : Clock::duration();
    deadline_ -= kept;
    await_stage(host);
    deadline_ += kept;
    if (overlaps_steps()) sort_steps(host);
  }
  child_.kill();
  // Last, since the driver makes them itself where it may.
  host.has_device_files = access("/dev/nvidiactl", F_OK) == 0;
  host.has_uvm_device = access("/dev/nvidia-uvm", F_OK) == 0;
  return host;
}

ProbeSettings Probe::hand_over() {
  await_exit();
  ProbeSettings settings = settings_;
  if (settings.level != ProbeLevel::full) settings.timeout = deadline_ - Clock::now();
  settings.soak_seconds = 0;
  settings.may_overlap_steps = false;
  return settings;
}

void Probe::repeat_in_turn(const Planner& planner, Host& host) {
  const auto went_wrong = std::mem_fn(&Step::went_wrong);
  const auto did_not_end = [](const Step& step) {
    return step.went_wrong() && step.status != Step::Status::failed;
  };
  if (!overlaps_steps() || !tries_libraries(host) ||
      (!has_gpu_step(host, went_wrong) && std::ranges::none_of(host.steps, did_not_end)))
    return;
  Host again = Probe(hand_over()).run(planner, false);
  // Failing hardware may give wrong values only now and then, so those are never forgotten.
  const auto gave_wrong_values = [](const Step& step) {
    return step.status == Step::Status::failed && step.call.empty();
  };
  if (has_gpu_step(again, went_wrong) || !has_gpu_step(host, gave_wrong_values))
    host = std::move(again);
}

/// Tries one of each GPU's library sets in a process of its own.
void Probe::try_library_set(std::size_t library_set, Host& host) {
  const auto library_set_of = [&](const HostGpu& gpu) {
    const auto& library_sets = host.gpus.at(gpu.index).plan.library_sets;
    return library_set < library_sets.size() ? library_sets[library_set]
                                             : std::vector<LibraryLoadTest>();
  };
  const auto planner = [&](const Host&, const HostGpu& gpu) {
    return ProbePlan{.library_sets = {library_set_of(gpu)}};
  };
  const bool has_time = Clock::now() < deadline_;
  for (const HostGpu& gpu :
       has_time ? Probe(hand_over()).run(planner, false).gpus : std::vector<HostGpu>()) {
    HostGpu& merged = host.gpus.at(gpu.index);
    std::copy_if(gpu.steps.begin(), gpu.steps.end(), std::back_inserter(merged.steps),
                 [](const Step& step) { return !step.library.empty(); });
    merged.library_versions.insert(gpu.library_versions.begin(), gpu.library_versions.end());
  }
  for (HostGpu& gpu : host.gpus) {
    for (const LibraryLoadTest& test : library_set_of(gpu)) {
      if (std::none_of(gpu.steps.begin(), gpu.steps.end(),
                       [&](const Step& step) { return step.library == test.files.back(); }))
        gpu.plan.skipped.push_back(
            {text("{} of {}", test.name, test.user), Step::Status::skipped, "", 0,
             has_time ? "the probe did not get that far" : "--timeout had run out"});
    }
  }
}

/// Two copies of a library cannot be loaded in one process.
void Probe::try_other_library_sets(Host& host) {
  std::size_t most = 0;
  for (const HostGpu& gpu : host.gpus) most = std::max(most, gpu.plan.library_sets.size());
  for (std::size_t library_set = 1; library_set < most; ++library_set)
    try_library_set(library_set, host);
}

/// With compiling forbidden, the driver tells at once that it would have taken a fatbin's PTX.
void Probe::ask_for_choices(Host& host) {
  constexpr int kJitDisabled = 223;
  const auto waiting = [&](int index) {
    auto& tests = host.gpus.at(index).plan.fatbins;
    return std::span(std::partition_point(tests.begin(), tests.end(), is_loaded_whole),
                     tests.end());
  };
  if (std::all_of(host.gpus.begin(), host.gpus.end(),
                  [&](const HostGpu& gpu) { return waiting(gpu.index).empty(); }))
    return;
  ProbeSettings settings = hand_over();
  settings.environment.unset("CUDA_FORCE_PTX_JIT");
  settings.environment.set("CUDA_DISABLE_PTX_JIT", "1");
  const auto planner = [&](const Host&, const HostGpu& gpu) {
    ProbePlan plan;
    for (const FatbinLoadTest& test : waiting(gpu.index))
      plan.fatbins.emplace_back(test).choice_only = false;
    return plan;
  };
  for (const HostGpu& gpu : Probe(settings).run(planner, false).gpus) {
    auto test = waiting(gpu.index).begin();
    for (const FatbinLoadTest& asked : gpu.plan.fatbins)
      (test++)->result = asked.result == kJitDisabled ? 0 : asked.result;
  }
}

/// One sick GPU, or a mistake in the variable, keeps the driver from starting for all of them.
void Probe::retry_start(Host& host) {
  constexpr int kNoDevice = 100;
  constexpr std::size_t kMostWithoutNvml = 8;
  const auto start_of = [](const Host& one) {
    const auto step = std::find_if(one.steps.begin(), one.steps.end(),
                                   [](const Step& s) { return s.name == kInitStep; });
    return step != one.steps.end() ? *step : Step();
  };
  const auto retry = [&](const std::optional<std::string>& visible) {
    ProbeSettings settings = hand_over();
    settings.level = ProbeLevel::off;
    settings.environment.unset(kVisible);
    if (visible) settings.environment.set(kVisible, *visible);
    const Host again = Probe(settings).run({}, false);
    Restart& restart = host.restarts.emplace_back(Restart{visible});
    for (const HostGpu& gpu : again.gpus) restart.gpus.push_back(gpu.name);
    return start_of(again);
  };
  Step start = start_of(host);
  const bool concerns_all = has(std::vector{34, 802, 803, 804}, start.code);
  if (!start.went_wrong() || concerns_all || Clock::now() >= deadline_) return;
  if (host.visible_devices) start = retry(std::nullopt);
  if (!start.went_wrong() || start.code == kNoDevice || host.managed.size() == 1) return;
  for (std::size_t index = 0;
       index < std::max(host.managed.size(), kMostWithoutNvml) && Clock::now() < deadline_;
       ++index) {
    if (retry(std::to_string(index)).code == kNoDevice && index > 0) break;
  }
}

Host Probe::finish(const Planner& planner) {
  Host host = run(planner, settings_.level == ProbeLevel::full);
  repeat_in_turn(planner, host);
  retry_start(host);
  ask_for_choices(host);
  try_other_library_sets(host);
  return host;
}

}  // namespace imgcheck
