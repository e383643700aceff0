// What the three kinds of lock file have in common: packages, each with the wheels that it offers.
#pragma once

#include <string>
#include <vector>

#include "lock/wheel_platform.hpp"
#include "source/unchecked_file.hpp"
#include "util/json.hpp"

namespace imgcheck {

struct LockedWheel {
  std::string file_name;
  /// An HTTP address, or a path on this machine.
  std::string location;
  /// "sha256:..." or "sha512:...". It is empty where the lock file has neither.
  std::string digest;
  std::uint64_t size = 0;

  bool is_remote() const {
    return location.starts_with("https://") || location.starts_with("http://");
  }
};

/// What an installer would install on one platform.
struct Selection {
  std::vector<LockedWheel> wheels;
  std::vector<UncheckedFile> unchecked;
  /// How many packages have wheels, and none for this platform.
  std::size_t misfits = 0;

  /// Takes the best wheel of a package, or lists the package as unchecked.
  void add(const std::string& title, const std::vector<LockedWheel>& offered,
           const WheelPlatform& platform);
  void leave_out(std::string title, std::string reason);
};

/// Reads a wheel's table in either kind of TOML file. A relative path starts at `directory`.
LockedWheel locked_wheel(const Json& table, const std::string& directory);

// Each of these throws Error for a document that is not of its kind.

/// pylock.toml (PEP 751), with its default groups and no extras.
Selection select_from_pylock(const Json& lock, const std::string& directory,
                             const WheelPlatform& platform);
/// uv.lock, with what a plain `uv sync` installs.
Selection select_from_uv_lock(const Json& lock, const std::string& directory,
                              const WheelPlatform& platform);

}  // namespace imgcheck
