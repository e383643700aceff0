// The two obvious rules are both wrong. "Some entry fits" passes vLLM where its Marlin kernels
// cannot load, and "every fatbin must fit" fails a healthy cuBLAS. What works is to tell the
// *general* fatbins, which span the most GPU generations, from the *specialised* ones that the
// program picks at run time.
#include "analysis/coverage.hpp"

#include <array>
#include <numeric>
#include <utility>

namespace imgcheck {
namespace {

using fatbin::CodeTarget;
using fatbin::Device;
using fatbin::Outcome;

/// Below this share of a file's kernels, what loads is only a helper. cuTENSOR's widest fatbin
/// holds 1 kernel of 7,054; the lowest share seen in a healthy library was 16%.
constexpr double kLeastUsableShare = 0.05;
constexpr double kLeastHealthyShare = 0.15;
/// The share of a vendor library's fatbins that shows support. cuFFT 12 has 3% for each GPU, and
/// cuDNN 9.19 has 0.1% left over for Volta, which it has dropped.
constexpr double kLeastVendorShare = 0.005;

/// The name and the wording of each Excuse, in its order.
constexpr std::array<std::pair<const char*, const char*>, 10> kExcuses = {
    {{"no-kernels", "there are no kernels in this code"},
     {"relinked", "the driver relinks this device-linked code from its inputs"},
     {"other-build-loads", "another build of the same kernels loads"},
     {"for-newer-gpus", "the code is only for newer GPUs"},
     {"for-other-generations", "the code uses features of another generation of GPU"},
     {"picked-by-program", "the program selects one of these fatbins for the GPU"},
     {"kernels-load-elsewhere", "each of the kernels is also in a fatbin that loads"},
     {"named-for-older-gpu", "each of the kernels is named after an older GPU"},
     {"gpu-has-own-specialised-code", "the file has other specialised code for this GPU"},
     {"vendor-library", "NVIDIA's libraries pick their own kernels"}}};

std::set<int> generations(const FatbinGroup& group, const Device& device, bool cubins_only) {
  std::set<int> discrete;
  std::set<int> all;
  for (const CodeTarget& code : group.codes) {
    if (cubins_only && code.kind != fatbin::Kind::cubin) continue;
    all.insert(code.arch.generation());
    if (!device.tegra.contains(code.arch.sm)) discrete.insert(code.arch.generation());
  }
  return discrete.empty() ? all : discrete;
}

int span(const FatbinGroup& group, const Device& device) {
  return static_cast<int>(generations(group, device, false).size());
}
int cubin_span(const FatbinGroup& group, const Device& device) {
  return static_cast<int>(generations(group, device, true).size());
}

GroupFit fit_group(const FatbinGroup& group, const Device& device) {
  return {&group, fatbin::choose(group.codes, device, packaging_of(group.placement))};
}

/// The driver's choice for each group that counts. A linked fatbin that does not fit gives way to
/// its inputs, which the driver then links anew, provided that all of them fit.
GroupFits fit_groups(const Binary& binary, const Device& device,
                     std::vector<ExcusedGroup>& excused) {
  GroupFits fits;
  GroupFits inputs;
  for (const FatbinGroup& group : binary.groups) {
    const GroupFit fit = fit_group(group, device);
    const bool is_input = group.placement == Placement::relocatable;
    if (group.kernels > 0) {
      (is_input ? inputs : fits).push_back(fit);
    } else if (!is_input && !fit.choice.loads()) {
      excused.push_back({&group, Excuse::no_kernels});
    }
  }
  const auto is_linked = [](const GroupFit& fit) {
    return fit.group->placement == Placement::linked;
  };
  const auto is_stuck = [&](const GroupFit& fit) { return is_linked(fit) && !fit.choice.loads(); };
  const auto would_relink = [](const GroupFit& fit) {
    return fit.choice.loads() || fit.choice.outcome == Outcome::ptx_too_new ||
           fit.choice.outcome == Outcome::jit_disabled;
  };
  const bool not_linked_yet =
      std::none_of(fits.begin(), fits.end(), is_linked) && (fits.empty() || !binary.loadable());
  const bool relinks = !inputs.empty() && std::any_of(fits.begin(), fits.end(), is_stuck) &&
                       std::all_of(inputs.begin(), inputs.end(), would_relink);
  if (relinks) {
    for (const GroupFit& fit : fits) {
      if (is_stuck(fit)) excused.push_back({fit.group, Excuse::relinked});
    }
    std::erase_if(fits, is_stuck);
  }
  if (relinks || not_linked_yet) fits.insert(fits.end(), inputs.begin(), inputs.end());
  return fits;
}

int widest_span(const GroupFits& fits, const Device& device) {
  int widest = 0;
  for (const GroupFit& fit : fits) widest = std::max(widest, span(*fit.group, device));
  return widest;
}

double count_kernels(const GroupFits& fits) {
  return std::accumulate(fits.begin(), fits.end(), 0.0, [](double sum, const GroupFit& fit) {
    return sum + static_cast<double>(fit.group->kernels);
  });
}

void place(const GroupFit& fit, Fit& result) {
  if (fit.choice.native()) {
    result.native.push_back(fit);
  } else if (fit.choice.loads()) {
    result.compiled.push_back(fit);
  } else {
    (fit.choice.outcome == Outcome::not_understood ? result.not_understood : result.blocked)
        .push_back(fit);
  }
}

/// Lists those of `fits` that cannot load as excused.
void excuse(const GroupFits& fits, Excuse reason, Fit& result) {
  for (const GroupFit& fit : fits) {
    if (!fit.choice.loads()) result.excused.push_back({fit.group, reason});
  }
}

class OwnCode {
 public:
  OwnCode(const Binary& binary, const Device& device)
      : device_(device), all_(fit_groups(binary, device, result_.excused)) {
    const int widest = widest_span(all_, device);
    for (const GroupFit& fit : all_)
      (span(*fit.group, device) == widest ? general_ : specialised_).push_back(fit);
  }

