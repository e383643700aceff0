#pragma once

#include <string_view>

namespace fatbin {

/// `haystack.find(needle)` at the speed of memory, for a needle of at least three bytes.
std::size_t find_bytes(std::string_view haystack, std::string_view needle);

}  // namespace fatbin
