#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <string>

namespace imgcheck {

/// What the reading of one source has used so far, against the limits in docs/limits.md. All of
/// the threads that read it share one. Each count throws Error once its limit is passed.
class ReadLimits {
 public:
  static constexpr std::uint64_t kMostEntries = 2'000'000;
  static constexpr std::uint64_t kDefaultExpansion = std::uint64_t{8} << 30;
  /// Takes the bytes that were read, and those that are expected in all (0 when not known).
  using Listener = std::function<void(std::uint64_t, std::uint64_t)>;

  /// The source may expand to `expansion` bytes more than a hundred times its own size.
  explicit ReadLimits(std::uint64_t expansion = kDefaultExpansion, Listener listener = {})
      : expansion_(expansion), listener_(std::move(listener)) {}

  /// For the listener: about how much will be read in all.
  void expect(std::uint64_t bytes) { expected_ = bytes; }
  void count_read(std::uint64_t bytes);
  void count_expanded(std::uint64_t bytes);
  /// One file, directory or link, for which `bytes` stay in memory.
  void count_entry(std::uint64_t bytes);
  /// Makes every later count throw, so that the other threads stop too.
  void cancel() { is_cancelled_ = true; }
  bool is_cancelled() const { return is_cancelled_; }

 private:
  std::uint64_t expansion_;
  Listener listener_;
  std::atomic<std::uint64_t> expected_ = 0;
  std::atomic<std::uint64_t> read_ = 0;
  std::atomic<std::uint64_t> expanded_ = 0;
  std::atomic<std::uint64_t> entries_ = 0;
  std::atomic<std::uint64_t> kept_ = 0;
  std::atomic<bool> is_cancelled_ = false;
};

}  // namespace imgcheck
