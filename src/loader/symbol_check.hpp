#pragma once

#include "loader/process.hpp"
#include "matrix/matrix.hpp"

namespace imgcheck {

/// Checks imports against the copies that won.
class SymbolCheck {
 public:
  /// Gives the other files that go by a library's name, or by another version of it.
  using Copies = std::function<Strings(const std::string& name)>;

  SymbolCheck(System& system, const Inventory& inventory, const Matrix& matrix)
      : system_(system), inventory_(inventory), matrix_(matrix) {}

  /// Checks `entry` and all that it depends on.
  std::vector<MissingSymbols> run(const Process& process, std::size_t entry, const Copies& copies);

 private:
  std::vector<MissingSymbols> missing_versions(const Process::Object& importer,
                                               const Symbols& table, const Copies& copies);
  std::vector<MissingSymbols> check_object(const Process& process, std::size_t object,
                                           const Copies& copies);
  std::optional<std::size_t> owner_of(const Import& symbol, const Process& process,
                                      std::size_t object, const Copies& copies);
  std::string exporter_within_package(const Import& symbol, const File& importer);
  MissingSymbols& entry_for(const Import& symbol, MissingSymbols wanted,
                            std::vector<MissingSymbols>& missing, const Copies& copies);
  std::string better_copy(std::size_t provider, const Import& wanted, const Copies& copies);

  System& system_;
  const Inventory& inventory_;
  const Matrix& matrix_;
  /// Earlier results, by the files of an object's closure: every extension of a framework shares
  /// most of its work.
  std::map<std::vector<std::size_t>, std::vector<MissingSymbols>> known_;
};

}  // namespace imgcheck
