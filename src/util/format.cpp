// GCC 13 and 14 misread the big numbers of fmt 9.
#pragma GCC diagnostic ignored "-Warray-bounds"
#ifndef __clang__
#pragma GCC diagnostic ignored "-Wstringop-overflow"
#endif

#define FMT_HEADER_ONLY
#include "util/format.hpp"

#include <fmt/format.h>

namespace imgcheck {

std::string format_arguments(fmt::string_view pattern, fmt::format_args arguments) {
  return fmt::vformat(pattern, arguments);
}

}  // namespace imgcheck
