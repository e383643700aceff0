// The device code in each file of a source, from headers alone.
#pragma once

#include "scan/fatbin_finder.hpp"
#include "source/examiner.hpp"
#include "source/source.hpp"

namespace imgcheck {

struct ListedFile {
  std::string path;
  std::vector<Fatbin> fatbins;
  std::string problem;  ///< Why there may be more than was found.
};

ListedFile list_file(const std::string& path, const OpenFile& file);

/// What an archive must be read with, to be listed.
std::unique_ptr<Examiner> make_listing_examiner();

/// The files that hold device code or could not be read, by path.
std::vector<ListedFile> list_device_code(const Source& source, unsigned jobs);

}  // namespace imgcheck
