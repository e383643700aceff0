// What the probe met on the GPUs of this machine.
#include "rules/diagnosis.hpp"
#include "rules/rules.hpp"
#include "util/format.hpp"
#include "util/phrases.hpp"

#include <functional>

namespace imgcheck {

constexpr Rule kNoGpu{"no-gpu", "This host has no driver or no visible GPU.",
                      "The container was started without GPUs, or CUDA_VISIBLE_DEVICES hides them.",
                      "Start the container with GPUs. To check without a GPU, use --target; to "
                      "accept a host with none, use --allow-no-gpu.",
                      Rule::Basis::probe};

constexpr Rule kProbeFailed{
    "probe-failed", "A test on the GPU failed.",
    "The driver failed to start, hung or crashed, or a kernel, cuBLAS or cuDNN returned an error "
    "or wrong values. The exit status is 3 if the host is at fault, and 1 if the image is.",
    "See the finding, which names the call and the cause.", Rule::Basis::probe};

constexpr Rule kGpuHealth{"gpu-health", "The GPU works, but needs attention.",
                          "Its memory is almost full, it has uncorrected ECC errors, or "
                          "CUDA_VISIBLE_DEVICES lists more GPUs than exist.",
                          "Free the memory, correct the variable, or reset the GPU.",
                          Rule::Basis::probe};

namespace {

/// A context and the handles of cuBLAS and cuDNN take about this much.
constexpr std::uint64_t kLittleMemory = std::uint64_t{768} << 20;

class GpuDiagnosis {
 public:
  GpuDiagnosis(const Host& host, const HostGpu& gpu, const Matrix& matrix, Findings& findings)
      : gpu_(gpu),
        managed_(host.managed_as(gpu)),
        matrix_(matrix),
        findings_(findings),
        free_(gpu.free_memory || managed_ == nullptr ? gpu.free_memory : managed_->free_memory) {}

  void run() {
    const auto failed =
        std::find_if(gpu_.steps.begin(), gpu_.steps.end(), std::mem_fn(&Step::went_wrong));
    for (auto step = failed; step != gpu_.steps.end(); ++step) {
      if (step->went_wrong()) findings_.push_back(explain(*step));
    }
    if (failed == gpu_.steps.end() && is_full())
      add_memory(warn({"free_memory", std::to_string(free_.value_or(0))},
                      text("the memory of GPU {} is almost full", gpu_.index), ""));
    if (managed_ != nullptr && managed_->uncorrected_errors > 0) {
      warn({"uncorrected_errors", std::to_string(managed_->uncorrected_errors)},
           text("GPU {} has had {} since its last reset", gpu_.index,
                counted(managed_->uncorrected_errors, "uncorrected ECC error")),
           "have the GPU reset, and replaced if the errors return");
    }
  }

 private:
  bool is_full() const { return free_ && *free_ < kLittleMemory; }

  Finding& warn(const Value& found, std::string title, std::string help) {
    return findings_.emplace_back(Finding{.rule = &kGpuHealth,
                                          .certainty = Certainty::in_doubt,
                                          .title = std::move(title),
                                          .help = std::move(help),
                                          .found = {{"gpu", std::to_string(gpu_.index)}, found},
                                          .blame = Blame::host});
  }

  void add_holders(Finding& finding) const {
    if (managed_ != nullptr && !managed_->holders.empty())
      finding.details.push_back("held by " + listed(managed_->holders));
  }

  void add_memory(Finding& finding) const {
    if (free_)
      finding.details.push_back(text("{} of {} MiB are free", with_commas(*free_ >> 20U),
                                     with_commas(gpu_.total_memory >> 20U)));
    add_holders(finding);
    finding.help =
        "stop the process that holds it, or use another GPU; TensorFlow takes all of a GPU unless "
        "TF_FORCE_GPU_ALLOW_GROWTH=true";
    finding.blame = Blame::host;
  }

