#include "python/outline_queue.hpp"

#include <algorithm>

namespace imgcheck {

std::string absolute_module(const std::string& written, const std::string& importer,
                            bool is_package) {
  const std::size_t dots = std::min(written.find_first_not_of('.'), written.size());
  if (dots == 0) return written;
  std::string base = importer;
  for (std::size_t level = is_package ? 1 : 0; level < dots; ++level)
    base.resize(contains(base, ".") ? base.rfind('.') : 0);
  return base.empty() || dots == written.size() ? base : base + "." + written.substr(dots);
}

void OutlineQueue::add_imports(const Outline& outline, const std::string& name, bool is_package) {
  Strings names;
  for (const Syntax& statement : outline.body.parts) {
    if (!statement.is(Syntax::Kind::import) && !statement.is(Syntax::Kind::import_from)) continue;
    const std::string origin = absolute_module(statement.text, name, is_package);
    if (contains(origin, ".")) names.push_back(origin.substr(0, origin.rfind('.')));
    names.push_back(origin);
    if (statement.is(Syntax::Kind::import) || finder_.find(origin).directories.empty()) continue;
    for (const Syntax& imported : statement.parts) names.push_back(origin + "." + imported.text);
  }
  const std::lock_guard lock(mutex_);
  for (auto one = names.rbegin(); one != names.rend(); ++one) {
    if (!expected_.insert(*one).second) continue;
    waiting_.push_back(std::move(*one));
    has_work_.notify_one();
  }
}

void OutlineQueue::expect_imports_of(const Outline& outline, const std::string& name,
                                     bool is_package) {
  // With few files, starting a thread costs more than it saves. Beyond a few threads, they mostly
  // wait for each other.
  constexpr std::size_t kFewFiles = 8;
  constexpr unsigned kMostThreads = 8;
  if (threads_ < 2) return;
  add_imports(outline, name, is_package);
  const std::lock_guard lock(mutex_);
  try {
    while (expected_.size() > kFewFiles && workers_.size() + 1 < std::min(threads_, kMostThreads))
      workers_.emplace_back([this](const std::stop_token& stop) { work(stop); });
  } catch (const std::system_error&) {
    threads_ = 1;  // A container's process limit allows no more.
  }
}

bool OutlineQueue::read_next() {
  std::unique_lock lock(mutex_);
  if (waiting_.empty()) return false;
  const std::string name = std::move(waiting_.back());
  waiting_.pop_back();
  lock.unlock();

  const FoundModule& found = finder_.find(name);
  if (found.kind != FoundModule::Kind::source) return true;
  std::packaged_task<std::optional<Outline>()> task([&] {
    std::optional<Outline> outline = read_(found.path);
    if (outline) add_imports(*outline, name, !found.directories.empty());
    return outline;
  });
  lock.lock();
  const bool is_first = results_.try_emplace(found.path, task.get_future()).second;
  lock.unlock();
  if (is_first) task();
  return true;
}

std::optional<Outline> OutlineQueue::take(const std::string& path) {
  std::unique_lock lock(mutex_);
  std::future<std::optional<Outline>> result = std::move(results_[path]);
  lock.unlock();
  if (!result.valid()) return read_(path);
  // While another thread reads the file, this one reads the next.
  while (result.wait_for(std::chrono::seconds(0)) != std::future_status::ready && read_next()) {
  }
  return result.get();
}

void OutlineQueue::work(const std::stop_token& stop) {
  while (!stop.stop_requested()) {
    if (read_next()) continue;
    std::unique_lock lock(mutex_);
    has_work_.wait(lock, stop, [&] { return !waiting_.empty(); });
  }
}

}  // namespace imgcheck
