// What `imgcheck scan` saves and `imgcheck list` shows. Both throw Error for a source that cannot
// be opened.
#pragma once

#include "engine/source_reader.hpp"
#include "machine/target.hpp"
#include "scan/listing.hpp"

namespace imgcheck {

/// Of an image with several platforms, scans those that the targets pick. With no target, it scans
/// all of them.
SavedSource scan_source(const SourceArgument& input, const std::vector<Target>& targets,
                        const SourceReader& reader);

std::vector<ListedFile> list_sources(const std::vector<SourceArgument>& inputs,
                                     const ReadOptions& options);

}  // namespace imgcheck
