// no-gpu, probe-failed, stub-driver, compat-stale, compat-unsupported: why the driver does not
// start on this machine.
#include <set>

#include "rules/diagnosis.hpp"
#include "rules/rules.hpp"
#include "util/format.hpp"
#include "util/path.hpp"
#include "util/phrases.hpp"

namespace imgcheck {
namespace {

constexpr int kStub = 34;
constexpr int kNoDevice = 100;
constexpr int kMismatch = 803;
constexpr int kCompatRefused = 804;
constexpr int kNvmlMismatch = 18;

Finding no_driver(const Step& step, const Host& host) {
  Finding finding{.rule = &kNoGpu,
                  .title = "no NVIDIA driver is mounted or installed here",
                  .details = {step.detail},
                  .symptom = "CUDA driver version is insufficient for CUDA runtime version (35)",
                  .found = values_of(step),
                  .blame = Blame::host};
  finding.help = host.has_device_files ? "the GPU's device files are here but libcuda is not: set "
                                         "NVIDIA_DRIVER_CAPABILITIES=compute,utility, or on GKE "
                                         "put /usr/local/nvidia/lib64 on LD_LIBRARY_PATH"
                                       : "in a container, start it with GPUs (docker run --gpus "
                                         "all); to check without a GPU, name one with --target";
  if (host.has_unloadable_libcuda) {
    finding.rule = &kProbeFailed;
    finding.title = "the first libcuda on the search path cannot be loaded";
    finding.symptom.clear();
    finding.help = "remove that file, or mount the driver over it";
  }
  return finding;
}

/// A libcuda that the image's own paths put ahead of the host's.
std::optional<Finding> wrong_libcuda(const Step& step, const Host& host) {
  const std::string directory(parent_path(host.libcuda_path));
  Finding finding{.rule = &kStubDriver,
                  .path = host.libcuda_path,
                  .details = {describe(step)},
                  .found = values_of(step)};
  finding.help =
      text("remove {} from LD_LIBRARY_PATH and /etc/ld.so.conf.d", shell_word(directory));
  if (step.code == kStub) {
    finding.title = "the toolkit's stub was loaded in place of the driver";
    finding.symptom = "CUDA driver is a stub library (34)";
    return finding;
  }
  if ((step.code != kMismatch && step.code != kCompatRefused) || !is_compat_directory(directory))
    return std::nullopt;
  const auto version = host.libcuda_version();
  const bool is_stale =
      step.code == kMismatch && !(version && host.kernel_module && *version > *host.kernel_module);
  finding.rule = is_stale ? &kCompatStale : &kCompatUnsupported;
  finding.title =
      text("the image's compat driver{} was loaded, and {}", version ? " " + version->str() : "",
           is_stale ? "is older than the host's " +
                          (host.kernel_module ? host.kernel_module->str() : "driver")
                    : "does not work on this GPU and driver");
  return finding;
}

std::string mistake_in(const std::string& value, std::size_t gpus) {
  const auto entries = split(value, ",");
  const std::string_view first = trim(entries.front());
  if (value.empty()) return "an empty value hides every GPU";
  if (first.starts_with('"') || first.starts_with('\'')) return "the quotes are part of its value";
  if (first.starts_with("GPU-") || first.starts_with("MIG-")) return "no GPU here has that UUID";
  if (first.starts_with('-')) return "a negative number hides every GPU after it";
  if (!parse_unsigned(first))
    return "it takes numbers or UUIDs; words such as 'all' are for NVIDIA_VISIBLE_DEVICES";
  if (parse_unsigned(first) >= gpus)
    return text(
        "there is no GPU {}: numbers start at 0, among the GPUs that the container was given",
        first);
  return std::set(entries.begin(), entries.end()).size() < entries.size() ? "it names a GPU twice"
                                                                          : "the driver refuses it";
}

/// Uses what the driver did when it was started again with other values of CUDA_VISIBLE_DEVICES.
void add_restarts(const Host& host, Finding& finding) {
  Strings working;
  for (const Restart& restart : host.restarts) {
    if (restart.gpus.empty()) continue;
    if (!restart.visible_devices) {
      const std::string value = host.visible_devices.value_or("");
      finding.title = text("CUDA_VISIBLE_DEVICES='{}' leaves no GPU: {}", value,
                           mistake_in(value, restart.gpus.size()));
      finding.details.push_back(text("without it the driver sees {}: {}",
                                     counted(restart.gpus.size(), "GPU"), listed(restart.gpus)));
      finding.help = "unset it, or set CUDA_VISIBLE_DEVICES=0" +
                     (restart.gpus.size() > 1 ? text(" (up to {})", restart.gpus.size() - 1) : "");
      // A value that is empty or negative says that no GPU is wanted. Any other is a mistake.
      finding.rule = value.empty() || value.starts_with('-') ? &kNoGpu : &kProbeFailed;
      return;
    }
    working.push_back(
        text("CUDA_VISIBLE_DEVICES={} ({})", *restart.visible_devices, restart.gpus.front()));
  }
  if (working.empty()) return;
  finding.title = "the driver starts with a single GPU, but not with all GPUs together";
  finding.help = text("set {}; the GPUs may be too different for one driver, or one may be faulty",
                      join(working, " or "));
}

}  // namespace

Finding diagnose_start(const Step& step, const Host& host, const Matrix& matrix) {
  if (step.name == kLoadStep && step.status == Step::Status::failed) return no_driver(step, host);
  if (auto finding = wrong_libcuda(step, host)) return *finding;
  Finding finding = diagnose(
      step, step.name == kNvmlStep ? "NVML does not respond" : "the driver does not start", matrix);
  finding.blame = Blame::host;
  if (step.code == kNoDevice) {
    finding.rule = &kNoGpu;
    finding.title = "the driver sees no GPU";
    std::erase(finding.details, finding.title);
    if (std::any_of(host.managed.begin(), host.managed.end(),
                    [](const ManagedGpu& gpu) { return gpu.has_mig; })) {
      finding.rule = &kProbeFailed;
      finding.help = "MIG is on: give the container a MIG instance, or turn MIG off";
    }
  } else if (step.status == Step::Status::failed && host.has_device_files && !host.has_uvm_device) {
    finding.title = "the driver does not start: /dev/nvidia-uvm is missing";
    finding.help = "run nvidia-modprobe -u -c 0 on the host, then start the container again";
  }
  if (const auto libcuda = host.libcuda_version();
      libcuda && host.kernel_module && *libcuda != *host.kernel_module) {
    finding.details.push_back(text("{} was loaded, and the kernel module is {}", host.libcuda_path,
                                   host.kernel_module->str()));
  } else if (host.nvml_status == kNvmlMismatch) {
    finding.details.emplace_back(
        "NVML says that the driver's libraries and its kernel module differ in version");
  }
  add_restarts(host, finding);
  return finding;
}

}  // namespace imgcheck
