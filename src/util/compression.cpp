#include "util/compression.hpp"

#include <zstd.h>

#include <memory>

#include "util/error.hpp"

namespace imgcheck {

std::string compress(std::string_view bytes) {
  thread_local const std::unique_ptr<ZSTD_CCtx, decltype(&ZSTD_freeCCtx)> context(ZSTD_createCCtx(),
                                                                                  ZSTD_freeCCtx);
  ZSTD_CCtx_setParameter(context.get(), ZSTD_c_compressionLevel, 1);
  ZSTD_CCtx_setParameter(context.get(), ZSTD_c_checksumFlag, 1);
  std::string out(ZSTD_compressBound(bytes.size()), '\0');
  const std::size_t size =
      ZSTD_compress2(context.get(), out.data(), out.size(), bytes.data(), bytes.size());
  if (ZSTD_isError(size) != 0) throw Error(ZSTD_getErrorName(size));
  return out.substr(0, size);
}

std::string expand(std::string_view compressed) {
  constexpr std::uint64_t kLargest = 512 << 20;
  const auto size = ZSTD_getFrameContentSize(compressed.data(), compressed.size());
  std::string out(size <= kLargest ? size : 0, '\0');
  if (size > kLargest ||
      ZSTD_decompress(out.data(), out.size(), compressed.data(), compressed.size()) != size)
    throw Error("a record is damaged");
  return out;
}

}  // namespace imgcheck
