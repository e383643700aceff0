// What the parts of NVIDIA's driver say of themselves. Each throws for a damaged file.
#pragma once

#include <optional>
#include <vector>

#include "source/tree.hpp"
#include "util/version.hpp"

namespace imgcheck {

struct DriverLibrary {
  bool is_stub = false;
  /// The kernel modules' branches that a compat library says it works on.
  std::vector<int> branches;
};

DriverLibrary read_driver_library(const OpenFile& file);

struct KernelModule {
  std::optional<Version> version;
  std::optional<bool> is_open;
};

/// "nvidia.ko.xz", and what the distributions rename it to.
bool is_kernel_module_name(std::string_view name);
KernelModule read_kernel_module(const OpenFile& file);

inline constexpr const char* kFabricManager = "/usr/bin/nv-fabricmanager";

}  // namespace imgcheck
