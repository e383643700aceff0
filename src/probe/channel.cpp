#include "probe/channel.hpp"

#include <poll.h>
#include <sys/socket.h>

#include <array>
#include <cerrno>

#include "bytes/byte_source.hpp"

namespace imgcheck {

namespace {

std::string frame(std::string_view message) {
  const auto size = static_cast<std::uint32_t>(message.size());
  return std::string(reinterpret_cast<const char*>(&size), sizeof size).append(message);
}

}  // namespace

void Channel::post(std::string_view message) { posted_ += frame(message); }

void Channel::send(std::string_view message) {
  const std::string bytes = frame(message);
  const std::lock_guard lock(sending_);
  for (std::string_view rest = bytes; !rest.empty();) {
    const ssize_t sent = ::send(socket_.get(), rest.data(), rest.size(), MSG_NOSIGNAL);
    if (sent < 0 && errno != EINTR) return;
    if (sent > 0) rest.remove_prefix(static_cast<std::size_t>(sent));
  }
}

std::optional<std::string> Channel::take_message() {
  constexpr std::size_t kHeader = sizeof(std::uint32_t);
  if (received_.size() < kHeader) return std::nullopt;
  const std::size_t size = load<std::uint32_t>(received_, 0);
  if (received_.size() < kHeader + size) return std::nullopt;
  std::string message = received_.substr(kHeader, size);
  received_.erase(0, kHeader + size);
  return message;
}

std::optional<std::string> Channel::receive(Clock::time_point deadline) {
  while (true) {
    if (auto message = take_message()) return message;
    const auto left = std::chrono::ceil<std::chrono::milliseconds>(deadline - Clock::now()).count();
    if (closed_ || left <= 0) return std::nullopt;
    pollfd waiting{socket_.get(), static_cast<short>(posted_.empty() ? POLLIN : POLLIN | POLLOUT),
                   0};
    if (poll(&waiting, 1, static_cast<int>(std::min<std::int64_t>(left, 60'000))) <= 0) continue;
    if (waiting.revents == POLLOUT) {
      const ssize_t sent =
          ::send(socket_.get(), posted_.data(), posted_.size(), MSG_NOSIGNAL | MSG_DONTWAIT);
      posted_.erase(0, sent < 0 && errno == EPIPE ? std::string::npos : std::max<ssize_t>(sent, 0));
      continue;
    }
    std::array<char, 16384> buffer{};
    const ssize_t count = recv(socket_.get(), buffer.data(), buffer.size(), 0);
    if (count > 0) received_.append(buffer.data(), static_cast<std::size_t>(count));
    closed_ = count == 0 || (count < 0 && errno != EINTR);
  }
}

}  // namespace imgcheck
