// What is kept of a layer or any other archive: its entries in order, with the notes on its files.
#pragma once

#include <functional>
#include <memory>

#include "source/examiner.hpp"
#include "stream/archive.hpp"
#include "util/packing.hpp"

namespace imgcheck {

/// Packed, since an image can have a million entries. The cache holds these very bytes.
using Layer = std::shared_ptr<const std::string>;

/// A view into a Layer.
struct LayerEntry {
  std::string_view path;  ///< Absolute, with no "." or "..".
  MemberKind kind = MemberKind::directory;
  std::uint64_t size = 0;
  std::string_view link_target;
  std::string_view notes;

  /// Takes the next entry off `records`.
  static LayerEntry unpack(Unpacker& records);
  bool has_note(Note which) const;
  std::optional<std::string> note(Note which) const;
};

class LayerBuilder {
 public:
  LayerBuilder(const Examiner& examiner, ReadLimits& limits)
      : examiner_(examiner), limits_(limits) {}

  /// Reads as much of `contents` as the examiner wants. Throws Error.
  void add(const ArchiveMember& member, Stream& contents);
  void add_all(Archive& archive);
  Layer finish() { return std::make_shared<const std::string>(records_.take()); }

 private:
  Notes examine(const std::string& path, std::uint64_t size, Stream& contents);

  const Examiner& examiner_;
  ReadLimits& limits_;
  Packer records_;
  std::string buffer_ = std::string(1 << 19, '\0');
};

}  // namespace imgcheck
