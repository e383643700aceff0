// Code that runs only after the driver has compiled its PTX.
#include "rules/rules.hpp"
#include "rules/support/advice.hpp"
#include "util/format.hpp"
#include "util/phrases.hpp"

namespace imgcheck {

constexpr Rule kPtxJit{
    "ptx-jit", "The driver must JIT-compile the code's PTX before it runs.",
    "This can take many minutes, and repeats in each new container unless the JIT cache is large "
    "enough and on a volume. Small files that take under 5 seconds in total are notes.",
    "Use a build with SASS for the GPU, or put CUDA_CACHE_PATH on a volume."};

namespace {

/// What the compiled code would take: as much as the newest cubins beside it, else as the PTX.
std::uint64_t compiled_size(const GroupFit& fit) {
  const FatbinGroup& group = *fit.group;
  std::uint64_t size = group.bytes[fit.choice.index];
  for (std::size_t index = 0; index < group.codes.size(); ++index) {
    if (group.codes[index].kind == fatbin::Kind::cubin) size = group.bytes[index];
  }
  return size;
}

std::string describe_cache(std::uint64_t needed, const Context& context) {
  const Environment& environment = context.inventory.environment;
  const DriverBranch* known = context.matrix.branch_of(context.target.effective_driver());
  const DriverBranch& branch = known != nullptr ? *known : context.matrix.drivers.front();
  if (environment.get("CUDA_CACHE_DISABLE") == "1")
    return "CUDA_CACHE_DISABLE=1 turns the JIT cache off, so it is recompiled at every start";
  const std::uint64_t size =
      std::min(parse_unsigned(environment.get("CUDA_CACHE_MAXSIZE")).value_or(branch.jit_cache),
               branch.largest_jit_cache);
  if (needed > size) {
    return text(
        "the JIT cache ({} MiB) is too small for the result (about {}), so it is recompiled at "
        "every start; raise CUDA_CACHE_MAXSIZE",
        size >> 20U, size_phrase(needed));
  }
  const std::string path = environment.get("CUDA_CACHE_PATH");
  return text("the JIT cache ({} MiB) is big enough, {}", size >> 20U,
              path.empty() ? "but is lost with the container unless CUDA_CACHE_PATH is on a volume"
                           : text("and lasts if CUDA_CACHE_PATH ({}) is on a volume", path));
}

/// Alike files have one group each, with the same entries, so the driver's choice holds for them
/// all.
GroupFits compiled_groups(const Unit& unit) {
  GroupFits compiled = unit.fit.compiled;
  if (unit.own == nullptr) return compiled;
  for (const File* file : unit.own->alike)
    compiled.push_back({&file->binary->groups.front(), compiled.front().choice});
  return compiled;
}

constexpr double kShortJitSeconds = 5;

double seconds_for(const Unit& unit) {
  if (unit.fit.compiled.empty() || unit.fit.coverage == Coverage::none) return 0;
  std::uint64_t ptx = 0;
  for (const GroupFit& one : compiled_groups(unit)) ptx += one.group->bytes[one.choice.index];
  return jit_seconds(ptx);
}

/// The time to compile the small files that a job may need. A file that takes long has a warning of
/// its own, and does not make the small ones matter more.
double seconds_for_small_files(const Context& context) {
  double total = 0;
  for (const Unit* unit : context.active_units()) {
    const double seconds = seconds_for(*unit);
    if (unit->mark.is_reached() && seconds < kShortJitSeconds) total += seconds;
  }
  return total;
}

/// A short report shows one file of a package, so each file's finding gives the sum.
Strings describe_package_total(const Unit& unit, const Context& context) {
  double seconds = 0;
  std::size_t files = 0;
  for (const Unit* other : context.active_units()) {
    if (unit.component == nullptr || other->component != unit.component ||
        !other->mark.is_reached() || seconds_for(*other) == 0)
      continue;
    seconds += seconds_for(*other);
    ++files;
  }
  if (files < 2) return {};
  return {text("{} of {} need JIT compilation: {} in total", counted(files, "file"),
               title_of(*unit.component), duration_phrase(seconds))};
}

void check_jit(const Context& context, Findings& findings) {
  const bool small_files_are_quick = seconds_for_small_files(context) < kShortJitSeconds;
  for (const Unit* unit : context.active_units()) {
    const Fit& fit = unit->fit;

    if (fit.compiled.empty() || fit.coverage == Coverage::none) continue;
    std::uint64_t ptx = 0;
    std::uint64_t result = 0;
    Strings targets;
    const GroupFits compiled = compiled_groups(*unit);
    for (const GroupFit& one : compiled) {
      ptx += one.group->bytes[one.choice.index];
      result += compiled_size(one);
      add_once(targets, one.code().name());
    }
    const bool in_part = !fit.native.empty() && unit->component != nullptr;
    Finding finding =
        finding_about(*unit, kPtxJit,
                      text("{} runs on this GPU only after the driver compiles {} PTX",
                           unit->title(), in_part ? "some of its" : "its"),
                      Certainty::slow);
    finding.details = {
        text("{} of PTX ({}) in {}: {} to compile all of it", size_phrase(ptx), listed(targets),
             counted(count_fatbins(compiled), "fatbin"), duration_phrase(jit_seconds(ptx))),
        describe_cache(result, context)};
    const Strings total = describe_package_total(*unit, context);
    finding.details.insert(finding.details.begin(), total.begin(), total.end());
    if (in_part) {
      for (std::string& line : describe_kernels(fit.compiled))
        finding.details.push_back(std::move(line));
    }
    if (small_files_are_quick && jit_seconds(ptx) < kShortJitSeconds)
      finding.excuse("compiling takes under 5 seconds");
    set_code_values(*unit, context, finding);
    finding.found.push_back({"compiled", in_part ? "some" : "all"});
    finding.symptom = "a pause at start-up, or at the first use of each kernel";
    finding.remedies = {{Remedy::Kind::code_for_gpu}};
    if (context.device.jit == fatbin::JitMode::forced) {
      finding.remedies = {Remedy::unset("CUDA_FORCE_PTX_JIT")};
    } else if (unit->vendor != nullptr) {
      finding.help =
          text("install a release of NVIDIA's libraries that has sm_{}", context.target.sm);
    } else {
      finding.help = help_for_missing_code(*unit, context);
    }
    findings.push_back(std::move(finding));
  }
}

}  // namespace

RuleFamily jit_rules() { return {.for_target = {check_jit}, .rules = {&kPtxJit}}; }

}  // namespace imgcheck
