#include "image/layer.hpp"

#include <deque>
#include <utility>

#include "util/compression.hpp"
#include "util/format.hpp"
#include "util/packed_fields.hpp"
#include "util/parallel.hpp"
#include "util/path.hpp"

namespace imgcheck {
template <typename Io>
void fields(Io& io, LayerEntry& v) {
  io("path", v.path);
  io("kind", v.kind);
  io("size", v.size);
  io("link_target", v.link_target);
  io("packed_parts", v.packed_parts);
  io("is_executable", v.is_executable);
  io("permissions", v.permissions);
}

namespace {

constexpr std::size_t kLongestPath = 4096;

struct StoredPart {
  RecordPart part = RecordPart::contents;
  bool is_compressed = false;
  std::string_view bytes;
};

template <typename Io>
void fields(Io& io, StoredPart& v) {
  io("part", v.part);
  io("is_compressed", v.is_compressed);
  io("bytes", v.bytes);
}

std::string pack_parts(const CapturedParts& parts) {
  constexpr std::size_t kWorthCompressing = 1024;
  std::string packed;
  for (const auto& [part, bytes] : parts) {
    const bool is_large = bytes.size() >= kWorthCompressing;
    PackedWriter(packed).write(StoredPart{part, is_large, is_large ? compress(bytes) : bytes});
  }
  return packed;
}

ArchiveMember with_checked_path(ArchiveMember member) {
  if (std::max(member.path.size(), member.link_target.size()) > kLongestPath)
    throw Error(
        text("the name {}... is longer than the limit of 4,096 bytes", member.path.substr(0, 60)));
  member.path = normal_path(member.path);
  return member;
}

std::optional<StoredPart> find_part(std::string_view packed, RecordPart part) {
  while (!packed.empty()) {
    if (const auto stored = PackedReader(packed).take<StoredPart>(); stored.part == part)
      return stored;
  }
  return std::nullopt;
}

}  // namespace

LayerEntry LayerEntry::take(std::string_view& records) {
  return PackedReader(records).take<LayerEntry>();
}

bool LayerEntry::has_part(RecordPart part) const {
  return find_part(packed_parts, part).has_value();
}

std::optional<std::string> LayerEntry::part(RecordPart part) const {
  const auto stored = find_part(packed_parts, part);
  if (!stored) return std::nullopt;
  return stored->is_compressed ? expand(stored->bytes) : std::string(stored->bytes);
}

/// A member that has passed by.
struct LayerBuilder::Member {
  ArchiveMember header;
  CapturedParts parts = {};
  /// The whole of a small file, of which nothing is captured yet.
  std::optional<std::string> unexamined = {};

  std::size_t size_in_memory() const {
    std::size_t size = sizeof(Member) + header.path.size() + header.link_target.size();
    for (const auto& [part, bytes] : parts) size += bytes.size();
    return size + (unexamined ? unexamined->size() : 0);
  }
};

void LayerBuilder::read_contents(Member& member, Stream& contents) {
  const Capture& wanted = settings_.capture;
  const std::string& path = member.header.path;
  const std::uint64_t size = member.header.size;
  if (!wanted.wants_path(path)) return;
  const std::span<char> buffer(buffer_);
  std::size_t held = contents.fill(buffer.first(Capture::kPreviewSize));
  if (!wanted.wants_content(path, {buffer.data(), held}, std::max<std::uint64_t>(size, held)))
    return;
  if (auto parts = size > held ? wanted.capture_passing(path, {buffer.data(), held}, size, contents)
                               : std::nullopt) {
    member.parts = std::move(*parts);
    return;
  }
  held += contents.fill(buffer.subspan(held));
  if (held < buffer.size()) {
    member.unexamined.emplace(buffer.data(), held);
    return;
  }
  spool_.start(path, size);
  // Whole, aligned buffers cost the kernel least.
  for (; held > 0; held = contents.fill(buffer)) spool_.append({buffer.data(), held});
  member.parts = wanted.capture(path, spool_.finish());
}

LayerBuilder::Member LayerBuilder::read(const ArchiveMember& header, Stream& contents) {
  Member member{with_checked_path(header)};
  if (header.kind != MemberKind::file) return member;
  CountingStream counted_contents(contents);
  read_contents(member, counted_contents);
  if (header.size > 0) return member;
  // A zip file that was written as a stream gives a member's size only after its contents.
  while (counted_contents.read(buffer_) > 0) {
  }
  member.header.size = counted_contents.count();
  return member;
}

void LayerBuilder::write(Member member, std::string& records) const {
  const ArchiveMember& header = member.header;
  if (member.unexamined)
    member.parts = settings_.capture.capture(header.path, MemoryBytes(*member.unexamined));
  const std::size_t before = records.size();
  PackedWriter(records).write(LayerEntry{header.path, header.kind, header.size, header.link_target,
                                         pack_parts(member.parts), header.is_executable,
                                         header.permissions});
  limits_.count_entry(records.size() - before);
}

void LayerBuilder::add(const ArchiveMember& member, Stream& contents) {
  write(read(member, contents), records_);
}

void LayerBuilder::add_without_contents(const ArchiveMember& member) {
  write({with_checked_path(member)}, records_);
}

void LayerBuilder::add_all(Archive& archive) {
  constexpr std::size_t kBatchSize = 2 << 20;
  // All layers together hold up to 64 MiB.
  const std::size_t most_batches = 32 / std::max(settings_.layers_at_once(), 2U);
  std::deque<std::future<std::string>> examined;
  std::vector<Member> batch;
  std::size_t batch_size = 0;
  const auto take_batch = [&] {
    batch_size = 0;
    return [this, members = std::exchange(batch, {})]() mutable {
      std::string records;
      for (Member& member : members) write(std::move(member), records);
      return records;
    };
  };
  const auto collect_until = [&](std::size_t left) {
    for (; examined.size() > left; examined.pop_front()) records_ += examined.front().get();
  };
  while (const auto header = archive.next()) {
    batch_size += batch.emplace_back(read(*header, archive)).size_in_memory();
    if (batch_size < kBatchSize) continue;
    collect_until(most_batches - 1);
    examined.push_back(start_in_background(take_batch()));
  }
  const std::string last = take_batch()();
  collect_until(0);
  records_ += last;
}

}  // namespace imgcheck
