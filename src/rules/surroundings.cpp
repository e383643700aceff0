// What the pod or the machine around a job does to it: the GPUs that it sees, shared memory, the
// CPU.
#include "rules/rules.hpp"
#include "util/format.hpp"
#include "util/path.hpp"
#include "util/phrases.hpp"

namespace imgcheck {

constexpr Rule kNoVisibleGpu{"no-visible-gpu", "CUDA_VISIBLE_DEVICES hides every GPU from the job.",
                             "It is empty or negative, or starts with the index of a GPU that does "
                             "not exist. A container's GPUs are numbered from 0.",
                             "Unset the variable."};
constexpr Rule kSmallSharedMemory{
    "small-shared-memory", "A pod with several GPUs has the default 64 MiB of /dev/shm.",
    "NCCL needs more for GPUs with no direct link, and so do PyTorch's data loaders.",
    "Mount an emptyDir with medium Memory at /dev/shm."};
constexpr Rule kCpuTooOld{
    "cpu-too-old", "The code requires AVX-512, which the target's CPU may lack.",
    "By default, ggml (used by llama.cpp and whisper.cpp) is compiled for the build machine's CPU.",
    "Rebuild with -DGGML_NATIVE=OFF."};

namespace {

void check_visible_gpus(const Context& context, Findings& findings) {
  constexpr const char* kVariable = "CUDA_VISIBLE_DEVICES";
  const std::string* devices = context.inventory.environment.find(kVariable);
  // The running system's own variable is about this host, where the probe judges it.
  if (devices == nullptr || context.inventory.root_kind == RootKind::running_system) return;
  const auto count =
      context.inventory.pod.gpus ? context.inventory.pod.gpus : context.target.gpu_count;
  const std::string_view first = trim(split(*devices, ",").front());
  const bool is_past_last = count && parse_unsigned(first).value_or(0) >= *count;
  if (!first.empty() && !first.starts_with('-') && !is_past_last) return;
  Finding finding{
      .rule = &kNoVisibleGpu,
      .title = text("{}={} hides every GPU", kVariable, shell_word(devices->substr(0, 100))),
      .symptom = "no CUDA-capable device is detected (100)",
      .found = {{kVariable, devices->substr(0, 100)}},
      .remedies = {Remedy::unset(kVariable)}};
  if (is_past_last) {
    finding.details = {text("the job gets {}, numbered from 0", counted(*count, "GPU"))};
    finding.remedies = {Remedy::set(kVariable, "0")};
  }
  findings.push_back(std::move(finding));
}

void check_shared_memory(const Context& context, Findings& findings) {
  const PodLimits& pod = context.inventory.pod;
  const bool has_nccl = std::ranges::any_of(context.catalog.vendors, [](const VendorCopy& copy) {
    return has(copy.library->files, "libnccl");
  });
  if (!pod.has_default_shared_memory || pod.gpus.value_or(0) < 2 || !has_nccl ||
      context.inventory.environment.get("NCCL_SHM_DISABLE") == "1")
    return;
  findings.push_back(
      {.rule = &kSmallSharedMemory,
       .certainty = Certainty::in_doubt,
       .title =
           text("the pod has {} and only 64 MiB of /dev/shm", counted(pod.gpus.value_or(0), "GPU")),
       .symptom = "NCCL WARN Error while creating shared memory segment",
       .help = "add {name: shm, emptyDir: {medium: Memory}} to the pod's volumes, and {name: shm, "
               "mountPath: /dev/shm} to the container's volumeMounts",
       .found = {{"/dev/shm", "64 MiB"}}});
}

void check_cpu_level(const Context& context, Findings& findings) {
  for (const File& file : context.inventory.files) {
    if (!has(file.binary->signs, Sign::avx512_only) || context.target.has_avx512) continue;
    findings.push_back(
        {.rule = &kCpuTooOld,
         .certainty = Certainty::in_doubt,
         .path = file.display_path,
         .title = text("{} is built for AVX-512, which this machine's CPU is not known to have",
                       base_name(file.path)),
         .symptom = "Illegal instruction",
         .help = "rebuild it with -DGGML_NATIVE=OFF",
         .required = {{"cpu", "AVX-512"}},
         .mark = context.job.of(file)});
  }
}

}  // namespace

RuleFamily surroundings_rules() {
  return {.for_target = {check_visible_gpus, check_shared_memory, check_cpu_level},
          .rules = {&kNoVisibleGpu, &kSmallSharedMemory, &kCpuTooOld},
          .rests_on_gpu = false};
}

}  // namespace imgcheck
