#include "probe/plan.hpp"

#include <set>

#include "loader/library_cache.hpp"
#include "rules/support/advice.hpp"
#include "scan/fatbin_groups.hpp"
#include "util/format.hpp"
#include "util/path.hpp"
#include "util/phrases.hpp"

namespace imgcheck {
namespace {

constexpr const char* kIsPacked = "the code is inside an archive";

class FatbinPlanner {
 public:
  FatbinPlanner(const Context& context, const PlanRequest& request, ProbePlan& plan)
      : context_(context), request_(request), plan_(plan) {}

  void run() {
    Strings packed;
    for (const Unit* unit : context_.active_units()) {
      if (is_in_archive(*unit->file)) {
        packed.emplace_back(base_name(unit->file->path));
        continue;
      }
      if (!request_.list && unit->vendor == nullptr && unit->mark.is_reached())
        add_samples(*unit->file);
      if (!request_.list) continue;
      for (const File* file : unit->files()) add_all(*file);
    }
    if (!packed.empty())
      plan_.skipped.push_back({listed(packed), Step::Status::skipped, "", 0, kIsPacked});
    if (slow_ > 0)
      plan_.skipped.push_back(
          {(request_.list ? "compiling the PTX of " : "") + counted(slow_, "fatbin"),
           Step::Status::skipped, "", 0,
           (request_.list ? "that would take " : "compiling the PTX would take ") +
               duration_phrase(slow_seconds_)});
  }

 private:
  void add_samples(const File& file) {
    for (const FatbinGroup& group : file.binary->groups) {
      if (group.kernels == 0 || group.sample.size == 0 ||
          group.placement == Placement::relocatable || !groups_.insert(group.codes).second)
        continue;
      add(file, group.placement, group.sample, group.codes,
          std::vector(group.codes.size(), group.sample_bytes));
    }
  }

  void add_all(const File& file) {
    for (const Fatbin& fatbin : request_.list(file)) {
      std::vector<fatbin::CodeTarget> codes;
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

  void add(const File& file, Placement placement, Range range,
           const std::vector<fatbin::CodeTarget>& codes, const std::vector<std::uint64_t>& sizes) {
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
    plan_.fatbins.push_back({context_.inventory.index_of(file),
                             join_path(request_.root.value_or("/"), file.real_path), range, codes,
                             cannot_unpack ? kInvalidImage : choice.driver_result(), std::nullopt,
                             is_slow});
  }

  const Context& context_;
  const PlanRequest& request_;
  ProbePlan& plan_;
  std::set<std::vector<fatbin::CodeTarget>> groups_;
  std::size_t slow_ = 0;
  double jit_seconds_left_ = request_.jit_seconds;
  double slow_seconds_ = 0;
};

/// Adds the NVIDIA libraries that `file` links, and then `file`. Loading them in this order picks
/// the same copies as the job would.
void add_in_order(std::size_t file, const LoadedRoot& root, const Context& context, Strings& files,
                  int depth = 0) {
  for (const Dependency& dependency : root.load_root->dependencies) {
    if (dependency.from == file && dependency.to && dependency.kind == DependencyKind::linked &&
        depth < 8 && context.matrix.library_of(dependency.name) != nullptr) {
      add_in_order(*dependency.to, root, context, files, depth + 1);
    }
  }
  add_once(files, context.file(file).real_path);
}

/// Why a library is not worth starting. Empty when it is.
std::string reason_to_skip(const VendorCopy* copy, const Context& context) {
  if (is_in_archive(*copy->files.front())) return kIsPacked;
  const auto unit = std::find_if(context.units.begin(), context.units.end(),
                                 [&](const Unit& one) { return one.vendor == copy; });
  if (unit == context.units.end() || unit->fit.coverage != Coverage::jit) return "";
  return "the driver would have to compile its PTX, which takes minutes";
}

std::vector<LibraryLoadTest> library_set_of(const LoadedRoot& root, const Context& context,
                                            ProbePlan& plan) {
  std::vector<LibraryLoadTest> library_set;
  for (const auto& [name, stem] : {std::pair(kCublasStep, "libcublas"), {kCudnnStep, "libcudnn"}}) {
    const auto file =
        std::find_if(root.loads.begin(), root.loads.end(), [&, stem = stem](const auto& load) {
          return load.second != DependencyKind::optional &&
                 library_stem(base_name(context.file(load.first).real_path)) == stem &&
                 context.copy_of(load.first) != nullptr;
        });
    if (file == root.loads.end()) continue;
    if (const std::string reason = reason_to_skip(context.copy_of(file->first), context);
        !reason.empty()) {
      if (plan.skipped.empty() || plan.skipped.back().name != name)
        plan.skipped.push_back({name, Step::Status::skipped, "", 0, reason});
      continue;
    }
    LibraryLoadTest& test = library_set.emplace_back(LibraryLoadTest{name, {}, root.unit->title()});
    add_in_order(file->first, root, context, test.files);
    const Component* component = root.unit->component;
    if (test.name != kCudnnStep || component == nullptr || component->package == nullptr) continue;
    if (const auto built = cudnn_built_against(*component->package, context.matrix))
      test.built_with = built->version;
  }
  return library_set;
}

void plan_libraries(const Context& context, ProbePlan& plan) {
  std::set<std::string> planned;
  // Sets that have both libraries come first, so that they need no second process.
  std::vector<std::vector<LibraryLoadTest>> library_sets;
  for (const LoadedRoot& root : context.loaded_roots) {
    if (root.unit->mark.is_reached()) library_sets.push_back(library_set_of(root, context, plan));
  }
  const auto rank = [](const std::vector<LibraryLoadTest>& library_set) {
    return std::pair(library_set.size(), !library_set.empty() && library_set.back().built_with);
  };
  std::stable_sort(library_sets.begin(), library_sets.end(),
                   [&](const auto& a, const auto& b) { return rank(a) > rank(b); });
  for (std::vector<LibraryLoadTest>& library_set : library_sets) {
    bool is_new = false;
    for (const LibraryLoadTest& test : library_set)
      is_new = planned.insert(test.files.back()).second || is_new;
    if (is_new) plan.library_sets.push_back(std::move(library_set));
  }
}

}  // namespace

std::vector<LibraryLoadTest> likely_libraries(const Tree& tree, const Strings& sites,
                                              const Matrix& matrix) {
  std::vector<LibraryLoadTest> tests;
  for (const std::string& site : sites) {
    for (const auto& [name, stems] : {std::pair(kCublasStep, Strings{"libcublasLt", "libcublas"}),
                                      {kCudnnStep, {"libcudnn"}}}) {
      LibraryLoadTest test{name};
      for (const std::string& stem : stems) {
        for (const std::string& directory : matrix.wheel_directories) {
          for (const std::string& path :
               expand_pattern(tree, text("{}/{}/{}.so.*", site, directory, stem)))
            add_once(test.files, tree.resolve(path).value_or(path));
        }
      }
      if (test.files.size() == stems.size()) tests.push_back(std::move(test));
    }
    if (!tests.empty()) break;
  }
  return tests;
}

ProbePlan plan_probe(const Context& context, const PlanRequest& request) {
  ProbePlan plan;
  if (request.root) {
    FatbinPlanner(context, request, plan).run();
  } else {
    plan.skipped.push_back(
        {kFatbinStep, Step::Status::skipped, "", 0, "the source is not unpacked on this machine"});
  }
  // Loading a library runs it, so never one from a source that was only pointed at.
  if (context.inventory.root_kind == RootKind::running_system && request.root)
    plan_libraries(context, plan);
  return plan;
}

}  // namespace imgcheck
