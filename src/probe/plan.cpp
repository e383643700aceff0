#include "probe/plan.hpp"

#include <set>

#include "analysis/advice.hpp"
#include "scan/fatbin_groups.hpp"
#include "util/format.hpp"
#include "util/path.hpp"
#include "util/phrases.hpp"

namespace imgcheck {
namespace {

class FatbinPlanner {
 public:
  FatbinPlanner(const Context& context, const PlanRequest& request, ProbePlan& plan)
      : context_(context), request_(request), plan_(plan) {}

  void run() {
    for (const Subject* subject : context_.active_subjects()) {
      if (!request_.list && subject->vendor == nullptr && subject->weight > Severity::note)
        add_samples(*subject->file);
      if (!request_.list) continue;
      for (const File* file :
           subject->vendor != nullptr ? subject->vendor->files : std::vector{subject->file})
        add_all(*file);
    }
    if (slow_ > 0)
      plan_.skipped.push_back(
          {(request_.list ? "compiling the PTX of " : "") + counted(slow_, "fatbin"),
           Step::Status::skipped, "", 0,
           (request_.list ? "that would take " : "compiling the PTX would take ") +
               duration_phrase(slow_seconds_)});
  }

 private:
  void add_samples(const File& file) {
    for (const Shape& shape : file.binary->shapes) {
      if (shape.kernels == 0 || shape.sample.size == 0 ||
          shape.placement == Placement::relocatable || !shapes_.insert(shape.codes).second)
        continue;
      add(file, shape.placement, shape.sample, shape.codes,
          std::vector(shape.codes.size(), shape.sample_bytes));
    }
  }

  void add_all(const File& file) {
    for (const Fatbin& fatbin : request_.list(file)) {
      std::vector<fatbin::Code> codes;
      std::vector<std::uint64_t> sizes;
      for (const auto& [code, size] : sizes_by_code(fatbin.container)) {
        codes.push_back(code);
        sizes.push_back(size);
      }
      // The inputs of a device link are not modules.
      if (fatbin.placement != Placement::relocatable && !codes.empty())
        add(file, fatbin.placement, fatbin.container.range, codes, sizes);
    }
  }

  void add(const File& file, Placement placement, fatbin::Range range,
           const std::vector<fatbin::Code>& codes, const std::vector<std::uint64_t>& sizes) {
    constexpr int kInvalidImage = 200;
    constexpr double kLeastJitSeconds = 0.02;
    const fatbin::Choice choice = fatbin::choose(codes, context_.device, packaging_of(placement));
    const double seconds = choice.outcome == fatbin::Outcome::jit
                               ? kLeastJitSeconds + jit_seconds(sizes[choice.index])
                               : 0;
    const bool is_slow = seconds > jit_seconds_left_;
    if (is_slow) {
      ++slow_;
      slow_seconds_ += seconds;
    } else {
      jit_seconds_left_ -= seconds;
    }
    if (is_slow && !request_.list) return;
    const DriverBranch* branch = context_.matrix.branch_of(context_.target.effective_driver());
    const bool cannot_unpack = choice.loads() &&
                               codes[choice.index].compression == fatbin::Compression::zstd &&
                               branch != nullptr && !branch->zstd;
    plan_.fatbins.push_back({static_cast<std::size_t>(&file - context_.inventory.files.data()),
                             join_path(request_.root.value_or("/"), file.real), range, codes,
                             cannot_unpack ? kInvalidImage : choice.driver_result(), std::nullopt,
                             is_slow});
  }

  const Context& context_;
  const PlanRequest& request_;
  ProbePlan& plan_;
  std::set<std::vector<fatbin::Code>> shapes_;
  std::size_t slow_ = 0;
  double jit_seconds_left_ = request_.jit_seconds;
  double slow_seconds_ = 0;
};

/// What `file` links of NVIDIA's libraries, and then `file`: loading them so picks the same copies.
void add_in_order(std::size_t file, const Running& running, const Context& context, Strings& files,
                  int depth = 0) {
  for (const Link& link : running.program->links) {
    if (link.from == file && link.to && link.demand == Demand::linked && depth < 8 &&
        context.matrix.library_of(link.name) != nullptr) {
      add_in_order(*link.to, running, context, files, depth + 1);
    }
  }
  add_once(files, context.file(file).real);
}

/// Why a library is not worth starting. Empty when it is.
std::string reason_to_skip(const VendorCopy* copy, const Context& context) {
  const auto subject = std::find_if(context.subjects.begin(), context.subjects.end(),
                                    [&](const Subject& one) { return one.vendor == copy; });
  if (subject == context.subjects.end() || subject->fit.coverage != Coverage::jit) return "";
  return "the driver would have to compile its PTX, which takes minutes";
}

std::vector<LibraryTrial> stack_of(const Running& running, const Context& context,
                                   ProbePlan& plan) {
  std::vector<LibraryTrial> stack;
  for (const auto& [name, stem] : {std::pair(kCublasStep, "libcublas"), {kCudnnStep, "libcudnn"}}) {
    const auto file = std::find_if(
        running.loads.begin(), running.loads.end(), [&, stem = stem](const auto& load) {
          return load.second != Demand::optional &&
                 library_stem(base_name(context.file(load.first).real)) == stem &&
                 context.copy_of(load.first) != nullptr;
        });
    if (file == running.loads.end()) continue;
    if (const std::string reason = reason_to_skip(context.copy_of(file->first), context);
        !reason.empty()) {
      if (plan.skipped.empty() || plan.skipped.back().name != name)
        plan.skipped.push_back({name, Step::Status::skipped, "", 0, reason});
      continue;
    }
    LibraryTrial& trial = stack.emplace_back(LibraryTrial{name, {}, running.subject->title()});
    add_in_order(file->first, running, context, trial.files);
    const Component* component = running.subject->component;
    if (trial.name != kCudnnStep || component == nullptr || component->package == nullptr) continue;
    if (const auto built = cudnn_built_against(*component->package, context.matrix))
      trial.built_with = built->version;
  }
  return stack;
}

void plan_libraries(const Context& context, ProbePlan& plan) {
  std::set<std::string> planned;
  // Those with both libraries first, so that they need no second process.
  std::vector<std::vector<LibraryTrial>> stacks;
  for (const Running& running : context.running) {
    if (running.subject->weight > Severity::note)
      stacks.push_back(stack_of(running, context, plan));
  }
  const auto rank = [](const std::vector<LibraryTrial>& stack) {
    return std::pair(stack.size(), !stack.empty() && stack.back().built_with);
  };
  std::stable_sort(stacks.begin(), stacks.end(),
                   [&](const auto& a, const auto& b) { return rank(a) > rank(b); });
  for (std::vector<LibraryTrial>& stack : stacks) {
    bool is_new = false;
    for (const LibraryTrial& trial : stack)
      is_new = planned.insert(trial.files.back()).second || is_new;
    if (is_new) plan.stacks.push_back(std::move(stack));
  }
}

}  // namespace

ProbePlan plan_probe(const Context& context, const PlanRequest& request) {
  ProbePlan plan;
  if (request.root) {
    FatbinPlanner(context, request, plan).run();
  } else {
    plan.skipped.push_back(
        {kFatbinStep, Step::Status::skipped, "", 0, "the source is not unpacked on this machine"});
  }
  // Loading a library runs it, so never one from a source that was only pointed at.
  if (context.inventory.setting == Setting::running_system && request.root)
    plan_libraries(context, plan);
  return plan;
}

}  // namespace imgcheck
