// Compression of what the cache keeps.
#pragma once

#include <string>
#include <string_view>

namespace imgcheck {

/// zstd, with a checksum.
std::string compress(std::string_view bytes);
/// Throws Error for what compress() did not write.
std::string expand(std::string_view compressed);

}  // namespace imgcheck
