// The names, inodes and extents of a file system. Once they are known, a file is read straight from
// the volume, by any thread.
#pragma once

#include <chrono>
#include <string>
#include <vector>

#include "disk/file_system.hpp"

namespace imgcheck {

struct ListedInode {
  /// The position of its directory in the listing. The root comes first.
  std::size_t parent = 0;
  std::string name;
  std::uint64_t number = 0;
  StoredFile file;
};

struct Listing {
  std::vector<ListedInode> inodes;
  bool needs_replay = false;
  /// Why the file system could not be listed. There are then no inodes.
  std::string problem;
};

/// The top and /etc are enough to tell whether a file system is a root.
enum class ListingDepth { etc, all };

/// The parser runs in this process. It is for tests of the parsers.
Listing list_here(const SharedBytes& volume, ListingDepth depth);
/// The parser runs in a process of its own, with that much processor time. Throws Damage when that
/// process crashes or runs out of time.
Listing list_apart(const SharedBytes& volume, ListingDepth depth,
                   std::chrono::duration<double> timeout);

}  // namespace imgcheck
