// Ownership of libelf's handles.
#pragma once

#include <gelf.h>

#include <memory>

namespace fatbin {

struct ElfCloser {
  void operator()(Elf* elf) const { elf_end(elf); }
};
using ElfHandle = std::unique_ptr<Elf, ElfCloser>;

/// Must come before any other use of libelf.
inline void start_libelf() {
  [[maybe_unused]] static const unsigned version = elf_version(EV_CURRENT);
}

}  // namespace fatbin
