#include "inventory/linkage.hpp"

#include <array>

namespace imgcheck {

const char* name_of(SearchStep search_step) {
  constexpr std::array kNames = {
      "its path",    "already loaded",   "LD_PRELOAD", "preloaded by its package",
      "RPATH",       "LD_LIBRARY_PATH",  "RUNPATH",    "ld.so.conf",
      "ld.so.cache", "default directory"};
  return kNames.at(static_cast<std::size_t>(search_step));
}

const char* name_of(DependencyKind kind) {
  constexpr std::array kNames = {"linked", "opened", "guessed", "plugin", "optional"};
  return kNames.at(static_cast<std::size_t>(kind));
}

bool is_kernel_module_name(std::string_view name) {
  // Debian calls it nvidia-current, and Amazon Linux and Debian have an -open one.
  return name.starts_with("nvidia") &&
         matches_any({"nvidia.ko*", "nvidia-current.ko*", "nvidia*-open.ko*", "nvidia-tesla.ko*"},
                     std::string(name));
}

const NeedLookup* Linkage::lookup_of(const std::string& need, const std::string& home) const {
  for (auto one = std::ranges::lower_bound(needs, home, {}, &NeedLookup::home);
       one != needs.end() && one->home == home; ++one) {
    if (one->need == need) return &*one;
  }
  return nullptr;
}

bool is_compat_directory(std::string_view directory) {
  const auto parts = words(directory, "/");
  return std::any_of(parts.begin(), parts.end(), [](std::string_view part) {
    return part == "compat" || part.starts_with("compat-") || part.starts_with("cuda-compat");
  });
}

}  // namespace imgcheck
