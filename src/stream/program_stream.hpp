#pragma once

#include <sys/types.h>
#include <memory>

#include "stream/stream.hpp"
#include "util/strings.hpp"

namespace imgcheck {

/// What a program of this machine prints. At the end, read() throws Error if the program failed.
class ProgramStream final : public Stream {
 public:
  /// No shell is involved. Throws Error when it cannot be started.
  ProgramStream(Strings command, const std::string& input, ReadLimits& limits);
  ProgramStream(const ProgramStream&) = delete;
  ProgramStream& operator=(const ProgramStream&) = delete;
  ~ProgramStream() override;

  std::size_t read(std::span<char> out) override;

 private:
  std::string name_;
  Descriptor errors_;
  std::unique_ptr<PipeStream> output_;
  pid_t pid_ = -1;
};

/// A file in memory that has no name. Throws Error.
Descriptor memory_file();

}  // namespace imgcheck
