#include "fatbin/payload.hpp"

#include <lz4.h>
#include <zstd.h>

#include <memory>

#include "fatbin/cubin.hpp"
#include "fatbin/ptx.hpp"

namespace fatbin {
namespace {

ZSTD_DCtx* zstd_context() {
  thread_local const std::unique_ptr<ZSTD_DCtx, decltype(&ZSTD_freeDCtx)> context(ZSTD_createDCtx(),
                                                                                  ZSTD_freeDCtx);
  return context.get();
}

bool inflate_zstd(std::string_view stored, std::string& out) {
  return ZSTD_decompressDCtx(zstd_context(), out.data(), out.size(), stored.data(),
                             stored.size()) == out.size();
}

bool inflate_lz4(std::string_view stored, std::string& out) {
  const auto size = static_cast<int>(out.size());
  return LZ4_decompress_safe(stored.data(), out.data(), static_cast<int>(stored.size()), size) ==
         size;
}

/// The first bytes of the entry, once decompressed. Damage leaves it short or empty.
std::string read_start(const ByteSource& input, const Entry& entry) {
  constexpr int kWanted = 1024;
  // Zstandard gives nothing before it has a whole block.
  const std::uint64_t enough =
      entry.code.compression == Compression::zstd ? ZSTD_BLOCKSIZE_MAX + kWanted : 2 * kWanted;
  std::string stored = input.read({entry.payload.offset, std::min(entry.payload.size, enough)});
  if (entry.code.compression == Compression::none) return stored;
  std::string start(kWanted, '\0');
  if (entry.code.compression == Compression::lz4) {
    start.resize(std::max(
        0, LZ4_decompress_safe_partial(stored.data(), start.data(), static_cast<int>(stored.size()),
                                       kWanted, kWanted)));
    return start;
  }
  ZSTD_inBuffer from{stored.data(), stored.size(), 0};
  ZSTD_outBuffer to{start.data(), start.size(), 0};
  ZSTD_DCtx_reset(zstd_context(), ZSTD_reset_session_only);
  start.resize(ZSTD_isError(ZSTD_decompressStream(zstd_context(), &to, &from)) != 0 ? 0 : to.pos);
  return start;
}

}  // namespace

void read_text_targets(const ByteSource& input, Container& container) {
  for (Entry& entry : container.entries) {
    if (entry.code.kind != Kind::ptx || !entry.code.understood()) continue;
    const std::string start = read_start(input, entry);
    // The last line may be cut in the middle of a number.
    const std::string_view lines = std::string_view(start).substr(0, start.rfind('\n'));
    const auto text =
        lines.find(".target") != std::string_view::npos ? read_ptx_header(lines) : std::nullopt;
    if (text && text->arch != entry.code.arch) entry.code.text_arch = text->arch;
  }
}

std::string read_payload(const ByteSource& input, const Entry& entry) {
  if (entry.size > kLargestPayload || entry.payload.size > kLargestPayload) {
    throw FormatError("the " + entry.code.name() + " entry claims " + std::to_string(entry.size) +
                          " bytes, above the limit of 768 MiB",
                      entry.payload.offset);
  }
  std::string stored = input.read(entry.payload);
  if (entry.code.compression == Compression::none) return stored;
  std::string out(entry.size, '\0');
  const bool zstd = entry.code.compression == Compression::zstd;
  if (!(zstd ? inflate_zstd(stored, out) : inflate_lz4(stored, out))) {
    throw FormatError(
        "the " + entry.code.name() + " entry has damaged " + (zstd ? "zstd" : "LZ4") + " data",
        entry.payload.offset);
  }
  return out;
}

Contents read_contents(const ByteSource& input, const Entry& entry) {
  std::string bytes = read_payload(input, entry);
  Contents contents;
  try {
    if (entry.code.kind == Kind::ptx) {
      contents.kernels = ptx_kernels(bytes);
    } else {
      const Cubin cubin(bytes);
      contents = {cubin.kernels(), cubin.toolkit()};
    }
  } catch (const FormatError& error) {
    throw FormatError("the " + entry.code.name() + " entry is damaged: " + error.what(),
                      entry.payload.offset);
  }
  std::erase_if(contents.kernels, [](const std::string& name) {
    return name.find("3cub") != std::string::npos &&
           name.find("11EmptyKernel") != std::string::npos;
  });
  return contents;
}

}  // namespace fatbin
