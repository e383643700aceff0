// The kinds of source, one to a file. Each takes what follows its prefix, and throws Error.
#pragma once

#include "image/layer.hpp"
#include "image/reading.hpp"

namespace imgcheck {

Located locate_in_registry(const std::string& reference, const ReadSettings& settings);

bool is_layout(const Tree& directory);
Located locate_in_directory(const std::string& path, const std::string& wanted,
                            const ReadSettings& settings);

/// An image, a root, a wheel or a conda package in a tar or zip file, compressed or not.
Located locate_in_archive(const OpenFile& file, const std::string& wanted,
                          const ReadSettings& settings);
Located locate_in_stream(Stream& stream, const std::string& wanted, const ReadSettings& settings,
                         const std::shared_ptr<Budget>& budget);

/// squashfs, alone or inside a SIF file.
bool starts_squashfs(std::string_view head);
Located locate_in_squashfs(const OpenFile& file, const ReadSettings& settings);

/// For an archive that is no image: what was learnt from this very file before.
std::optional<Layer> recall_file(const OpenFile& file, const ReadSettings& settings);
void remember_file(const OpenFile& file, const Layer& layer, const ReadSettings& settings);
/// A root if it looks like one, otherwise files on their own.
Source open_files(const Layer& layer, const ReadSettings& settings);

}  // namespace imgcheck
