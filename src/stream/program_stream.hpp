#pragma once

#include <sys/types.h>
#include <memory>

#include "stream/stream.hpp"
#include "util/strings.hpp"

namespace imgcheck {

/// The program could not be started.
class ProgramMissing : public Error {
 public:
  using Error::Error;
};

class ProgramFailure : public Error {
 public:
  ProgramFailure(const std::string& message, int exit_status)
      : Error(message), status(exit_status) {}
  /// It is -1 where a signal ended the program.
  int status;
};

/// What a program of this machine prints. At the end, read() throws ProgramFailure if the program
/// failed.
class ProgramStream final : public Stream {
 public:
  /// No shell is involved. Throws ProgramMissing.
  ProgramStream(Strings command, const std::string& input, ReadLimits& limits);
  ProgramStream(const ProgramStream&) = delete;
  ProgramStream& operator=(const ProgramStream&) = delete;
  ~ProgramStream() override;

  std::size_t read(std::span<char> out) override;
  bool has_ended() const;

 private:
  std::string name_;
  Descriptor errors_;
  std::unique_ptr<PipeStream> output_;
  pid_t pid_ = -1;
};

/// A file in memory that has no name. Throws Error.
Descriptor memory_file();

}  // namespace imgcheck
