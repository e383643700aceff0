// The text files of an archive that the scan or the loader may come back to. Nothing else is kept,
// since the cache should hold none of an image's secrets.
#pragma once

#include "scan/binary_reader.hpp"

namespace imgcheck {

/// By its path alone.
bool is_kept_text(const std::string& path, const FileClassifier& classifier);
/// Also a file that looks like a part of ld.so.conf, which a link or an `include` may lead to.
bool keeps_text(const std::string& path, std::string_view head, std::uint64_t size,
                const FileClassifier& classifier);

}  // namespace imgcheck
