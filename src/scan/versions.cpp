#include "scan/versions.hpp"

#include "elf/symbols.hpp"
#include "util/format.hpp"

namespace imgcheck {
namespace {

std::optional<Version> cudnn_version(std::uint32_t major, std::uint32_t minor,
                                     std::uint32_t patch) {
  return major >= 5 && major < 30 ? Version::parse(text("{}.{}.{}", major, minor, patch))
                                  : std::nullopt;
}

/// The value of a function that only returns a constant: on x86-64, a `mov eax` and little else.
std::optional<std::uint32_t> returned_constant(std::string_view code) {
  for (const std::string_view prologue : {"\xf3\x0f\x1e\xfa", "\x55\x48\x89\xe5"}) {
    if (code.starts_with(prologue)) code.remove_prefix(prologue.size());
  }
  if (code.size() < 6 || code.size() > 7 || code.front() != '\xb8' || code.back() != '\xc3')
    return std::nullopt;
  return load<std::uint32_t>(code, 1);
}

}  // namespace

std::optional<Version> search_constants(
    const ByteSource& file, const std::function<std::optional<Version>(std::string_view)>& find) {
  constexpr std::size_t kPiece = 1 << 17;
  constexpr std::size_t kOverlap = 128;
  Range range{0, file.size()};
  if (file.head(4) == ELFMAG) {
    ElfFile::for_each(file, [&](const ElfFile& elf) {
      if (const Section* constants = elf.section(".rodata")) range = constants->range;
    });
  }
  ByteWindow window(file, range);
  for (std::uint64_t at = range.offset; at < range.end(); at += kPiece - kOverlap) {
    if (auto version = find(window.at(at, kPiece, kPiece))) return version;
  }
  return std::nullopt;
}

std::optional<Version> cudnn_version_from(std::uint32_t number) {
  const std::uint32_t scale = number >= 90000 ? 10000 : 1000;
  return cudnn_version(number / scale, number % scale / 100, number % 100);
}

std::optional<Version> read_cudnn_version(const ElfFile& elf, const Strings& symbol_patterns) {
  std::optional<Version> version;
  const auto tells_version = [&](std::string_view name) {
    return matches_any(symbol_patterns, std::string(name));
  };
  for_each_export(elf, tells_version, [&](std::string_view name, std::string_view bytes) {
    if (version) return;
    if (name.ends_with("_version") && bytes.size() >= 4) {
      const auto packed = load<std::uint32_t>(bytes, 0);
      version = cudnn_version(packed >> 16U, (packed >> 8U) & 0xffU, packed & 0xffU);
    } else if (const auto number = returned_constant(bytes)) {
      version = cudnn_version_from(*number);
    }
  });
  return version;
}

}  // namespace imgcheck