  Fit judge() {
    for (const GroupFit& fit : general_) result_.general.push_back(fit.group);
    if (are_builds_of_same_kernels()) keep_best_build();
    for (const GroupFit& fit : general_) place(fit, result_);
    const bool general_loads = !result_.native.empty() || !result_.compiled.empty();
    const bool general_needs_jit = !result_.compiled.empty();

    for (const GroupFit& fit : specialised_) place_specialised(fit, general_loads);
    if (is_mostly_for_newer_gpus()) {
      result_.blocked.insert(result_.blocked.end(), for_newer_gpus_.begin(), for_newer_gpus_.end());
    } else {
      excuse(for_newer_gpus_, Excuse::for_newer_gpus, result_);
    }

    const double share =
        (count_kernels(result_.native) + count_kernels(result_.compiled)) / count_kernels(all_);
    if (!result_.not_understood.empty()) {
      result_.coverage = Coverage::unknown;
    } else if (result_.blocked.empty()) {
      result_.coverage = general_needs_jit ? Coverage::jit : Coverage::native;
    } else if (share < (general_loads ? kLeastUsableShare : 0.5) || is_mostly_blocked()) {
      result_.coverage = Coverage::none;
    } else {
      result_.coverage = Coverage::partial;
    }
    return std::move(result_);
  }

 private:
  /// Whether the file holds the very same kernels several times, built once for each generation.
  bool are_builds_of_same_kernels() const {
    return all_.size() > 1 && std::all_of(all_.begin(), all_.end(), [&](const GroupFit& fit) {
             return span(*fit.group, device_) == 1 && fit.group->kernel_set &&
                    fit.group->kernel_set == all_.front().group->kernel_set;
           });
  }

