// The file that `imgcheck scan` writes. docs/formats.md describes it.
#pragma once

#include "inventory/inventory.hpp"

namespace imgcheck {

inline constexpr const char* kInventoryKind = "imgcheck-inventory";
inline constexpr std::size_t kMostInventoryMebibytes = 32;

struct SavedSource {
  std::string name;
  /// Set for an image that has a manifest for each platform, of which a target's processor picks
  /// one.
  bool has_platforms = false;
  std::vector<Inventory> inventories;
  /// Why the source could not be read, so that a set of saved sources has no silent gap.
  std::string problem;
};

bool starts_inventory_file(std::string_view head);
/// Throws Error for one that is too large to be read again.
std::string save_source(const SavedSource& source);
/// Throws Error with the cause.
SavedSource load_source(std::string_view document);

}  // namespace imgcheck
