#include "stream/digest.hpp"

// The EVP interface would link all of OpenSSL, and read its configuration.
#define OPENSSL_SUPPRESS_DEPRECATED
#include <openssl/sha.h>

#include <array>

#include "util/format.hpp"

namespace imgcheck {

struct HashingStream::State {
  bool is_long = false;
  SHA256_CTX sha256{};
  SHA512_CTX sha512{};
};

bool is_digest(std::string_view text) {
  return ((text.starts_with("sha256:") && text.size() == 7 + 64) ||
          (text.starts_with("sha512:") && text.size() == 7 + 128)) &&
         text.find_first_not_of("0123456789abcdef", 7) == std::string_view::npos;
}

std::string short_digest(std::string_view digest) { return std::string(digest.substr(0, 7 + 12)); }

std::string digest_of_bytes(std::string_view bytes, std::string_view like) {
  MemoryStream memory{std::string(bytes)};
  HashingStream hashing(memory, like);
  std::string scratch(bytes.size(), '\0');
  hashing.fill(scratch);
  return hashing.digest();
}

HashingStream::HashingStream(Stream& stream, std::string_view like)
    : stream_(stream), state_(std::make_unique<State>()) {
  state_->is_long = like.starts_with("sha512:");
  SHA256_Init(&state_->sha256);
  SHA512_Init(&state_->sha512);
}

HashingStream::~HashingStream() = default;

std::size_t HashingStream::read(std::span<char> out) {
  const std::size_t count = stream_.read(out);
  size_ += count;
  if (state_->is_long) {
    SHA512_Update(&state_->sha512, out.data(), count);
  } else {
    SHA256_Update(&state_->sha256, out.data(), count);
  }
  return count;
}

std::string HashingStream::digest() const {
  State state = *state_;
  std::array<unsigned char, SHA512_DIGEST_LENGTH> bytes{};
  if (state.is_long) {
    SHA512_Final(bytes.data(), &state.sha512);
  } else {
    SHA256_Final(bytes.data(), &state.sha256);
  }
  std::string digest = state.is_long ? "sha512:" : "sha256:";
  for (const unsigned byte : std::span(bytes).first(state.is_long ? 64 : 32))
    digest += text("{:02x}", byte);
  return digest;
}

}  // namespace imgcheck
