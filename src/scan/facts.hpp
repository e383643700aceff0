// What is learnt from the bytes of one file. A tree on this machine has it read when it is asked
// for. In an archive it is read as the file passes, by the examiner here, and looked up later.
#pragma once

#include <memory>

#include "elf/symbols.hpp"
#include "scan/binary_reader.hpp"
#include "scan/driver_parts.hpp"
#include "source/examiner.hpp"

namespace imgcheck {

// Each takes a real path. These three throw Error when the file cannot be opened.

/// `path` is the name that it goes by.
Binary binary_of(const Tree& tree, const std::string& real, std::string_view path,
                 const FileClassifier& classifier);
/// As much as an ELF header takes. Only the length is right for a file that is not ELF.
std::string head_of(const Tree& tree, const std::string& real);
DriverLibrary driver_library_of(const Tree& tree, const std::string& real);

// These give nothing when the file is damaged.

std::optional<Symbols> symbols_of(const Tree& tree, const std::string& real);
std::optional<Version> compiler_version_of(const Tree& tree, const std::string& real);
std::optional<Version> fabric_manager_version_of(const Tree& tree, const std::string& real);
KernelModule kernel_module_of(const Tree& tree, const std::string& real);

/// Takes the notes that the functions above, and Tree::read, need. `classifier` must outlive it.
std::unique_ptr<Examiner> make_examiner(const FileClassifier& classifier);

}  // namespace imgcheck
