#pragma once

#include <map>
#include <string>

#include "source/tree.hpp"

namespace imgcheck {

using Notes = std::map<Note, std::string>;

/// Takes the notes on the files of an archive, as they pass. It is called from several threads.
class Examiner {
 public:
  virtual ~Examiner() = default;
  /// Equal for two that would take the same notes.
  virtual std::string identity() const = 0;
  /// False for a file that need not be looked at.
  virtual bool wants_path(const std::string& path) const = 0;
  /// `head` is the first Visitor::kHeadSize bytes.
  virtual bool wants_content(const std::string& path, std::string_view head,
                             std::uint64_t size) const = 0;
  virtual Notes examine(const std::string& path, const OpenFile& file) const = 0;
};

}  // namespace imgcheck
