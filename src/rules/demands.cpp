// What the job asks of the machine: a number type or a back end, several GPUs, and memory for a
// model.
#include <bit>

#include "rules/rules.hpp"
#include "util/format.hpp"
#include "util/path.hpp"
#include "util/phrases.hpp"

namespace imgcheck {

constexpr Rule kSettingUnsupported{
    "setting-unsupported",
    "An argument or environment variable asks for a feature that the GPU lacks.",
    "Examples are bfloat16, FP8 and FlashAttention on a T4. It is not reported if the installed "
    "release falls back automatically.",
    "Change the argument, or run the job on a GPU that has the feature."};
constexpr Rule kTooFewGpus{
    "too-few-gpus", "The job needs more GPUs than its pod or machine has.",
    "The number comes from arguments such as --tensor-parallel-size and --nproc-per-node.",
    "Ask for more GPUs, or lower the argument."};
constexpr Rule kModelTooLarge{
    "model-too-large", "The model's weights alone do not fit in the GPU's memory.",
    "The size is a lower bound: one copy of the weights, in the dtype that they are loaded in, "
    "split across GPUs as the job specifies. Activations and caches are not counted. On this host, "
    "too little free memory is a host fault.",
    "Use a larger GPU, more GPUs, or a quantised model."};
constexpr Rule kModelDamaged{
    "model-damaged", "A model file is truncated, missing or a Git LFS pointer.",
    "The size of each safetensors and GGUF file is checked against its header.",
    "Download the model again, or run git lfs pull."};

namespace {

std::string gibibytes(std::uint64_t bytes) {
  return text("{:.1f} GiB", static_cast<double>(bytes) / (1 << 30));
}

void check_settings(const Context& context, Findings& findings) {
  for (const JobSetting& used : context.inventory.demands.settings) {
    const auto setting = std::ranges::find(context.matrix.settings, used.row, &Setting::key);
    if (setting == context.matrix.settings.end() || setting->gpus.allows(context.target.sm))
      continue;
    findings.push_back({.rule = &kSettingUnsupported,
                        .package = used.package,
                        .version = used.version,
                        .title = text("{} does not support {} on this GPU",
                                      package_title(used.package, used.version), used.shown),
                        .details = {"it needs compute capability " + listed(setting->gpus.written)},
                        .symptom = setting->symptom,
                        .help = used.instead.empty()
                                    ? "remove the setting, or use a GPU that supports it"
                                    : text("use {} instead", used.instead),
                        .required = {{"capability", join(setting->gpus.written, " ")}},
                        .found = {{"setting", used.shown}},
                        .mark = {.via = used.via}});
  }
}

void check_gpu_count(const Context& context, Findings& findings) {
  const auto& of_pod = context.inventory.pod.gpus;
  const auto count = of_pod ? of_pod : context.target.gpu_count;
  for (const GpuDemand& demand : context.inventory.demands.gpus) {
    if (!count || demand.count <= *count) continue;
    return findings.push_back(
        {.rule = &kTooFewGpus,
         .title = text("{} needs {} GPUs, but the {} has {}", demand.shown, demand.count,
                       of_pod ? "pod" : "machine", *count),
         .symptom = "CUDA error: invalid device ordinal",
         .help = text("{}, or lower the argument to {}",
                      of_pod ? text("ask for nvidia.com/gpu: {}", demand.count)
                             : text("use a machine with {} GPUs", demand.count),
                      *count),
         .required = {{"gpus", std::to_string(demand.count)}},
         .found = {per_target("gpus", std::to_string(*count))},
         .mark = {.via = demand.via}});
  }
}

void check_memory(const Context& context, Findings& findings) {
  const auto& slice = context.inventory.pod.gpu_memory;
  const auto memory = slice ? slice : context.target.memory;
  for (const ModelDemand& model : context.inventory.demands.models) {
    const std::uint64_t needed = model.bytes / std::max<std::uint64_t>(model.shares, 1);
    const bool is_taken = memory && needed <= *memory && context.is_live() &&
                          needed > context.target.free_memory.value_or(needed);
    if (!memory || *memory == 0 || !model.damage.empty() || (needed <= *memory && !is_taken))
      continue;
    const std::string available =
        gibibytes(is_taken ? context.target.free_memory.value_or(0) : *memory);
    const std::string larger_gpu =
        text("a GPU with more than {}, or a quantised model", gibibytes(needed));
    Finding finding{.rule = &kModelTooLarge,
                    .title = text("the weights of {} need at least {}{}, but the {} has {}{}",
                                  model.name, gibibytes(needed),
                                  model.shares > 1 ? text(" on each of {} GPUs", model.shares) : "",
                                  slice ? "MIG slice" : "GPU", available, is_taken ? " free" : ""),
                    .symptom = "torch.OutOfMemoryError: CUDA out of memory",
                    .help = "use " + larger_gpu,
                    .required = {{"memory", std::to_string(needed)}},
                    .found = {per_target("memory", available)},
                    .mark = {.via = model.via}};
    if (!model.number_type.empty()) finding.details = {"they are loaded as " + model.number_type};
    const std::uint64_t gpus = std::bit_ceil(model.bytes / *memory + 1);
    if (!model.sharing_option.empty() && !slice)
      finding.help =
          text("use {} on {} GPUs, or {}",
               replace_all(model.sharing_option, "{}", std::to_string(gpus)), gpus, larger_gpu);
    if (is_taken) {
      finding.help = "stop the process that holds the memory, or use another GPU";
      finding.blame = Blame::host;
    }
    findings.push_back(std::move(finding));
  }
}

void check_model_files(const SourceContext& source, Findings& findings) {
  for (const ModelDemand& model : source.inventory.demands.models) {
    if (model.damage.empty()) continue;
    findings.push_back(
        {.rule = &kModelDamaged,
         .path = model.damaged_path,
         .title = text("{} of {} cannot be loaded: {}", base_name(model.damaged_path), model.name,
                       model.damage),
         .symptom = "SafetensorError: Error while deserializing header",
         .help = contains(model.damage, "LFS") ? "git lfs pull" : "download the model again",
         .found = {{"problem", model.damage}},
         .mark = {.via = model.via}});
  }
}

}  // namespace

RuleFamily demands_rules() {
  return {.for_source = {check_model_files},
          .for_target = {check_settings, check_gpu_count, check_memory},
          .rules = {&kSettingUnsupported, &kTooFewGpus, &kModelTooLarge, &kModelDamaged}};
}

}  // namespace imgcheck
