#include "probe/channel.hpp"

#include <poll.h>
#include <sys/socket.h>

#include <array>
#include <cerrno>

namespace imgcheck {

namespace {

std::string frame(const Strings& message) {
  std::string bytes = std::to_string(message.size()) + '\0';
  for (const std::string& field : message) bytes.append(field, 0, field.find('\0')) += '\0';
  return bytes;
}

}  // namespace

void Channel::post(const Strings& message) { posted_ += frame(message); }

void Channel::send(const Strings& message) {
  const std::string bytes = frame(message);
  const std::lock_guard lock(sending_);
  for (std::string_view rest = bytes; !rest.empty();) {
    const ssize_t sent = ::send(socket_.get(), rest.data(), rest.size(), MSG_NOSIGNAL);
    if (sent < 0 && errno != EINTR) return;
    if (sent > 0) rest.remove_prefix(static_cast<std::size_t>(sent));
  }
}

std::optional<Strings> Channel::take_message() {
  Strings fields;
  for (std::size_t at = 0, end = 0; (end = received_.find('\0', at)) != std::string::npos;
       at = end + 1) {
    fields.push_back(received_.substr(at, end - at));
    if (fields.size() > parse_unsigned(fields.front()).value_or(0)) {
      received_.erase(0, end + 1);
      fields.erase(fields.begin());
      return fields;
    }
  }
  return std::nullopt;
}

std::optional<Strings> Channel::receive(Clock::time_point deadline) {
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