  void keep_best_build() {
    for (const auto fits : {&fatbin::Choice::native, &fatbin::Choice::loads}) {
      const auto best = std::find_if(general_.begin(), general_.end(),
                                     [&](const GroupFit& fit) { return (fit.choice.*fits)(); });
      if (best != general_.end()) {
        const GroupFit kept = *best;
        excuse(general_, Excuse::other_build_loads, result_);
        general_ = {kept};
        return;
      }
    }
  }

  /// Whether the program has a specialised path made for this GPU's generation.
  bool has_specialised_code_for_gpu() const {
    return std::any_of(specialised_.begin(), specialised_.end(), [&](const GroupFit& fit) {
      return fit.choice.native() && cubin_span(*fit.group, device_) == 1;
    });
  }

  bool is_above_gpu(const FatbinGroup& group) const {
    return std::all_of(group.codes.begin(), group.codes.end(),
                       [&](const CodeTarget& code) { return code.arch.sm > device_.sm; });
  }

  bool is_only_for_other_generations(const FatbinGroup& group) const {
    return std::all_of(group.codes.begin(), group.codes.end(), [&](const CodeTarget& code) {
      return code.arch.suffix != fatbin::Suffix::none && code.arch.generation() != device_.sm / 10;
    });
  }

  /// Whether this is one of several fatbins among the data, each for one generation. The program
  /// then looks at the GPU and loads one or does without. PyTorch keeps its ahead-of-time Triton
  /// kernels so.
  bool is_picked_by_program(const FatbinGroup& group) const {
    const auto is_single = [&](const FatbinGroup& one) {
      return one.placement == Placement::embedded && span(one, device_) == 1;
    };
    return is_single(group) &&
           std::any_of(specialised_.begin(), specialised_.end(), [&](const GroupFit& other) {
             return is_single(*other.group) &&
                    generations(*other.group, device_, false) != generations(group, device_, false);
           });
  }

  bool is_for_one_older_generation(const FatbinGroup& group) const {
    return span(group, device_) == 1 && group.codes.front().arch.generation() < device_.sm / 10;
  }

  /// Whether every kernel of the group is also in some group that loads.
  bool has_successor(const FatbinGroup& group) const {
    const auto loads_elsewhere = [&](std::uint64_t kernel) {
      return std::any_of(all_.begin(), all_.end(), [&](const GroupFit& other) {
        const auto& kernels = other.group->kernel_set;
        return other.choice.loads() && kernels &&
               std::binary_search(kernels->begin(), kernels->end(), kernel);
      });
    };
    return group.kernel_set &&
           std::all_of(group.kernel_set->begin(), group.kernel_set->end(), loads_elsewhere);
  }

  std::optional<Excuse> excuse_for(const GroupFit& fit) const {
    const FatbinGroup& group = *fit.group;
    if (is_only_for_other_generations(group)) return Excuse::for_other_generations;
    if (is_picked_by_program(group)) return Excuse::picked_by_program;
    if (fit.choice.outcome == Outcome::nothing && is_for_one_older_generation(group)) {
      if (has_successor(group)) return Excuse::kernels_load_elsewhere;
      if (group.is_named_for_target) return Excuse::named_for_older_gpu;
    }
    // PTX beside cubins of several generations is the path for all later GPUs, whatever else they
    // have.
    const bool is_path_for_later_gpus =
        fit.choice.outcome == Outcome::ptx_too_new && cubin_span(group, device_) > 1;
    if (!is_path_for_later_gpus && has_specialised_code_for_gpu())
      return Excuse::gpu_has_own_specialised_code;
    return std::nullopt;
  }

  void place_specialised(const GroupFit& fit, bool general_loads) {
    const bool counts = fit.choice.native() || !general_loads;
    if (!counts && is_above_gpu(*fit.group)) {
      for_newer_gpus_.push_back(fit);
    } else if (const auto reason = counts ? std::nullopt : excuse_for(fit)) {
      excuse({fit}, *reason, result_);
    } else {
      place(fit, result_);
    }
  }

