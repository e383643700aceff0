#pragma once

#include "scan/file_reader.hpp"
#include "source/source.hpp"

namespace imgcheck {

/// Reads a source once. The result is the same for any number of jobs.
Inventory scan(const Source& source, const FileReader& reader, unsigned jobs);

}  // namespace imgcheck
