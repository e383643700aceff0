// Fatbin containers, from their headers alone. docs/fatbin.md has the layout.
#pragma once

#include <functional>
#include <vector>

#include "fatbin/bytes.hpp"
#include "fatbin/code.hpp"

namespace fatbin {

inline constexpr std::string_view kMagic = "\x50\xed\x55\xba";

struct Entry {
  CodeTarget code;
  Range payload;           ///< As stored, so possibly compressed.
  std::uint64_t size = 0;  ///< Once decompressed.
  /// Of a cubin's format, which rose with CUDA 13.
  Release version;
};

struct Container {
  Range range;
  std::vector<Entry> entries;
};

using ContainerSink = std::function<void(Container)>;
using BytesSink = std::function<void(std::string_view)>;

/// Reads a range that holds only containers and zero padding, such as `.nv_fatbin`.
/// Throws FormatError at anything else, after passing on the containers before it.
void walk_containers(const ByteSource& input, Range range, const ContainerSink& sink);

/// Finds containers at any alignment among other data, as in `.rodata`. `between` sees that other
/// data while it is in cache, in pieces that overlap by at least kSearchOverlap bytes.
void search_containers(const ByteSource& input, Range range, const ContainerSink& sink,
                       const BytesSink& between = {});

inline constexpr std::size_t kSearchOverlap = 96;

}  // namespace fatbin
