#include "image/wheel_layer.hpp"

#include <fcntl.h>

#include <algorithm>
#include <chrono>
#include <thread>

#include "registry/file_download.hpp"
#include "registry/reference.hpp"
#include "stream/digest.hpp"
#include "util/format.hpp"
#include "util/parallel.hpp"
#include "util/path.hpp"

namespace imgcheck {
namespace {

/// Where a member goes, relative to site-packages. NAME.data has a directory for each other place.
std::string installed_path(std::string_view member) {
  const auto parts = split(member, "/");
  if (parts.size() < 3 || !parts[0].ends_with(".data")) return std::string(member);
  std::string rest(member.substr(parts[0].size() + parts[1].size() + 2));
  if (parts[1] == "scripts") return "../../../bin/" + rest;
  if (parts[1] == "headers") return "../../../include/" + rest;
  return parts[1] == "data" ? "../../../" + rest : rest;
}

Layer unpack_wheel(ReadAhead& bytes, const ReadSettings& settings, ReadLimits& limits) {
  LayerBuilder builder(settings, limits);
  Archive archive(bytes, limits);
  while (auto member = archive.next()) {
    if (member->kind != MemberKind::file) continue;
    member->path = join_path(kSiteOfWheels, installed_path(member->path));
    // A zip file has the modes at its end, where a stream comes to them too late.
    member->is_executable = true;
    if (!member->path.ends_with(".dist-info/RECORD")) {
      builder.add(*member, archive);
      continue;
    }
    const std::string listed_files = archive.read_all(64);
    std::string record;
    for (const std::string_view line : words(listed_files, "\r\n"))
      record += installed_path(line) + "\n";
    member->size = record.size();
    MemoryStream contents(std::move(record));
    builder.add(*member, contents);
  }
  return builder.finish();
}

class WheelReader {
 public:
  WheelReader(const Strings& index_urls, const ReadSettings& settings, ReadLimits& limits)
      : index_urls_(index_urls), settings_(settings), limits_(limits) {}

  Layer recall(const LockedWheel& wheel) const {
    auto bytes = wheel.digest.empty() ? std::nullopt : settings_.cache.find(key_of(wheel));
    return bytes ? std::make_shared<const std::string>(std::move(*bytes)) : nullptr;
  }

  Layer fetch(const LockedWheel& wheel) const {
    constexpr int kMostAttempts = 4;
    for (int attempt = 1;; ++attempt) {
      try {
        Layer layer = read_verified(*open_wheel(wheel), wheel.digest);
        if (!wheel.digest.empty()) settings_.cache.store(key_of(wheel), *layer);
        return layer;
      } catch (const NetworkError& error) {
        if (error.cause != NetworkError::Cause::broken || attempt == kMostAttempts) throw;
        std::this_thread::sleep_for(std::chrono::milliseconds(200 << attempt));
      }
    }
  }

 private:
  std::string key_of(const LockedWheel& wheel) const {
    return text("wheel {} {}", wheel.digest, settings_.capture.identity());
  }

  std::unique_ptr<Stream> open_wheel(const LockedWheel& wheel) const {
    if (!wheel.is_remote()) {
      Descriptor file(open(wheel.location.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
      if (!file) throw Error(text("{}: {}", wheel.location, system_error_text()));
      if (identity_of_file(file.get()).empty())
        throw Error(wheel.location + " is not a regular file");
      return std::make_unique<PipeStream>(std::move(file), limits_);
    }
    if (wheel.location.starts_with("http:") && wheel.digest.empty() &&
        !settings_.registry.plain_http && !is_loopback(host_of_url(wheel.location)))
      throw Error("it has no hash and comes over plain HTTP, which only --plain-http allows");
    return std::make_unique<FileDownload>(wheel.location, index_urls_, settings_.registry, limits_);
  }

  Layer read_verified(Stream& stored, const std::string& digest) const {
    HashingStream hashing(stored, digest);
    ReadAhead pieces(hashing, 128 / std::max(settings_.layers_at_once(), 2U));
    const auto verify = [&] {
      pieces.drain();
      if (!digest.empty() && hashing.digest() != digest)
        throw Error(text("its hash is {}, and the lock says {}", short_digest(hashing.digest()),
                         short_digest(digest)));
    };
    try {
      if (!starts_zip(pieces.start())) throw Damage("it is no zip file");
      Layer layer = unpack_wheel(pieces, settings_, limits_);
      verify();
      return layer;
    } catch (const Damage&) {
      // The hash tells a copy that went wrong from a wheel that was made so.
      verify();
      throw;
    }
  }

  const Strings& index_urls_;
  const ReadSettings& settings_;
  ReadLimits& limits_;
};

}  // namespace

std::vector<Layer> read_wheels(const std::vector<LockedWheel>& wheels, const Strings& index_urls,
                               const ReadSettings& settings) {
  const auto limits = settings.new_limits();
  const WheelReader reader(index_urls, settings, *limits);
  std::vector<Layer> layers(wheels.size());
  parallel_for(wheels.size(), settings.jobs,
               [&](std::size_t index) { layers[index] = reader.recall(wheels[index]); });

  std::vector<std::size_t> missing;
  std::uint64_t bytes = 0;
  for (std::size_t index = 0; index < wheels.size(); ++index) {
    if (layers[index]) continue;
    missing.push_back(index);
    bytes += wheels[index].size;
  }
  limits->expect(bytes);
  // The largest start first, so that none of them is left to run alone at the end.
  std::ranges::stable_sort(
      missing, [&](std::size_t a, std::size_t b) { return wheels[a].size > wheels[b].size; });
  parallel_for(missing.size(), std::max(settings.layers_at_once(), 4U), [&](std::size_t place) {
    const LockedWheel& wheel = wheels[missing[place]];
    try {
      layers[missing[place]] = reader.fetch(wheel);
    } catch (const Error& error) {
      if (limits->is_cancelled()) return;
      limits->cancel();
      throw Error(text("{}: {}", wheel.file_name, error.what()));
    }
  });
  return layers;
}

}  // namespace imgcheck
