// What one entry of a fatbin is, as far as the driver's choice depends on it.
#pragma once

#include <compare>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace fatbin {

/// `specific` is the `a` of sm_90a (that GPU only); `family` is the `f` of sm_100f.
enum class Suffix : std::uint8_t { none, family, specific };

/// A compilation target. `sm` is ten times the major compute capability plus the minor.
struct Arch {
  int sm = 0;
  Suffix suffix = Suffix::none;

  int generation() const { return sm / 10; }
  /// "90a"
  std::string str() const;
  static std::optional<Arch> parse(std::string_view text);
  auto operator<=>(const Arch&) const = default;
};

/// A version of the PTX ISA or of the CUDA toolkit.
struct Release {
  int major = 0;
  int minor = 0;

  std::string str() const;
  /// Reads the "12.4" that `text` starts with.
  static std::optional<Release> parse_prefix(std::string_view text);
  auto operator<=>(const Release&) const = default;
};

/// The values are those of the entry header. Others occur, and are not understood.
enum class Kind : std::uint16_t { ptx = 1, cubin = 2, lto = 8 };

enum class Compression : std::uint8_t { none, lz4, zstd };

struct CodeTarget {
  Kind kind = Kind::cubin;
  Arch arch;
  Release isa;  ///< PTX only.
  Compression compression = Compression::none;
  std::uint64_t unknown_flags = 0;
  /// The `.target` in the text of PTX, where it is known to differ from the header's `arch`. The
  /// driver chooses an entry by its header, and then compiles the text.
  std::optional<Arch> text_arch;

  /// False for a kind or flag whose meaning is unknown: nothing may be concluded from such code.
  bool understood() const;
  /// "sm_90a", "compute_80", "lto_75"; "kind 0x80 for 100" when not understood.
  std::string name() const;
  auto operator<=>(const CodeTarget&) const = default;
};

}  // namespace fatbin
