#include "util/packing.hpp"

#include <zstd.h>

#include <memory>

#include "util/error.hpp"

namespace imgcheck {

Packer& Packer::number(std::uint64_t value) {
  for (; value >= 0x80; value >>= 7U) bytes_ += static_cast<char>(value | 0x80U);
  bytes_ += static_cast<char>(value);
  return *this;
}

Packer& Packer::string(std::string_view value) {
  number(value.size()).bytes_ += value;
  return *this;
}

std::uint64_t Unpacker::number() {
  std::uint64_t value = 0;
  for (unsigned shift = 0; shift < 64 && !rest_.empty(); shift += 7) {
    const auto byte = static_cast<unsigned char>(rest_.front());
    rest_.remove_prefix(1);
    value |= std::uint64_t{byte & 0x7fU} << shift;
    if (byte < 0x80) return value;
  }
  throw Error("a record is cut short");
}

std::string_view Unpacker::string() {
  const std::uint64_t size = number();
  if (size > rest_.size()) throw Error("a record is cut short");
  const std::string_view value = rest_.substr(0, size);
  rest_.remove_prefix(size);
  return value;
}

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
