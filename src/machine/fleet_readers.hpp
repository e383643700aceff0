// The readers of each kind of fleet file. All of this throws UsageError.
#pragma once

#include "machine/fleet.hpp"
#include "util/json.hpp"

namespace imgcheck {

/// One machine as a fleet file gives it. Any member may be empty.
struct Machine {
  std::string node;
  std::string gpu;
  std::string capability;
  std::string instance_type;
  std::string driver;
  std::string cpu;
  std::string runtime;
  std::string count;
};

/// Gives 1 for empty text, and nothing for text that is no count of machines.
std::optional<std::size_t> parse_count(const std::string& written);

/// The capability that the machine reports outranks what the matrix says of its GPU's name.
Target target_of_machine(const Machine& machine, const Matrix& matrix);

void read_fleet_toml(const std::string& name, std::string_view document, const Matrix& matrix,
                     Fleet& fleet);
void read_fleet_csv(const std::string& name, std::string_view document, const Matrix& matrix,
                    Fleet& fleet);
void read_kubernetes_node(const Json& node, const Matrix& matrix, Fleet& fleet);
void read_host_snapshot(const Json& snapshot, const Matrix& matrix, Fleet& fleet);

}  // namespace imgcheck