  Finding explain(const Step& step) const {
    const std::string title = text("GPU {} failed the step '{}'", gpu_.index, step.name);
    Finding finding = diagnose(step, title, matrix_);
    finding.path = step.library;
    finding.found.push_back({"gpu", std::to_string(gpu_.index)});
    const bool cannot_load = step.call.starts_with("dl");
    const bool lacks_memory = (step.code == 2 && !step.call.starts_with("cublas")) ||
                              (step.code == 3 && step.call.starts_with("cublas"));
    if (lacks_memory || (is_full() && step.code != 0)) {
      finding.title = title + ": out of memory";
      add_memory(finding);
    } else if (!step.library.empty() && (cannot_load || (step.status == Step::Status::crashed &&
                                                         step.name != kConvolutionStep))) {
      finding.title = text("{} cannot be {}", step.name, cannot_load ? "loaded" : "started");
      finding.help = text("reinstall all of {} and its dependencies", step.name);
      finding.blame = Blame::image;
    } else if (step.name == kContextStep && managed_ != nullptr && managed_->compute_mode != 0) {
      finding.title = text(
          "{}: its compute mode is {}", title,
          managed_->compute_mode == 2 ? "prohibited" : "exclusive, and another process has it");
      add_holders(finding);
    } else if (step.library.empty() && step.name != kFatbinStep) {
      finding.blame = Blame::host;  // Nothing of the image took part.
    }
    return finding;
  }

  const HostGpu& gpu_;
  const ManagedGpu* managed_;
  const Matrix& matrix_;
  Findings& findings_;
  std::optional<std::uint64_t> free_;
};

/// The driver drops an entry that it does not know, and all after it, and says nothing.
void check_visible_devices(const Host& host, Findings& findings) {
  const std::string value = host.visible_devices.value_or("");
  const auto entries = words(value, ", ");
  if (host.gpus.empty() || entries.size() <= host.gpus.size() || contains(value, "MIG-") ||
      entries[host.gpus.size()].starts_with('-'))
    return;
  findings.push_back(
      {.rule = &kGpuHealth,
       .certainty = Certainty::in_doubt,
       .title = text("CUDA_VISIBLE_DEVICES='{}' names {} GPUs, and the driver sees {}", value,
                     entries.size(), host.gpus.size()),
       .help = text("there is no GPU '{}': correct the variable, or give the container more GPUs",
                    entries[host.gpus.size()]),
       .required = {{"gpus", std::to_string(entries.size())}},
       .found = {{"gpus", std::to_string(host.gpus.size())}},
       .blame = Blame::host});
}

}  // namespace

std::string describe(const Step& step) {
  if (step.code == 0) return step.detail;
  return text("{} returned {}{}", step.call, step.code,
              step.detail.empty() ? "" : " (" + step.detail + ")");
}

Values values_of(const Step& step) {
  return {{"step", step.name},
          {"status", name_of(step.status)},
          {"call", step.call},
          {"code", std::to_string(step.code)}};
}

Finding diagnose(const Step& step, const std::string& title, const Matrix& matrix) {
  Finding finding{.rule = &kProbeFailed,
                  .title = title,
                  .details = {describe(step)},
                  .help = "check nvidia-smi and the kernel log, or try another node",
                  .found = values_of(step),
                  .blame = Blame::host};
  if (const KnownError* error = matrix.error_of(step.call, step.code)) {
    if (step.detail.empty() && !error->names.empty())
      finding.details.front() += text(" ({})", error->names.front());
    finding.details.push_back(error->cause);
    finding.help = error->help;
    if (error->blames_image) finding.blame = Blame::image;
  } else if (step.status == Step::Status::failed && step.call.empty()) {
    finding.help = "suspect the hardware: take the node out of service, and try another";
  }
  return finding;
}

void check_host(const Host& host, const std::vector<const HostGpu*>& gpus, const Matrix& matrix,
                Findings& findings) {
  const std::size_t before = findings.size();
  for (const HostGpu* gpu : gpus) GpuDiagnosis(host, *gpu, matrix, findings).run();
  for (const Step& step : host.steps) {
    // NVML is asked beside the other steps, so it is also under way when one of them dies.
    if (step.went_wrong() && (step.name != kNvmlStep || findings.size() == before))
      findings.push_back(diagnose_start(step, host, matrix));
  }
  check_visible_devices(host, findings);
}

RuleFamily host_rules() { return {.rules = {&kNoGpu, &kProbeFailed, &kGpuHealth}}; }

}  // namespace imgcheck
