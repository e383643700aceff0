#pragma once

#include <condition_variable>
#include <deque>
#include <exception>
#include <mutex>
#include <thread>
#include <vector>

#include "stream/stream.hpp"

namespace imgcheck {

/// Reads a stream in large pieces. One that is longer than a piece is read on a thread of its own,
/// so that download, decompression and examination overlap.
class ReadAhead {
 public:
  ReadAhead(Stream& stream, std::size_t most_pieces);
  ReadAhead(const ReadAhead&) = delete;
  ReadAhead& operator=(const ReadAhead&) = delete;
  ~ReadAhead();

  /// The first piece. Only before next() is called.
  std::string_view start() const { return current_; }
  /// Valid until the next call. Empty at the end. Throws what the stream threw.
  std::string_view next();
  void drain();

 private:
  void produce();

  Stream& stream_;
  std::size_t most_pieces_;
  std::string current_;
  bool is_at_start_ = true;

  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<std::string> ready_;
  std::vector<std::string> spare_;
  std::exception_ptr failure_;
  bool has_ended_ = false;
  std::thread thread_;
};

}  // namespace imgcheck
