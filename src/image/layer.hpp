// What is kept of a layer or any other archive: its entries in order, with what was captured of its
// files.
#pragma once

#include "image/reading.hpp"
#include "image/spool.hpp"
#include "source/capture.hpp"
#include "stream/archive.hpp"
#include "util/permissions.hpp"

namespace imgcheck {

/// Packed entries, since an image can have a million. The cache holds these very bytes.
using Layer = std::shared_ptr<const std::string>;

/// A view into a Layer.
struct LayerEntry {
  std::string_view path;  ///< Absolute, with no "." or "..".
  MemberKind kind = MemberKind::directory;
  std::uint64_t size = 0;
  std::string_view link_target;
  std::string_view packed_parts;
  bool is_executable = false;
  /// The mode and owners. Unset where the format does not store them.
  std::optional<Permissions> permissions = {};

  /// Takes the next entry off the front of `records`.
  static LayerEntry take(std::string_view& records);
  bool has_part(RecordPart part) const;
  std::optional<std::string> part(RecordPart part) const;
};

class LayerBuilder {
 public:
  LayerBuilder(const ReadSettings& settings, ReadLimits& limits)
      : settings_(settings), limits_(limits), spool_(settings.temporary_directory) {}

  /// Reads as much of `contents` as the capture wants. Throws Error.
  void add(const ArchiveMember& member, Stream& contents);
  void add_without_contents(const ArchiveMember& member);
  /// Small files are examined on other threads, so that the archive keeps moving.
  void add_all(Archive& archive);
  Layer finish() { return std::make_shared<const std::string>(std::move(records_)); }

 private:
  struct Member;

  Member read(const ArchiveMember& header, Stream& contents);
  void read_contents(Member& member, Stream& contents);
  /// Several threads may call it at once.
  void write(Member member, std::string& records) const;

  const ReadSettings& settings_;
  ReadLimits& limits_;
  Spool spool_;
  std::string records_;
  std::string buffer_ = std::string(1 << 19, '\0');
};

}  // namespace imgcheck
