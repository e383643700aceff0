#pragma once

#include "image/layer.hpp"
#include "image/manifest.hpp"
#include "image/reading.hpp"

namespace imgcheck {

/// Where the parts of an image are: a registry, a directory or an archive. Its functions throw
/// Error, and are called from several threads.
class Store {
 public:
  Store(const ReadSettings& settings, std::shared_ptr<ReadLimits> limits)
      : settings_(settings), limits_(std::move(limits)) {}
  virtual ~Store() = default;

  enum class Part { manifest, blob };
  /// Verified, if the blob has a digest.
  virtual std::string document(const Blob& blob, Part part);
  /// Verified, or from the cache.
  virtual Layer layer(const Blob& blob);

  /// Text that changes when this copy of the blob does. There is none for a copy that comes
  /// through a pipe, or cannot be opened.
  std::optional<std::string> identity_of(const Blob& blob);

  /// A copy on this machine may list parts that were never pulled.
  virtual bool lacks(const Blob& /*blob*/) const { return false; }

  const ReadSettings& settings() const { return settings_; }
  ReadLimits& limits() const { return *limits_; }

 protected:
  struct Opened {
    std::unique_ptr<Stream> stream;
    /// For a copy on this machine: what changes when it does. Such a copy is verified once even
    /// if the cache knows its digest, since it may be damaged where the original was not.
    std::string identity;
  };
  /// The identity of a copy that comes through a pipe.
  static constexpr const char* kNeverTheSame = "pipe";
  /// Nothing need be fetched until the stream is read.
  virtual Opened open(const Blob& blob, Part part) = 0;

  /// Reads all of `stored`. Fills in the digest of `blob` if it has none, and otherwise verifies
  /// it.
  Layer read_layer(Stream& stored, Blob& blob, const std::string& identity);

 private:
  Layer examine_stream(Stream& stored, Blob& blob, Layer known);
  Layer examine_file(FileStream& file, Blob& blob);
  Layer read_members(ReadAhead& tar);
  /// How many pieces of one layer may wait for their reader.
  std::size_t most_pieces() const;

  const ReadSettings& settings_;
  std::shared_ptr<ReadLimits> limits_;
};

/// The image that an index or a manifest describes.
Located locate_image(const std::shared_ptr<Store>& store, const Json& top);
/// The image in an OCI layout, skopeo's dir: layout, or what `docker save` writes. `wanted` picks
/// one by name where there are several.
Located locate_in_layout(const std::shared_ptr<Store>& store,
                         const std::function<bool(const std::string&)>& has_file,
                         const std::string& wanted);
/// The paths at which those keep a blob.
Strings places_in_layout(const Blob& blob);

}  // namespace imgcheck
