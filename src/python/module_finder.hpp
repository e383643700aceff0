// A module's name to its file, as importlib's path finder does it.
#pragma once

#include <mutex>
#include <unordered_map>

#include "python/search_path.hpp"

namespace imgcheck {

struct FoundModule {
  enum class Kind { absent, source, bytecode, native, name_space };
  Kind kind = Kind::absent;
  std::string path;
  /// Where its submodules are. There are none unless it is a package.
  Strings directories;
};

/// Several threads may look for modules at once.
class ModuleFinder {
 public:
  ModuleFinder(const Tree& tree, SearchPath path) : tree_(tree), path_(std::move(path)) {}

  SearchPath& path() { return path_; }

  /// Finds a dotted name without running its parents. The answer is remembered.
  const FoundModule& find(const std::string& name);
  /// Has later look-ups give the files of `other` for `name`. Call it before other threads start.
  void replace(const std::string& name, const std::string& other) { found_[name] = find(other); }

  /// The installed version of a distribution, as importlib.metadata gives it.
  std::optional<std::string> version_of(std::string_view distribution);

  /// Whether a stub (.pyi) lies beside a source file, as it does where compiled code adds to a
  /// module.
  bool has_stub(const std::string& path);
  /// A path without the directory of the search path that it is in.
  std::string shown_path(const std::string& path) const;

 private:
  const Strings& names_in(const std::string& directory) const;
  FoundModule search(const std::string& name);
  FoundModule find_file(const std::string& directory, const std::string& stem);
  FoundModule find_in(const Strings& directories, const std::string& stem);

  const Tree& tree_;
  SearchPath path_;
  /// Guards the map. It is never held while the tree is read.
  std::unique_ptr<std::mutex> mutex_ = std::make_unique<std::mutex>();
  std::unordered_map<std::string, FoundModule> found_;
};

}  // namespace imgcheck
