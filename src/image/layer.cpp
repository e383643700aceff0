#include "image/layer.hpp"

#include "image/spool.hpp"
#include "util/format.hpp"
#include "util/path.hpp"

namespace imgcheck {
namespace {

constexpr std::size_t kLongestPath = 4096;

std::string pack_notes(const Notes& notes) {
  constexpr std::size_t kWorthCompressing = 1024;
  Packer packer;
  for (const auto& [which, value] : notes) {
    const bool is_large = value.size() >= kWorthCompressing;
    packer.number(static_cast<unsigned>(which))
        .number(is_large ? 1 : 0)
        .string(is_large ? compress(value) : value);
  }
  return packer.take();
}

/// Whether it is compressed, and its bytes.
std::optional<std::pair<bool, std::string_view>> find_note(std::string_view notes, Note which) {
  for (Unpacker unpacker(notes); !unpacker.rest().empty();) {
    const bool is_it = unpacker.number() == static_cast<unsigned>(which);
    const std::pair<bool, std::string_view> note{unpacker.number() == 1, unpacker.string()};
    if (is_it) return note;
  }
  return std::nullopt;
}

}  // namespace

LayerEntry LayerEntry::unpack(Unpacker& records) {
  return {records.string(), static_cast<MemberKind>(records.number()), records.number(),
          records.string(), records.string()};
}

bool LayerEntry::has_note(Note which) const { return find_note(notes, which).has_value(); }

std::optional<std::string> LayerEntry::note(Note which) const {
  const auto found = find_note(notes, which);
  if (!found) return std::nullopt;
  return found->first ? expand(found->second) : std::string(found->second);
}

Notes LayerBuilder::examine(const std::string& path, std::uint64_t size, Stream& contents) {
  if (!examiner_.wants_path(path)) return {};
  const std::string_view head(buffer_.data(),
                              contents.fill(std::span(buffer_).first(Visitor::kHeadSize)));
  if (!examiner_.wants_content(path, head, std::max<std::uint64_t>(size, head.size()))) return {};
  Spool spool(path, size);
  // Whole, aligned buffers cost the kernel least.
  for (std::size_t held = head.size();
       (held += contents.fill(std::span(buffer_).subspan(held))) > 0; held = 0)
    spool.append({buffer_.data(), held});
  return examiner_.examine(path, spool.finish());
}

void LayerBuilder::add(const ArchiveMember& member, Stream& contents) {
  if (std::max(member.path.size(), member.link_target.size()) > kLongestPath)
    throw Error(
        text("the name {}... is longer than the limit of 4,096 bytes", member.path.substr(0, 60)));
  const std::string path = normal_path(member.path);
  const Notes notes =
      member.kind == MemberKind::file ? examine(path, member.size, contents) : Notes();
  const std::size_t before = records_.size();
  records_.string(path)
      .number(static_cast<unsigned>(member.kind))
      .number(member.size)
      .string(member.link_target)
      .string(pack_notes(notes));
  limits_.count_entry(records_.size() - before);
}

void LayerBuilder::add_all(Archive& archive) {
  while (const auto member = archive.next()) add(*member, archive);
}

}  // namespace imgcheck
