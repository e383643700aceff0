#pragma once

#include <string>
#include <vector>

namespace testing {

using Strings = std::vector<std::string>;

struct Ran {
  int status = 0;  ///< 128 and the signal, for a program that was killed.
  std::string out;
  std::string err;
};

/// `environment` holds NAME=VALUE on top of this process's, from which IMGCHECK_* is taken away.
Ran run(const Strings& command, const Strings& environment = {});
/// The same, and throws unless it succeeds.
std::string must_run(const Strings& command);

Strings operator+(Strings first, const Strings& second);

}  // namespace testing
