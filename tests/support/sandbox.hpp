// A temporary directory, and tiny real libraries in it, made with the system's compiler and linker.
#pragma once

#include "support/fatbins.hpp"

namespace testing {

struct ElfRecipe {
  Strings fatbins;      ///< In .nv_fatbin.
  Strings linked;       ///< The same, as the outputs of a device link.
  Strings relocatable;  ///< In __nv_relfatbin.
  Strings embedded;     ///< In .rodata, at an odd address.
  Strings needed;       ///< Sonames, which need not exist.
  Strings strings;
  std::string soname;
  std::string source;  ///< More C code.
  Strings flags = {"-shared"};
};

class Sandbox {
 public:
  Sandbox();
  Sandbox(const Sandbox&) = delete;
  Sandbox& operator=(const Sandbox&) = delete;
  ~Sandbox();

  std::string path(const std::string& relative = "") const;

  // Each of these makes the directories that it needs, and returns the whole path.
  std::string write(const std::string& relative, const std::string& bytes) const;
  std::string link(const std::string& relative, const std::string& target) const;
  std::string build(const std::string& relative, const ElfRecipe& elf) const;
  /// A library with one fatbin.
  std::string library(const std::string& relative, const std::string& entries,
                      const FatbinOptions& options = {}) const;

  /// Writes the dist-info of a package in `site` that owns all that is under `top` there.
  void install(const std::string& name, const std::string& version, const std::string& top,
               const std::string& site = "") const;

 private:
  std::string scratch(const std::string& name, const std::string& bytes) const;

  std::string root_;
};

std::string read_file(const std::string& path);
/// Makes an ELF file claim to be for the processor that this machine does not have.
void switch_cpu(const std::string& path);

}  // namespace testing
