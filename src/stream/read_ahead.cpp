#include "stream/read_ahead.hpp"

#include <utility>

namespace imgcheck {
namespace {

constexpr std::size_t kPieceSize = 1 << 19;

void read_piece(Stream& stream, std::string& piece, std::size_t size = kPieceSize) {
  piece.resize(size);
  piece.resize(stream.fill(piece));
}

}  // namespace

ReadAhead::ReadAhead(Stream& stream, std::size_t most_pieces)
    : stream_(stream), most_pieces_(most_pieces) {
  constexpr std::size_t kFirstSize = 1 << 16;
  read_piece(stream_, current_, kFirstSize);
  has_ended_ = current_.size() < kFirstSize;
  try {
    if (!has_ended_) thread_ = std::thread([this] { produce(); });
  } catch (const std::system_error&) {
    // A container's process limit allows no more threads, so next() does the reading.
  }
}

ReadAhead::~ReadAhead() {
  if (!thread_.joinable()) return;
  {
    const std::lock_guard lock(mutex_);
    has_ended_ = true;
  }
  changed_.notify_all();
  thread_.join();
}

void ReadAhead::produce() {
  std::unique_lock lock(mutex_);
  while (!has_ended_) {
    std::string piece;
    if (!spare_.empty()) {
      piece = std::move(spare_.back());
      spare_.pop_back();
    }
    lock.unlock();
    std::exception_ptr failure;
    try {
      read_piece(stream_, piece);
    } catch (...) {
      failure = std::current_exception();
      piece.clear();
    }
    lock.lock();
    failure_ = std::exchange(failure, nullptr);
    has_ended_ = has_ended_ || piece.size() < kPieceSize;
    if (!piece.empty()) ready_.push_back(std::move(piece));
    changed_.notify_all();
    // Long turns let the scheduler give each thread a processor to itself.
    if (ready_.size() >= most_pieces_)
      changed_.wait(lock, [&] { return has_ended_ || ready_.size() <= most_pieces_ / 2; });
  }
}

std::string_view ReadAhead::next() {
  if (std::exchange(is_at_start_, false)) return current_;
  std::unique_lock lock(mutex_);
  if (!thread_.joinable() && !has_ended_) {
    read_piece(stream_, current_);
    return current_;
  }
  changed_.wait(lock, [&] { return has_ended_ || !ready_.empty(); });
  if (ready_.empty() && failure_) std::rethrow_exception(failure_);
  if (ready_.empty()) return {};
  spare_.push_back(std::exchange(current_, std::move(ready_.front())));
  ready_.pop_front();
  if (ready_.size() == most_pieces_ / 2) changed_.notify_all();
  return current_;
}

void ReadAhead::drain() {
  while (!next().empty()) {
  }
}

}  // namespace imgcheck
