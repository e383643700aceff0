#include "source/tree.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>

#include "util/error.hpp"
#include "util/parallel.hpp"
#include "util/path.hpp"

namespace imgcheck {

void OpenFile::prefetch(Range range) const {
  posix_fadvise(fd(), static_cast<off_t>(range.offset), static_cast<off_t>(range.size),
                POSIX_FADV_WILLNEED);
}

void OpenFile::read_inside(std::uint64_t offset, std::span<char> out) const {
  while (!out.empty()) {
    const ssize_t count = pread(fd(), out.data(), out.size(), static_cast<off_t>(offset));
    if (count == 0) throw Error("the file shrank while it was being read");
    if (count < 0 && errno != EINTR) throw Error(system_error_text());
    if (count > 0) {
      out = out.subspan(static_cast<std::size_t>(count));
      offset += static_cast<std::uint64_t>(count);
    }
  }
}

std::optional<std::string> Tree::resolve(std::string_view path) const {
  // Most paths lie in a directory that was asked about before.
  const std::size_t name_start = path.rfind('/', path.find_last_not_of('/')) + 1;
  const std::string directory = std::string(path.substr(0, name_start)) + ".";
  const auto& real = remembered(real_directories_, mutex_, directory,
                                [&] { return resolve_from("/", directory); });
  return real ? resolve_from(*real, path.substr(name_start)) : std::nullopt;
}

std::optional<std::string> Tree::resolve_from(std::string real, std::string_view path) const {
  constexpr int kMostLinks = 40;  // The kernel's limit.
  Strings pending;                // The parts still to follow, last first.
  const auto push = [&](std::string_view more) {
    const auto parts = words(more, "/");
    for (auto part = parts.rbegin(); part != parts.rend(); ++part) pending.emplace_back(*part);
  };
  push(path);
  for (int links = 0; !pending.empty();) {
    const std::string part = std::move(pending.back());
    pending.pop_back();
    if (part == "..") real.resize(parent_path(real).size());
    if (part == "." || part == "..") continue;
    std::string next = join_path(real, part);
    const Node found = node(next);
    if (found.kind == NodeKind::link) {
      if (++links > kMostLinks) return std::nullopt;
      if (found.link_target.starts_with('/')) real = "/";
      push(found.link_target);
    } else if (found.kind == NodeKind::missing ||
               (found.kind != NodeKind::directory && !pending.empty())) {
      return std::nullopt;
    } else {
      real = std::move(next);
    }
  }
  return real;
}

NodeKind Tree::kind_of(std::string_view path) const {
  const auto real = resolve(path);
  return real ? node(*real).kind : NodeKind::missing;
}

const Strings& Tree::list(std::string_view directory) const {
  return remembered(listings_, mutex_, std::string(directory), [&] {
    Strings names;
    try {
      if (const auto real = resolve(directory)) {
        for (Child& child : children(*real)) names.push_back(std::move(child.name));
      }
    } catch (const Error&) {
      // The programs that list it find nothing there either.
    }
    std::ranges::sort(names);
    return names;
  });
}

std::optional<std::string> Tree::read(std::string_view path, std::uint64_t most) const {
  const auto real = resolve(path);
  if (!real || node(*real).kind != NodeKind::file) return std::nullopt;
  try {
    if (const auto bytes = open(*real)) return bytes->head(most);
    note_not_captured(*real, RecordPart::contents);
  } catch (const Error&) {
    // A file that may not be opened is passed over, as the programs that read it would.
  }
  return std::nullopt;
}

void Tree::note_not_captured(const std::string& real_path, RecordPart part) const {
  const std::lock_guard lock(mutex_);
  not_captured_.emplace(real_path, part);
}

std::map<std::string, RecordPart> Tree::not_captured() const {
  const std::lock_guard lock(mutex_);
  return not_captured_;
}

}  // namespace imgcheck
