#include "image/store.hpp"

#include "stream/decompress.hpp"
#include "stream/digest.hpp"
#include "util/format.hpp"
#include "util/parallel.hpp"
#include "util/phrases.hpp"

namespace imgcheck {
namespace {

void verify(const HashingStream& read, Blob& blob) {
  if (blob.size && read.size() != *blob.size) {
    throw Error(text("it is {}: it has {} bytes, and its manifest says {}",
                     read.size() < *blob.size ? "cut short" : "too long for its digest",
                     with_commas(read.size()), with_commas(*blob.size)));
  }
  if (blob.digest.empty()) blob.digest = read.digest();
  if (read.digest() != blob.digest)
    throw Error(text("its digest is wrong: it is {}, and should be {}", short_digest(read.digest()),
                     short_digest(blob.digest)));
}

}  // namespace

std::string Store::document(const Blob& blob, Part part) {
  const Opened opened = open(blob, part);
  const bool is_remote = opened.identity.empty() && !blob.digest.empty();
  if (auto known = is_remote ? settings_.cache.find("document " + blob.digest) : std::nullopt)
    return *known;
  HashingStream hashing(*opened.stream, blob.digest);
  std::string bytes = hashing.read_all(16);
  Blob expected = blob;
  verify(hashing, expected);
  if (is_remote) settings_.cache.store("document " + blob.digest, bytes);
  return bytes;
}

Layer Store::layer(const Blob& blob) {
  const Opened opened = open(blob, Part::blob);
  Blob expected = blob;
  return read_layer(*opened.stream, expected, opened.identity);
}

std::optional<std::string> Store::identity_of(const Blob& blob) {
  try {
    const std::string identity = open(blob, Part::blob).identity;
    if (identity != kNeverTheSame) return text("{} {}", blob.digest, identity);
    return std::nullopt;
  } catch (const Error&) {
    return std::nullopt;  // Reading the layer gives the error, with the layer's number.
  }
}

Layer Store::read_layer(Stream& stored, Blob& blob, const std::string& identity) {
  const Cache& cache = settings_.cache;
  const auto layer_key = [&] {
    return text("layer {} {}", blob.digest, settings_.capture.identity());
  };
  const auto verified_key = [&] { return text("verified {} {}", blob.digest, identity); };
  Layer known;
  if (auto bytes = blob.digest.empty() ? std::nullopt : cache.find(layer_key())) {
    known = std::make_shared<const std::string>(std::move(*bytes));
    limits_->count_entry(known->size());
    if (identity.empty() || cache.find(verified_key())) return known;
  }

  auto* file = known || blob.is_digest_of_contents ? nullptr : dynamic_cast<FileStream*>(&stored);
  Layer layer = file != nullptr ? examine_file(*file, blob) : examine_stream(stored, blob, known);
  if (!known) cache.store(layer_key(), *layer);
  if (!identity.empty() && identity != kNeverTheSame) cache.store(verified_key(), "");
  return layer;
}

std::size_t Store::most_pieces() const {
  // Decompression goes on while a large library is examined. All layers together hold up to 200 MB.
  return 256 / std::max(settings_.layers_at_once(), 2U);
}

Layer Store::read_members(ReadAhead& tar) {
  LayerBuilder builder(settings_, *limits_);
  Archive archive(tar, *limits_, Archive::Form::layer);
  builder.add_all(archive);
  return builder.finish();
}

/// Hashing is slower than decompression where the data did not compress, and faster elsewhere. A
/// file can be read twice, so neither has to wait for the other.
Layer Store::examine_file(FileStream& file, Blob& blob) {
  const std::string identity = file.identity();
  ReadLimits uncounted;
  FileStream copy = file.again(uncounted);
  HashingStream hashing(copy, blob.digest);
  auto hashed = start_in_background([&] {
    std::string buffer(1 << 18, '\0');
    while (hashing.read(buffer) > 0) {
    }
  });
  Layer layer;
  try {
    ReadAhead stored_pieces(file, 4);
    const auto contents = decompressed(stored_pieces, *limits_);
    ReadAhead pieces(*contents, most_pieces());
    layer = read_members(pieces);
    pieces.drain();
  } catch (const Damage&) {
    hashed.get();
    verify(hashing, blob);
    throw;
  }
  hashed.get();
  if (file.identity() != identity) throw Error("it changed while it was read");
  verify(hashing, blob);
  return layer;
}

Layer Store::examine_stream(Stream& stored, Blob& blob, Layer known) {
  std::optional<HashingStream> hashing;
  ReadAhead stored_pieces(
      blob.is_digest_of_contents ? stored : hashing.emplace(stored, blob.digest),
      most_pieces() / 2);
  try {
    if (!known || blob.is_digest_of_contents) {
      const auto contents = decompressed(stored_pieces, *limits_);
      ReadAhead pieces(hashing ? *contents : hashing.emplace(*contents, blob.digest),
                       most_pieces());
      if (!known) known = read_members(pieces);
      pieces.drain();
    }
  } catch (const Damage&) {
    // The digest tells a copy that went wrong from a layer that was made so.
    stored_pieces.drain();
    if (hashing && !blob.is_digest_of_contents) verify(*hashing, blob);
    throw;
  }
  stored_pieces.drain();
  if (hashing) verify(*hashing, blob);
  return known;
}

}  // namespace imgcheck
