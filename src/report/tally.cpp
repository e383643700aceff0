#include "report/tally.hpp"

#include <set>

namespace imgcheck {

const char* name_of(fatbin::Compression compression) {
  if (compression == fatbin::Compression::none) return "none";
  return compression == fatbin::Compression::lz4 ? "lz4" : "zstd";
}

Tally tally(const std::vector<Fatbin>& fatbins, const std::string& place) {
  Tally result;
  std::map<fatbin::CodeTarget, std::size_t> counts;
  std::set<fatbin::Release> isas;
  std::set<fatbin::Compression> compressions;
  for (const Fatbin& fatbin : fatbins) {
    if (!place.empty() && fatbin.place != place) continue;
    ++result.fatbins;
    for (const fatbin::Entry& entry : fatbin.container.entries) {
      const fatbin::CodeTarget& code = entry.code;
      ++counts[{.kind = code.kind, .arch = code.arch, .unknown_flags = code.unknown_flags}];
      if (code.kind == fatbin::Kind::ptx) isas.insert(code.isa);
      if (code.compression != fatbin::Compression::none) compressions.insert(code.compression);
    }
  }
  for (const auto& [code, count] : counts) {
    Tally::Counts* list = &result.not_understood;
    if (code.understood() && code.kind == fatbin::Kind::cubin) list = &result.sass;
    if (code.understood() && code.kind == fatbin::Kind::ptx) list = &result.ptx;
    if (code.understood() && code.kind == fatbin::Kind::lto) list = &result.lto;
    list->emplace_back(code.name(), count);
  }
  for (const fatbin::Release isa : isas) result.ptx_isa.push_back(isa.str());
  for (const fatbin::Compression compression : compressions)
    result.compression.emplace_back(name_of(compression));
  return result;
}

Strings places_of(const std::vector<Fatbin>& fatbins) {
  Strings places;
  for (const Fatbin& fatbin : fatbins) {
    if (!has(places, fatbin.place)) places.push_back(fatbin.place);
  }
  return places;
}

}  // namespace imgcheck
