// Counting the entries of fatbins, for the listing in any format.
#pragma once

#include <map>

#include "scan/listing.hpp"

namespace imgcheck {

struct Tally {
  /// By name ("sm_90a"), in ascending order of target.
  using Counts = std::vector<std::pair<std::string, std::size_t>>;

  std::size_t fatbins = 0;
  Counts sass;
  Counts ptx;
  Counts lto;
  Counts not_understood;
  Strings ptx_isa;
  Strings compression;
};

/// Of the fatbins in `place`, or of all when that is empty.
Tally tally(const std::vector<Fatbin>& fatbins, const std::string& place = "");
Strings places_of(const std::vector<Fatbin>& fatbins);
const char* name_of(fatbin::Compression compression);

}  // namespace imgcheck
