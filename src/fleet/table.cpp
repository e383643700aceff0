// The danger in a table is a machine that is taken for something else. In
//
//     GPU machines, March
//     hostname,partition,gpu,driver
//     n2,gpu,T4,470.82.01
//     #2,cpu,A100,535.104.05
//     Total,,2,
//
// the third row has a cell that reads like a heading, and the fourth starts like a comment. So a
// row that holds a GPU, a driver or an instance type is never a title or a header, and below the
// header every row is judged, listed as left out, or refused.

#include "fleet/table.hpp"

#include "machine/spec.hpp"
#include "util/error.hpp"
#include "util/format.hpp"

namespace imgcheck {
namespace {

bool names_gpu(Column column) {
  return column == &Machine::gpu || column == &Machine::capability ||
         column == &Machine::instance_type;
}

bool holds_machine(const Strings& cells, const Matrix& matrix) {
  return std::ranges::any_of(cells, [&](const std::string& cell) {
    const Column column = column_like(cell, matrix);
    return names_gpu(column) || column == &Machine::driver;
  });
}

std::size_t count_headings(const Strings& cells) {
  return std::ranges::count_if(cells,
                               [](const auto& cell) { return column_named(cell) != nullptr; });
}

bool is_header(const Strings& cells, const Matrix& matrix) {
  return std::ranges::any_of(cells, names_gpu, column_named) && !holds_machine(cells, matrix) &&
         count_headings(cells) > (cells.front().starts_with("# ") ? 1U : 0U);
}

bool is_total(const Strings& cells) {
  const auto first = std::ranges::find_if_not(cells, &std::string::empty);
  const auto parts = words(*first, " :");
  return std::ranges::any_of(parts, [](std::string_view word) {
    return has(Strings{"total", "totals", "subtotal", "sum"}, fold_name(word));
  });
}

class Table {
 public:
  Table(const std::string& name, bool expects_header, FleetBuilder& fleet)
      : name_(name), expects_header_(expects_header), fleet_(fleet), matrix_(fleet.matrix()) {}

  void add(const TableRow& row) {
    place_ = text("{}:{}", name_, row.line);
    try {
      add_cells(row.cells);
    } catch (const Error& error) {
      throw Error(text("{}: {}", place_, error.what()));
    }
  }

  /// A row is a GPU. Where rows name their machine, that machine counts once.
  void finish() {
    for (const std::string& node : nodes_) fleet_.add(std::move(models_of_node_[node]), node);
  }

 private:
  void add_cells(const Strings& cells) {
    if (starts_table(cells)) return set_header(cells);
    const bool is_machine = holds_machine(cells, matrix_);
    if (!is_machine && expects_header_ && headings_.empty()) return;  // It is a title.
    if (is_comment(cells)) {
      if (contains(join(cells, ""), "\n"))
        throw Error("a quote in this comment hides the next row");
      Strings bare = cells;
      bare.front() = trim(bare.front(), "# ");
      if (cells.size() > 1 && holds_machine(bare, matrix_))
        fleet_.leave_out(place_, "commented out");
      return;
    }
    if (!is_machine && is_total(cells)) return fleet_.leave_out(place_, "a total");
    add_machine(headings_.empty() ? guess_machine(cells) : read_machine(cells));
  }

  /// Below a header, only the same one again, or one that is understood in full, starts a table.
  bool starts_table(const Strings& cells) const {
    if (!is_header(cells, matrix_)) return false;
    const auto is_known = [](const std::string& cell) {
      return column_named(cell) != nullptr || is_harmless_heading(cell);
    };
    return headings_.empty() || cells == headings_ || !has_rows_ ||
           std::ranges::all_of(cells, is_known);
  }

  /// "#2" may be a machine's name or its number, though not its GPU.
  bool is_comment(const Strings& cells) const {
    const std::string& first = cells.front();
    if (!first.starts_with('#')) return false;
    const std::string rest(trim(first, "#"));
    return rest.empty() || rest.starts_with(' ') || !holds_machine(cells, matrix_) ||
           column_like(rest, matrix_) != nullptr ||
           (!headings_.empty() &&
            (cells.size() != headings_.size() || names_gpu(columns_.front())));
  }

  void set_header(const Strings& cells) {
    if (cells == headings_) return;
    headings_ = cells;
    columns_ = columns_named(cells);
    has_rows_ = false;
    for (std::size_t index = 0; index < cells.size(); ++index) {
      if (columns_[index] == nullptr && looks_important(cells[index]))
        fleet_.remark(
            text("{}: the column '{}' is not understood, and was not read", place_, cells[index]));
    }
  }

  Machine read_machine(const Strings& cells) {
    has_rows_ = true;
    Machine machine;
    for (std::size_t index = 0; index < std::min(cells.size(), columns_.size()); ++index) {
      if (columns_[index] != nullptr) machine.*columns_[index] = cells[index];
    }
    // Some programs drop the empty cells at the end of a row, and some add more.
    const auto count_filled = [](const Strings& row) {
      return std::ranges::find_if_not(row.rbegin(), row.rend(), &std::string::empty).base() -
             row.begin();
    };
    const bool names_no_gpu = (machine.gpu + machine.capability + machine.instance_type).empty();
    if (count_filled(cells) > std::ssize(headings_) ||
        (std::ssize(cells) < count_filled(headings_) && names_no_gpu))
      throw Error(text("it has {} values, where {} are expected", cells.size(), headings_.size()));
    return machine;
  }

