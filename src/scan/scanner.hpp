#pragma once

#include "scan/binary_reader.hpp"
#include "source/source.hpp"

namespace imgcheck {

/// Reads a source once. The result is the same for any number of jobs.
Inventory scan(const Source& source, const FileClassifier& classifier, unsigned jobs);

}  // namespace imgcheck
