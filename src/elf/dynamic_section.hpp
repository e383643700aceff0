#pragma once

#include "elf/dynamic.hpp"
#include "elf/elf_file.hpp"

namespace imgcheck {

/// The dynamic section, found as the loader finds it: through the program headers.
class DynamicSection {
 public:
  explicit DynamicSection(const ElfFile& elf);

  std::optional<std::uint64_t> value(std::int64_t tag) const;
  /// From the address in `tag` to the end of its segment. Throws when it is not in the file.
  std::optional<Range> table(std::int64_t tag) const;
  std::string string_at(std::uint64_t offset);

  Dynamic read();

 private:
  const ElfFile& elf_;
  std::vector<Elf64_Dyn> entries_;
  ByteWindow strings_;
};

}  // namespace imgcheck
