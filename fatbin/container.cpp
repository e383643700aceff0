#include "fatbin/container.hpp"

#include <algorithm>

#include "fatbin/search.hpp"

namespace fatbin {
namespace {

using namespace std::string_view_literals;

/// The magic, version 1 and a header size of 16.
constexpr std::string_view kSignature = "\x50\xed\x55\xba\x01\x00\x10\x00"sv;
constexpr std::size_t kContainerHeader = 16;
constexpr std::size_t kShortestEntryHeader = 48;
constexpr std::size_t kEntryHeader = 64;
constexpr std::size_t kHeaderRead = 256;
constexpr std::size_t kSearchRead = std::size_t{128} * 1024;
constexpr std::size_t kMostEntries = 65536;

constexpr std::uint64_t kFlagLz4 = 0x2000;
constexpr std::uint64_t kFlagZstd = 0x8000;
constexpr std::uint64_t kFlagSpecific = 0x100000;
constexpr std::uint64_t kFlagFamily = 0x200000;
/// Address size, debug information, producer and host system (0xff); set on LTO IR (0x10000); set
/// on cubins for 10.0 and up (0x1000000). None of them bears on the driver's choice.
constexpr std::uint64_t kFlagsWithoutEffect = 0xff | 0x10000 | 0x1000000;

Release version_in(std::string_view header) {
  return {load<std::uint16_t>(header, 0x1a), load<std::uint16_t>(header, 0x18)};
}

CodeTarget decode(std::string_view header) {
  const auto flags = load<std::uint64_t>(header, 0x28);
  CodeTarget code;
  code.kind = static_cast<Kind>(load<std::uint16_t>(header, 0x00));
  code.arch.sm = static_cast<int>(std::min(load<std::uint32_t>(header, 0x1c), 9999U));
  if ((flags & kFlagFamily) != 0) code.arch.suffix = Suffix::family;
  if ((flags & kFlagSpecific) != 0) code.arch.suffix = Suffix::specific;
  if (code.kind == Kind::ptx) code.isa = version_in(header);
  if ((flags & kFlagLz4) != 0) code.compression = Compression::lz4;
  if ((flags & kFlagZstd) != 0) code.compression = Compression::zstd;
  code.unknown_flags =
      flags & ~(kFlagLz4 | kFlagZstd | kFlagSpecific | kFlagFamily | kFlagsWithoutEffect);
  return code;
}

Entry read_entry(ByteWindow& window, Range rest, std::uint64_t& next) {
  if (rest.size < kShortestEntryHeader) {
    throw FormatError("a fatbin ends inside an entry header", rest.offset);
  }
  const std::string_view header = window.at(rest.offset, kEntryHeader, kHeaderRead);
  const auto header_size = load<std::uint32_t>(header, 0x04);
  if (header_size < kShortestEntryHeader || header_size > rest.size) {
    throw FormatError("a fatbin entry has a header size of " + std::to_string(header_size),
                      rest.offset);
  }
  Entry entry{decode(header),
              {rest.offset + header_size, load<std::uint64_t>(header, 0x08)},
              0,
              version_in(header)};
  if (!rest.contains(entry.payload)) {
    throw FormatError("a fatbin entry runs past the end of its fatbin", rest.offset);
  }
  next = entry.payload.end();
  entry.size = entry.payload.size;
  if (entry.code.compression != Compression::none) {
    const auto stored = load<std::uint32_t>(header, 0x10);
    if (header_size < kEntryHeader || stored > entry.payload.size) {
      throw FormatError("a compressed fatbin entry has impossible sizes", rest.offset);
    }
    entry.payload.size = stored;
    entry.size = load<std::uint64_t>(header, 0x38);
  }
  return entry;
}

Container read_container(ByteWindow& window, std::uint64_t offset) {
  const std::string_view header = window.at(offset, kContainerHeader, kHeaderRead);
  if (header.size() < kContainerHeader) throw FormatError("a fatbin header is cut short", offset);
  if (!header.starts_with(kSignature)) {
    throw FormatError("fatbin version " + std::to_string(load<std::uint16_t>(header, 4)) +
                          " with a header of " + std::to_string(load<std::uint16_t>(header, 6)) +
                          " bytes is not understood",
                      offset);
  }
  const Range body{offset + kContainerHeader, load<std::uint64_t>(header, 8)};
  if (!window.range().contains(body)) {
    throw FormatError("a fatbin of " + std::to_string(body.size) + " bytes is cut short", offset);
  }
  Container container{{offset, kContainerHeader + body.size}, {}};
  for (std::uint64_t at = body.offset; at < body.end();) {
    if (container.entries.size() == kMostEntries) {
      throw FormatError("a fatbin has more than 65536 entries", offset);
    }
    container.entries.push_back(read_entry(window, {at, body.end() - at}, at));
  }
  return container;
}

/// Programs that handle fatbins hold the signature as a constant, so a hit alone proves nothing.
/// A real container goes on with an entry header of version 1.1.
bool starts_container(ByteWindow& window, std::uint64_t offset) {
  constexpr std::size_t kNeeded = kContainerHeader + kShortestEntryHeader;
  const std::string_view bytes = window.at(offset, kNeeded, kHeaderRead);
  return bytes.size() >= kNeeded && load<std::uint64_t>(bytes, 8) >= kShortestEntryHeader &&
         load<std::uint16_t>(bytes, kContainerHeader + 2) == 0x0101 &&
         load<std::uint32_t>(bytes, kContainerHeader + 4) >= kShortestEntryHeader;
}

}  // namespace

void walk_containers(const ByteSource& input, Range range, const ContainerSink& sink) {
  ByteWindow window(input, range);
  std::size_t ahead = kHeaderRead;
  for (std::uint64_t at = range.offset; at < range.end();) {
    const std::string_view bytes = window.at(at, kMagic.size(), ahead);
    if (const std::size_t padding = std::min(bytes.find_first_not_of('\0'), bytes.size())) {
      at += padding;
      ahead = std::min(ahead * 2, kSearchRead);
      continue;
    }
    if (!bytes.starts_with(kMagic)) throw FormatError("no fatbin where one should start", at);
    Container container = read_container(window, at);
    at = container.range.end();
    ahead = kHeaderRead;
    sink(std::move(container));
  }
}

void search_containers(const ByteSource& input, Range range, const ContainerSink& sink,
                       const BytesSink& between) {
  ByteWindow window(input, range);
  // One container is usually followed by another, so reads start small after each and then grow.
  std::size_t ahead = kSearchRead;
  for (std::uint64_t at = range.offset; at < range.end();) {
    const std::string_view bytes = window.at(at, 2 * kSearchOverlap, ahead);
    const std::size_t hit = find_bytes(bytes, kSignature);
    if (between) between(bytes.substr(0, hit));
    if (hit == std::string_view::npos) {
      if (at + bytes.size() == range.end()) return;
      at += bytes.size() - kSearchOverlap;
      ahead = std::min(ahead * 8, kSearchRead);
    } else if (starts_container(window, at + hit)) {
      Container container = read_container(window, at + hit);
      at = container.range.end();
      ahead = kHeaderRead;
      sink(std::move(container));
    } else {
      at += hit + 1;
    }
  }
}

}  // namespace fatbin
