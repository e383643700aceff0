// no-gpu, probe-failed: what the probe met on this machine.
#include "rules/rules.hpp"
#include "util/format.hpp"

namespace imgcheck {
namespace {

constexpr int kNoDevice = 100;

std::string describe(const Step& step) {
  if (step.code == 0) return step.detail;
  return text("{} returned {}{}", step.call, step.code,
              step.detail.empty() ? "" : " (" + step.detail + ")");
}

Finding host_finding(std::string rule, std::string title, const Step& step, std::string help) {
  return {.rule = std::move(rule),
          .title = std::move(title),
          .details = {describe(step)},
          .help = std::move(help),
          .blame = Blame::host};
}

Finding diagnose_start(const Step& step, const Host& host) {
  if (step.name == kLoadStep && step.status == Step::Status::failed) {
    return host_finding("no-gpu", "no NVIDIA driver was found on this machine", step,
                        host.has_device_files
                            ? "the GPU's device files are here but libcuda is not: mount or "
                              "install the driver's libraries"
                            : "in a container, start it with GPUs (docker run --gpus all); to "
                              "check without a GPU, name one with --target");
  }
  if (step.code == kNoDevice) {
    return host_finding("no-gpu", "the driver sees no GPU", step,
                        "check CUDA_VISIBLE_DEVICES and the GPUs given to the container, or name "
                        "one with --target");
  }
  return host_finding("probe-failed", "the driver does not start", step,
                      "check nvidia-smi and the kernel log, or try another node");
}

}  // namespace

void check_host(const Host& host, const std::vector<const HostGpu*>& gpus, Findings& findings) {
  for (const Step& step : host.steps) {
    if (step.went_wrong()) findings.push_back(diagnose_start(step, host));
  }
  for (const HostGpu* gpu : gpus) {
    for (const Step& step : gpu->steps) {
      if (!step.went_wrong()) continue;
      findings.push_back(
          host_finding("probe-failed", text("GPU {} failed the step '{}'", gpu->index, step.name),
                       step, "check nvidia-smi and the kernel log, or try another node"));
    }
  }
}

}  // namespace imgcheck
