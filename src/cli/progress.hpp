#pragma once

#include <chrono>
#include <cstdint>
#include <mutex>
#include <string>

namespace imgcheck {

/// One line on standard error that is written over, and wiped at the end. Only on a terminal.
class Progress {
 public:
  explicit Progress(bool wanted);
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;
  ~Progress() { clear(); }

  /// Safe from several threads, and cheap to call often.
  void show(const std::string& words);
  /// `total` is 0 when it is not known.
  void show_bar(const std::string& name, std::uint64_t done, std::uint64_t total);
  void clear();

 private:
  bool is_on_;
  bool is_shown_ = false;
  std::mutex mutex_;
  std::chrono::steady_clock::time_point next_;
};

}  // namespace imgcheck
