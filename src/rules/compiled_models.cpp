// Models that were compiled ahead of time for one GPU, or with one version of TensorRT.

#include "rules/rules.hpp"
#include "rules/support/models.hpp"
#include "util/format.hpp"
#include "util/phrases.hpp"

namespace imgcheck {

constexpr Rule kModelMismatch{
    "model-mismatch", "A compiled model was built for another GPU, platform or TensorRT.",
    "A TensorRT engine needs the TensorRT version and GPU that built it, and an AOTInductor model "
    "is compiled for one GPU. It is a warning if a TensorRT compatibility option could make the "
    "engine run, and a note if a model for this GPU is next to it.",
    "Export the model again, in this image and on the target's GPU."};

namespace {

std::string describe(const ModelMismatch& mismatch) {
  return mismatch.aspect == "version"
             ? text("by version {}, and the runtime is {}", mismatch.built_for, mismatch.present)
             : text("for {}, and the machine has {}", mismatch.built_for, mismatch.present);
}

Finding report_model(const ModelFit& fit, const Context& context) {
  const bool is_engine = fit.model->engine().has_value();
  Finding finding{.rule = &kModelMismatch,
                  .package = fit.model->name,
                  .path = fit.model->files.front()->display_path};
  Strings differences;
  Strings excuses;
  for (const ModelMismatch& mismatch : fit.mismatches) {
    differences.push_back(mismatch.aspect == "gpu" ? "GPU" : mismatch.aspect);
    finding.details.push_back("it was built " + describe(mismatch));
    finding.required.push_back({mismatch.aspect, mismatch.built_for});
    finding.found.push_back(per_target(mismatch.aspect, mismatch.present));
    if (!mismatch.excuse.empty()) excuses.push_back(mismatch.excuse);
  }
  finding.title =
      text("the {} {} was built for another {}", fit.kind, fit.model->name, listed(differences));
  finding.subject = fit.model->name;
  finding.cause = fit.kind + join(finding.details, "");
  finding.symptom =
      is_engine ? "deserializeCudaEngine fails: the engine plan file is not compatible"
                : "CUDA driver error: no kernel image is available for execution on the device";
  finding.help = text(
      "export the model again, in this image and on a GPU of compute capability {}, with {}",
      capability_name(context.target.sm),
      is_engine ? "the program that built the engine" : "torch._inductor.aoti_compile_and_package");
  if (excuses.size() == fit.mismatches.size())
    finding.doubt("it still runs if it was built with " + listed(excuses));
  if (fit.picked_instead != nullptr)
    finding.excuse(fit.picked_instead->name + " is a variant built for this GPU");
  return finding;
}

void check_models(const Context& context, Findings& findings) {
  for (const ModelFit& fit : fit_models(context)) {
    if (!fit.mismatches.empty()) findings.push_back(report_model(fit, context));
  }
}

}  // namespace

RuleFamily compiled_models_rules() {
  return {.for_target = {check_models}, .rules = {&kModelMismatch}};
}

}  // namespace imgcheck
