#pragma once

namespace imgcheck {

/// What the files of a source are a part of, which decides where their dependencies come from.
enum class RootKind {
  running_system,  ///< --libs
  root,            ///< A whole file system.
  loose_files,     ///< Files on their own: what they need from outside is unknown.
};

}  // namespace imgcheck