  /// Whether more fails than loads. Fatbins count as well as kernels: TensorFlow has a
  /// fatbin of one kernel for each of its commonest operations, beside a few that hold thousands.
  /// Specialised code for one generation is left out, as a cuBLAS that is linked in has so much of
  /// it.
  bool is_mostly_blocked() const {
    GroupFits blocked = result_.blocked;
    std::erase_if(blocked, [&](const GroupFit& fit) {
      return !has(result_.general, fit.group) && span(*fit.group, device_) == 1;
    });
    return count_kernels(blocked) >
               count_kernels(result_.native) + count_kernels(result_.compiled) ||
           count_fatbins(blocked) > count_fatbins(result_.native) + count_fatbins(result_.compiled);
  }

  /// Whether the file is, say, a library for Hopper alone, with a helper or two that happen to be
  /// built for every GPU.
  bool is_mostly_for_newer_gpus() const {
    const double loading = count_kernels(result_.native) + count_kernels(result_.compiled);
    const double newer = count_kernels(for_newer_gpus_);
    const bool few_helpers = count_fatbins(result_.native) + count_fatbins(result_.compiled) <= 2;
    if (loading < kLeastUsableShare * (loading + newer)) return true;
    return newer > loading && !has_specialised_code_for_gpu() &&
           (few_helpers || loading < kLeastHealthyShare * (loading + newer));
  }

  const Device& device_;
  Fit result_;
  GroupFits all_;
  GroupFits general_;
  GroupFits specialised_;
  GroupFits for_newer_gpus_;
};

}  // namespace

const char* name_of(Coverage coverage) {
  constexpr std::array kNames = {"native", "jit", "partial", "unknown", "none"};
  return kNames.at(static_cast<std::size_t>(coverage));
}

const char* name_of(Excuse excuse) { return kExcuses.at(static_cast<std::size_t>(excuse)).first; }

const char* describe(Excuse excuse) { return kExcuses.at(static_cast<std::size_t>(excuse)).second; }

std::size_t count_fatbins(const GroupFits& fits) {
  return std::accumulate(
      fits.begin(), fits.end(), std::size_t{0},
      [](std::size_t sum, const GroupFit& fit) { return sum + fit.group->fatbins; });
}

int span_of(const Binary& binary, const Device& device) {
  std::vector<ExcusedGroup> ignored;
  return widest_span(fit_groups(binary, device, ignored), device);
}

Fit fit_own_code(const Binary& binary, const Device& device) {
  return binary.has_kernels() ? OwnCode(binary, device).judge() : Fit();
}

Fit fit_vendor_code(const std::vector<const Binary*>& binaries, const Device& device) {
  Fit result;
  GroupFits all;
  for (const Binary* binary : binaries) {
    const GroupFits fits = fit_groups(*binary, device, result.excused);
    all.insert(all.end(), fits.begin(), fits.end());
  }
  if (all.empty()) return result;
  const int widest = widest_span(all, device);
  for (const GroupFit& fit : all) {
    place(fit, result);
    if (span(*fit.group, device) == widest) result.general.push_back(fit.group);
  }
  const auto is_enough = [&](const GroupFits& fits) {
    return static_cast<double>(count_fatbins(fits)) >=
           kLeastVendorShare * static_cast<double>(count_fatbins(all));
  };
  if (is_enough(result.native)) {
    result.coverage = Coverage::native;
  } else if (is_enough(result.compiled)) {
    result.coverage = Coverage::jit;
  } else {
    result.coverage = is_enough(result.not_understood) ? Coverage::unknown : Coverage::none;
  }
  if (result.coverage != Coverage::jit) result.compiled.clear();
  if (result.coverage != Coverage::unknown)
    excuse(std::exchange(result.not_understood, {}), Excuse::vendor_library, result);
  if (result.coverage != Coverage::none)
    excuse(std::exchange(result.blocked, {}), Excuse::vendor_library, result);
  return result;
}

}  // namespace imgcheck