  Machine guess_machine(const Strings& cells) const {
    Machine machine;
    for (const std::string& cell : cells) {
      const Column column = column_like(cell, matrix_);
      if (column == nullptr) continue;
      if (!(machine.*column).empty()) throw Error(text("two of its columns are like '{}'", cell));
      machine.*column = cell;
    }
    if ((machine.gpu + machine.capability + machine.instance_type).empty())
      throw Error(
          "it names no GPU; expected TOML, JSON, YAML, or the output of nvidia-smi "
          "--query-gpu=name,compute_cap,driver_version --format=csv");
    return machine;
  }

  /// A column of that name may hold anything, such as the number of cores, so a value that is not
  /// understood is no reason to refuse the row.
  void drop_with_remark(std::string& value, const char* what) {
    if (!value.empty() && !parse_unsigned(value) && remarked_.insert(value).second)
      fleet_.remark(text("{}: '{}' is not a known {}, and was not read", place_, value, what));
    value.clear();
  }

  /// Gives "" for a machine that is to be judged.
  std::string why_left_out(const Machine& machine) const {
    if (machine.count == "0") return "its count is 0";
    const bool is_told =
        !machine.capability.empty() || is_instance_type(machine.instance_type, matrix_);
    if (is_told || find_gpu(machine.gpu, matrix_) != nullptr) return "";
    if (says_no_nvidia_gpu(machine.gpu)) return kNoNvidiaGpu;
    if (!is_blank_cell(machine.gpu) ||
        (!has(columns_, &Machine::gpu) && !machine.instance_type.empty()))
      return "";
    // A merged cell of a spreadsheet is empty in all rows but its first.
    if (!machine.driver.empty()) throw Error("it has a driver, and names no GPU");
    if (machine.gpu.starts_with('[') && machine.gpu != "[N/A]")
      throw Error(text("nvidia-smi could not name its GPU: {}", machine.gpu));
    return "its row names no GPU";
  }

  void add_machine(Machine machine) {
    for (const Column column : {&Machine::capability, &Machine::instance_type, &Machine::driver,
                                &Machine::cpu, &Machine::count}) {
      if (is_blank_cell(machine.*column)) (machine.*column).clear();
    }
    machine.gpu = gpu_in_cell(machine.gpu);

    if (const std::string reason = why_left_out(machine); !reason.empty())
      return fleet_.leave_out(machine.node.empty() ? place_ : machine.node, reason);
    if (is_blank_cell(machine.gpu)) machine.gpu.clear();
    if (const auto cpu = cpu_in_cell(machine.cpu)) {
      machine.cpu = name_of(*cpu);
    } else {
      drop_with_remark(machine.cpu, "processor");
    }
    if (runtimes_named(machine.runtime, matrix_).empty()) {
      if (is_blank_cell(machine.runtime)) machine.runtime.clear();
      drop_with_remark(machine.runtime, "runtime");
    }
    Target target = fleet_.target_of(machine);
    if (machine.node.empty()) {
      fleet_.add({std::move(target)}, place_);
      return;
    }
    if (!models_of_node_.contains(machine.node)) nodes_.push_back(machine.node);
    models_of_node_[machine.node].push_back(std::move(target));
  }

  const std::string& name_;
  bool expects_header_;
  FleetBuilder& fleet_;
  const Matrix& matrix_;
  std::string place_;
  Strings headings_;
  std::vector<Column> columns_;
  bool has_rows_ = false;
  std::set<std::string> remarked_;
  Strings nodes_;
  std::map<std::string, std::vector<Target>> models_of_node_;
};

}  // namespace

void add_table_row(std::vector<TableRow>& rows, std::size_t line, Strings cells) {
  constexpr std::size_t kMostRows = 200'000;
  constexpr std::size_t kMostColumns = 20'000;
  if (rows.size() == kMostRows || cells.size() > kMostColumns)
    throw Error(
        text("line {}: the table passes the limit of 200,000 rows or 20,000 columns", line));
  // A spreadsheet may leave a no-break space, and DOS a mark for the end of the file.
  for (std::string& cell : cells)
    cell = std::string(trim(replace_all(cell, "\xc2\xa0", " "), " \t\r\n\x1a"));
  if (!join(cells, "").empty()) rows.push_back({line, std::move(cells)});
}

bool has_header(const std::vector<TableRow>& rows, const Matrix& matrix) {
  return std::ranges::any_of(rows,
                             [&](const TableRow& row) { return is_header(row.cells, matrix); });
}

void read_table_rows(const std::string& name, const std::vector<TableRow>& rows,
                     FleetBuilder& fleet) {
  Table table(name, has_header(rows, fleet.matrix()), fleet);
  for (const TableRow& row : rows) table.add(row);
  table.finish();
}

}  // namespace imgcheck
