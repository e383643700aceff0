#define FMT_HEADER_ONLY
#include "util/format.hpp"

#include <fmt/format.h>

namespace imgcheck {

std::string format_arguments(fmt::string_view pattern, fmt::format_args arguments) {
  return fmt::vformat(pattern, arguments);
}

}  // namespace imgcheck
