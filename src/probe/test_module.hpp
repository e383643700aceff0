// Loads the test module, launches its kernel and checks what it wrote. A context must be current.
// Each throws CallFailed, or returns a few words on what it did.
#pragma once

#include "probe/driver.hpp"

namespace imgcheck {

std::string run_test_module_from_sass(const Driver& driver, int sm);
std::string run_test_module_from_ptx(const Driver& driver);
/// Writes patterns over the memory that is free, and reads them back.
std::string test_free_memory(const Driver& driver, int sm);

}  // namespace imgcheck
