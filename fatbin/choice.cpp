#include "fatbin/choice.hpp"

#include <algorithm>

namespace fatbin {
namespace {

int current_number(int sm, const Device& device) {
  const auto found = device.renamed.find(sm);
  return found == device.renamed.end() ? sm : found->second;
}

/// Whether the GPU has the features that code for `arch` may use.
bool has_features(Arch arch, Kind kind, int gpu) {
  if (arch.suffix == Suffix::specific) return arch.sm == gpu;
  const bool same_generation = arch.generation() == gpu / 10;
  return arch.sm <= gpu && (same_generation || (kind == Kind::ptx && arch.suffix == Suffix::none));
}

/// The highest target of that kind which fits.
std::optional<std::size_t> best_of(std::span<const CodeTarget> codes, Kind kind,
                                   const Device& device) {
  const int gpu = current_number(device.sm, device);
  std::optional<std::size_t> best;
  Arch best_arch;
  for (std::size_t index = 0; index < codes.size(); ++index) {
    const CodeTarget& code = codes[index];
    const Arch arch{current_number(code.arch.sm, device), code.arch.suffix};
    if (code.kind != kind || !code.understood() || !has_features(arch, kind, gpu)) continue;
    if (kind == Kind::cubin && arch.sm != gpu && device.tegra.contains(arch.sm)) continue;
    if (!best || arch > best_arch) {
      best = index;
      best_arch = arch;
    }
  }
  return best;
}

Choice choose_understood(std::span<const CodeTarget> codes, const Device& device, JitMode jit) {
  if (const auto cubin = best_of(codes, Kind::cubin, device); cubin && jit != JitMode::forced) {
    const bool exact =
        current_number(codes[*cubin].arch.sm, device) == current_number(device.sm, device);
    const bool official = exact || !device.tegra.contains(device.sm);
    return {official ? Outcome::cubin : Outcome::unofficial_cubin, *cubin};
  }
  const auto ptx = best_of(codes, Kind::ptx, device);
  if (!ptx) return {};
  if (jit == JitMode::disabled) return {Outcome::jit_disabled, *ptx};
  // There is no second try: older PTX beside it does not help.
  const bool too_new = device.newest_isa && codes[*ptx].isa > *device.newest_isa;
  const std::optional<Arch> text = codes[*ptx].text_arch;
  // No driver would compile such text, so that outranks the driver's age.
  if (text && !has_features({current_number(text->sm, device), text->suffix}, Kind::ptx,
                            current_number(device.sm, device)))
    return {Outcome::invalid_ptx, *ptx};
  return {too_new ? Outcome::ptx_too_new : Outcome::jit, *ptx};
}

}  // namespace

std::optional<int> Choice::driver_result() const {
  switch (outcome) {
    case Outcome::invalid_ptx:
      return 218;
    case Outcome::ptx_too_new:
      return 222;
    case Outcome::jit_disabled:
      return 223;
    case Outcome::nothing:
      return is_bare_ptx ? 218 : 209;
    case Outcome::not_understood:
      return std::nullopt;
    default:
      return 0;
  }
}

std::optional<Outcome> outcome_of(int driver_result) {
  for (const Outcome outcome : {Outcome::cubin, Outcome::nothing, Outcome::ptx_too_new}) {
    if (Choice{outcome}.driver_result() == driver_result) return outcome;
  }
  return std::nullopt;
}

Choice choose(std::span<const CodeTarget> codes, const Device& device, Packaging packaging) {
  const bool ignores_force = packaging == Packaging::bare && device.jit == JitMode::forced;
  Choice choice = choose_understood(codes, device, ignores_force ? JitMode::normal : device.jit);
  if (const auto strange = std::ranges::find_if_not(codes, &CodeTarget::understood);
      !choice.loads() && strange != codes.end()) {
    choice = {Outcome::not_understood, static_cast<std::size_t>(strange - codes.begin())};
  }
  choice.is_bare_ptx =
      packaging == Packaging::bare && !codes.empty() && codes.front().kind == Kind::ptx;
  const auto seen = device.observed.empty() ? device.observed.end()
                                            : device.observed.find({codes.begin(), codes.end()});
  if (seen == device.observed.end() || seen->second == choice.driver_result()) return choice;
  const Outcome outcome = outcome_of(seen->second).value_or(choice.outcome);
  const bool was_compiled = outcome == Outcome::cubin && choice.outcome != Outcome::nothing &&
                            codes[choice.index].kind == Kind::ptx;
  return {was_compiled ? Outcome::jit : outcome, choice.index};
}

}  // namespace fatbin
