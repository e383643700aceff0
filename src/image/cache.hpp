#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include <memory>
#include <mutex>
#include "util/environment.hpp"

namespace imgcheck {

/// What was learnt before, in a directory that may be shared, damaged or read-only. Nothing here
/// throws: at worst, the work is done again.
class Cache {
 public:
  /// With no directory, or a limit of 0, nothing is kept.
  Cache(std::string directory, std::uint64_t most_bytes)
      : directory_(most_bytes > 0 ? std::move(directory) : ""), most_bytes_(most_bytes) {}
  static std::string default_directory(const Environment& environment);

  std::optional<std::string> find(const std::string& key) const;
  void store(const std::string& key, std::string_view value) const;

 private:
  std::string path_of(const std::string& key) const;
  /// Gives the size of what is left.
  std::uint64_t trim() const;

  /// The size of the directory, as far as this cache and its copies know it.
  struct Held {
    std::mutex mutex;
    std::optional<std::uint64_t> bytes;
  };

  std::string directory_;
  std::uint64_t most_bytes_;
  std::shared_ptr<Held> held_ = std::make_shared<Held>();
};

}  // namespace imgcheck
