// What is inside an entry. This is the only place that decompresses.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "fatbin/container.hpp"

namespace fatbin {

/// Above any real entry; the largest seen is under 200 MiB.
inline constexpr std::uint64_t kLargestPayload = std::uint64_t{768} << 20;

struct Contents {
  /// Mangled names, without CUB's EmptyKernel, which every user of CUB holds and none runs.
  std::vector<std::string> kernels;
  /// The CUDA release that built a cubin.
  std::optional<Release> toolkit;
};

std::string read_payload(const ByteSource& input, const Entry& entry);

/// Sets `text_arch` in each PTX entry whose text disagrees with its header. Only the start of the
/// text is decompressed.
void read_text_targets(const ByteSource& input, Container& container);

/// Opens a cubin or PTX entry. Throws FormatError when it is damaged.
Contents read_contents(const ByteSource& input, const Entry& entry);

}  // namespace fatbin
