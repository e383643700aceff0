#pragma once

#include <stdexcept>

namespace imgcheck {

/// Something could not be read or done. The message is for the user: it names the thing and why.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// This user may not read a file or a directory.
class Forbidden : public Error {
 public:
  using Error::Error;
};

/// The command line, or a file that configures the run, is wrong. Always exit status 2.
class UsageError : public Error {
 public:
  using Error::Error;
};

}  // namespace imgcheck
