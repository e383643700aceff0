#pragma once

#include "inventory/inventory.hpp"
#include "matrix/matrix.hpp"

namespace imgcheck {

/// The variables that the rules read. Any other variable has had its effect once the inventory is
/// linked, and is not saved.
bool is_read_by_rules(std::string_view variable);

/// The part of an inventory that is worth saving, which gives the same findings: GPU code, what it
/// depends on, and no variable that could hold a secret.
Inventory prune(Inventory inventory, const Matrix& matrix);

}  // namespace imgcheck
