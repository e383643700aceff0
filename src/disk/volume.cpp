#include "disk/volume.hpp"

#include <algorithm>

#include "util/format.hpp"

namespace imgcheck {

void MappedBytes::read_inside(std::uint64_t offset, std::span<char> out) const {
  auto extent = std::ranges::partition_point(
      extents_, [&](const Extent& one) { return one.offset + one.size <= offset; });
  while (!out.empty()) {
    const bool is_hole = extent == extents_.end() || extent->offset > offset;
    const std::uint64_t end =
        extent == extents_.end() ? size_ : extent->offset + (is_hole ? 0 : extent->size);
    const std::span<char> part = out.first(std::min<std::uint64_t>(out.size(), end - offset));
    if (is_hole) {
      std::ranges::fill(part, '\0');
    } else {
      below_->read(extent->stored_at + (offset - extent->offset), part);
      ++extent;
    }
    offset += part.size();
    out = out.subspan(part.size());
  }
}

std::string uuid_text(std::string_view bytes) {
  std::string uuid;
  for (std::size_t index = 0; index < bytes.size(); ++index) {
    const bool starts_group = index == 4 || index == 6 || index == 8 || index == 10;
    uuid += text("{}{:02x}", starts_group ? "-" : "", static_cast<unsigned char>(bytes[index]));
  }
  return uuid;
}

}  // namespace imgcheck
