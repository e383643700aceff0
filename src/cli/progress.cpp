#include "cli/progress.hpp"

#include <unistd.h>

#include "util/descriptor.hpp"
#include "util/environment.hpp"
#include "util/format.hpp"
#include "util/phrases.hpp"

namespace imgcheck {
namespace {

constexpr std::chrono::milliseconds kPause{200};
constexpr const char* kWipe = "\r\033[K";

}  // namespace

Progress::Progress(bool wanted)
    : is_on_(wanted && isatty(STDERR_FILENO) == 1 &&
             Environment::of_this_process().get("TERM") != "dumb"),
      next_(std::chrono::steady_clock::now() + kPause) {}

void Progress::show(const std::string& words) {
  const std::lock_guard lock(mutex_);
  if (!is_on_ || std::chrono::steady_clock::now() < next_) return;
  next_ = std::chrono::steady_clock::now() + kPause;
  is_shown_ = true;
  write_all(STDERR_FILENO, kWipe + printable(words.substr(0, 79)));
}

void Progress::show_bar(const std::string& name, std::uint64_t done, std::uint64_t total) {
  constexpr std::uint64_t kCells = 24;
  constexpr std::size_t kLongestName = 32;
  if (!is_on_) return;
  const std::string end = name.substr(name.size() - std::min(name.size(), kLongestName));
  if (total == 0) return show(text("{} {}", end, size_phrase(done)));
  show(text("{} [{:<{}}] {} of {}", end, std::string(std::min(done, total) * kCells / total, '#'),
            kCells, size_phrase(std::min(done, total)), size_phrase(total)));
}

void Progress::clear() {
  const std::lock_guard lock(mutex_);
  if (std::exchange(is_shown_, false)) write_all(STDERR_FILENO, kWipe);
}

}  // namespace imgcheck
