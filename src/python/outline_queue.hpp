// Most of the time of following imports goes into reading files. A module's top level shows which
// files come next, so other threads read those, and what those import, ahead of the tracer.
#pragma once

#include <condition_variable>
#include <functional>
#include <future>
#include <map>
#include <set>
#include <thread>

#include "python/module_finder.hpp"
#include "python/outline.hpp"

namespace imgcheck {

/// The absolute name of `written`, which may start with dots, in an import statement of `importer`.
std::string absolute_module(const std::string& written, const std::string& importer,
                            bool is_package);

/// Only one thread may call its methods.
class OutlineQueue {
 public:
  using Reader = std::function<std::optional<Outline>(const std::string&)>;

  OutlineQueue(ModuleFinder& finder, Reader read, unsigned threads)
      : finder_(finder), read_(std::move(read)), threads_(threads) {}

  /// Starts to read the modules that a module's top level imports.
  void expect_imports_of(const Outline& outline, const std::string& name, bool is_package);
  std::optional<Outline> take(const std::string& path);
  /// Ends the other threads, until the next call of expect_imports_of().
  void rest() { workers_.clear(); }

 private:
  void add_imports(const Outline& outline, const std::string& name, bool is_package);
  /// Reads the module that is needed soonest. Gives false when none is waiting.
  bool read_next();
  void work(const std::stop_token& stop);

  ModuleFinder& finder_;
  Reader read_;
  unsigned threads_;
  std::mutex mutex_;
  std::condition_variable_any has_work_;
  /// The names of the modules to read. The last is needed first.
  Strings waiting_;
  std::set<std::string> expected_;
  /// By path, the files that some thread has begun to read.
  std::map<std::string, std::future<std::optional<Outline>>> results_;
  std::vector<std::jthread> workers_;
};

}  // namespace imgcheck
