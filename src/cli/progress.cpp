#include "cli/progress.hpp"

#include <unistd.h>

#include "util/descriptor.hpp"
#include "util/environment.hpp"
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

void Progress::clear() {
  const std::lock_guard lock(mutex_);
  if (std::exchange(is_shown_, false)) write_all(STDERR_FILENO, kWipe);
}

}  // namespace imgcheck
