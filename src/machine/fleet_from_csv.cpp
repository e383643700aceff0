// The output of nvidia-smi --query-gpu=... --format=csv, from one machine or from many, and what a
// spreadsheet makes of it.

#include "machine/fleet_readers.hpp"
#include "machine/spec.hpp"
#include "util/csv.hpp"
#include "util/error.hpp"
#include "util/format.hpp"

namespace imgcheck {
namespace {

using Column = std::string Machine::*;

/// Comments, and the line with which a file tells Excel its separator.
bool is_remark(std::string_view line) { return line.starts_with('#') || line.starts_with("sep="); }

/// The first row decides for the whole file. Where a comma is the decimal mark, spreadsheets write
/// a semicolon or a tab.
char separator_of(const std::vector<std::string_view>& lines) {
  const auto first = std::find_if(lines.begin(), lines.end(), [](std::string_view line) {
    return !trim(line).empty() && !is_remark(line);
  });
  if (first == lines.end()) return ',';
  if (contains(*first, ";")) return ';';
  return contains(trim(*first), "\t") ? '\t' : ',';
}

/// Gives null for a heading that is of no use here.
Column column_named(const std::string& heading) {
  const std::string name = fold_name(heading);
  if (name == "name" || name == "gpuname" || name == "gpu") return &Machine::gpu;
  if (name == "computecap" || name == "computecapability") return &Machine::capability;
  if (matches_any({"*driver", "*driverver", "*driverversion"}, name)) return &Machine::driver;
  if (name == "instance" || name == "instancetype") return &Machine::instance_type;
  // Not "count", which to nvidia-smi is the GPUs of a machine.
  if (name == "nodes" || name == "machines" || name == "nodecount") return &Machine::count;
  return name == "hostname" || name == "host" || name == "node" ? &Machine::node : nullptr;
}

/// Guesses a column from one of its cells, for --format=csv,noheader.
Column column_like(const std::string& cell, const Matrix& matrix) {
  if (parse_capability(cell)) return &Machine::capability;
  if (const auto version = Version::parse(cell);
      version && version->major() >= 340 && version->major() < 2000 &&
      (version->size() > 1 || matrix.branch_named(*version) != nullptr))
    return &Machine::driver;
  if (find_gpu(cell, matrix) != nullptr) return &Machine::gpu;
  if (is_instance_type(cell, matrix)) return &Machine::instance_type;
  return cell.starts_with("NVIDIA ") ? &Machine::gpu : nullptr;
}

class Table {
 public:
  Table(const Matrix& matrix, Fleet& fleet) : matrix_(matrix), fleet_(fleet) {}

  void add(const Strings& cells) {
    if (std::any_of(cells.begin(), cells.end(),
                    [](const std::string& cell) { return column_named(cell) != nullptr; })) {
      set_columns(cells, column_named);
      return;
    }
    if (columns_.empty())
      set_columns(cells, [&](const std::string& cell) { return column_like(cell, matrix_); });
    if (cells.size() != columns_.size())
      throw UsageError(
          text("it has {} values, where {} are expected", cells.size(), columns_.size()));
    Machine machine;
    for (std::size_t index = 0; index < cells.size(); ++index) {
      const bool is_absent = cells[index].starts_with('[') || cells[index] == "N/A";
      if (columns_[index] != nullptr && !is_absent) machine.*columns_[index] = cells[index];
    }
    Target target = target_of_machine(machine, matrix_);
    // A row is a GPU. Where rows name their machine, that counts once.
    if (machine.node.empty() || seen_.emplace(machine.node, target.id).second)
      fleet_.targets.push_back(std::move(target));
  }

 private:
  template <typename Classify>
  void set_columns(const Strings& cells, Classify classify) {
    columns_.clear();
    for (const std::string& cell : cells) {
      const Column column = classify(cell);
      if (column != nullptr && has(columns_, column))
        throw UsageError(text("two of its columns are like '{}'", cell));
      columns_.push_back(column);
    }
    if (!has(columns_, &Machine::gpu) && !has(columns_, &Machine::capability) &&
        !has(columns_, &Machine::instance_type)) {
      throw UsageError(
          "it names no GPU; expected TOML, JSON, or the output of nvidia-smi "
          "--query-gpu=name,compute_cap,driver_version --format=csv");
    }
  }

  const Matrix& matrix_;
  Fleet& fleet_;
  std::vector<Column> columns_;
  std::set<std::pair<std::string, std::string>> seen_;
};

}  // namespace

void read_fleet_csv(const std::string& name, std::string_view document, const Matrix& matrix,
                    Fleet& fleet) {
  Table table(matrix, fleet);
  const auto lines = split(document, contains(document, "\n") ? "\n" : "\r");
  // A remark is not CSV and may hold a lone quote, so it is left as an empty line.
  std::string rows;
  for (const std::string_view line : lines) rows.append(is_remark(line) ? "" : line) += '\n';
  std::string place = name;
  try {
    for_each_csv_row(rows, separator_of(lines), [&](Strings cells, std::size_t line) {
      place = text("{}:{}", name, line);
      for (std::string& cell : cells)
        cell = std::string(trim(replace_all(cell, "\xc2\xa0", " "), " \t\r\n\x1a"));
      if (!join(cells, "").empty()) table.add(cells);
      place = name;
    });
  } catch (const Error& error) {
    throw UsageError(text("{}: {}", place, error.what()));
  }
}

}  // namespace imgcheck
