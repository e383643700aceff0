#include "fatbin/payload.hpp"

#include <lz4.h>
#include <zstd.h>

#include <memory>

#include "fatbin/cubin.hpp"
#include "fatbin/ptx.hpp"

namespace fatbin {
namespace {

bool inflate_zstd(std::string_view stored, std::string& out) {
  thread_local const std::unique_ptr<ZSTD_DCtx, decltype(&ZSTD_freeDCtx)> context(ZSTD_createDCtx(),
                                                                                  ZSTD_freeDCtx);
  return ZSTD_decompressDCtx(context.get(), out.data(), out.size(), stored.data(), stored.size()) ==
         out.size();
}

bool inflate_lz4(std::string_view stored, std::string& out) {
  const auto size = static_cast<int>(out.size());
  return LZ4_decompress_safe(stored.data(), out.data(), static_cast<int>(stored.size()), size) ==
         size;
}

}  // namespace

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
