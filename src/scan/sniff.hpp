// Telling from a file's first bytes whether it can hold GPU code.
#pragma once

#include <string_view>

#include "source/tree.hpp"

namespace imgcheck {

enum class Format {
  foreign,  ///< Nothing that could run on a CUDA machine. Passed over quietly.
  elf,
  archive,
  fatbin,
  cubin,
  ptx,
  ruined,  ///< Named like a library or GPU code, with something else inside.
};

Format sniff(std::string_view name, std::string_view head);

/// Why a file whose format is `ruined` is so.
std::string describe_ruin(std::string_view head);

/// False for Python and C source text, which is nine in ten of a framework's files.
bool may_hold_gpu_code(std::string_view name);

/// A visitor that wants the files that can hold GPU code.
class BinaryVisitor : public Visitor {
 public:
  bool wants_name(std::string_view name) const override { return may_hold_gpu_code(name); }
  bool wants_content(std::string_view name, std::string_view head) const override {
    return sniff(name, head) != Format::foreign;
  }
};

}  // namespace imgcheck
