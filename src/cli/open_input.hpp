// From an input to its source and its inventory.
#pragma once

#include "cli/inputs.hpp"
#include "cli/progress.hpp"
#include "image/reading.hpp"
#include "inventory/inventory_file.hpp"
#include "scan/file_reader.hpp"

namespace imgcheck {

/// One input, recognised and ready to be read. All of this throws Error, which names the input.
class OpenInput {
 public:
  OpenInput(SourceArgument input, const Options& options, const Capture& capture,
            Progress& progress);
  OpenInput(const OpenInput&) = delete;
  OpenInput& operator=(const OpenInput&) = delete;

  /// For a saved inventory, that of what was scanned.
  const std::string& name() const { return input_.name; }
  /// Empty unless a processor has to be chosen.
  const std::vector<Cpu>& platforms() const { return located_.platforms; }
  /// What stands for `wanted` among them.
  Cpu choose(std::optional<Cpu> wanted) const;

  Source source(Cpu platform) const;
  bool is_saved() const { return !saved_.empty(); }
  Inventory saved_inventory(Cpu platform) const;

 private:
  void load_saved();

  SourceArgument input_;
  const Options& options_;
  ReadSettings settings_;
  Located located_;
  std::vector<Inventory> saved_;
};

/// Reads inventories with one matrix, which must outlive it.
class InventoryReader {
 public:
  InventoryReader(const Options& options, const Matrix& matrix, Progress& progress);

  OpenInput open(const SourceArgument& input) const { return {input, options_, files_, progress_}; }
  /// With the source that it is of, unless it was saved.
  std::pair<Inventory, std::optional<Source>> read(const OpenInput& input, Cpu platform,
                                                   const std::set<CacheState>& states) const;

 private:
  const Options& options_;
  const Matrix& matrix_;
  Progress& progress_;
  FileReader files_;
};

}  // namespace imgcheck
