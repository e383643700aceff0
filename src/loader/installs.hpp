#pragma once

#include "catalog/catalog.hpp"
#include "loader/sites/installed_wheels.hpp"
#include "scan/file_reader.hpp"
#include "source/source.hpp"

namespace imgcheck {

/// Adds the GPU packages that the scan did not meet, since they hold no library or have lost it.
/// Then compares each GPU package with what its installer left behind.
void examine_installs(const Source& source, const Matrix& matrix, InstalledWheels& installed,
                      unsigned threads, Inventory& inventory);

}  // namespace imgcheck
