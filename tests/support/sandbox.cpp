#include "support/sandbox.hpp"

#include <elf.h>

#include <filesystem>
#include <fstream>

#include "util/cpu.hpp"
#include "util/descriptor.hpp"
#include "util/files.hpp"
#include "util/format.hpp"
#include "util/strings.hpp"

namespace testing {
namespace {

namespace fs = std::filesystem;
using imgcheck::text;

std::string write_whole(const fs::path& path, const std::string& bytes) {
  fs::create_directories(path.parent_path());
  std::ofstream(path, std::ios::binary) << bytes;
  return path;
}

}  // namespace

Sandbox::Sandbox() : root_(fs::canonical(fs::temp_directory_path()) / "imgcheck-test-XXXXXX") {
  if (mkdtemp(root_.data()) == nullptr) throw std::runtime_error("cannot make " + root_);
  fs::create_directory(path());
}

Sandbox::~Sandbox() {
  std::error_code ignored;
  fs::remove_all(root_, ignored);
}

std::string Sandbox::path(const std::string& relative) const {
  return root_ + "/files" + (relative.empty() ? "" : "/" + relative);
}

std::string Sandbox::write(const std::string& relative, const std::string& bytes) const {
  return write_whole(path(relative), bytes);
}

std::string Sandbox::scratch(const std::string& name, const std::string& bytes) const {
  return write_whole(root_ + "/scratch/" + name, bytes);
}

std::string Sandbox::link(const std::string& relative, const std::string& target) const {
  fs::remove(write(relative, ""));
  fs::create_symlink(target, path(relative));
  return path(relative);
}

std::string Sandbox::build(const std::string& relative, const ElfRecipe& elf) const {
  std::string assembly;
  int count = 0;
  const auto add = [&](const char* section, const Strings& blobs, int wrapper_version) {
    for (const std::string& blob : blobs) {
      ++count;
      assembly += text(".section {},\"a\"\n.balign 8\n{}blob{}: .incbin \"{}\"\n", section,
                       wrapper_version == 0 ? ".byte 7\n" : "", count,
                       scratch(text("blob{}", count), blob));
      if (wrapper_version == 0) continue;
      assembly += text(
          ".section .nvFatBinSegment,\"aw\"\n.balign 8\n.long 0x466243b1, {}\n.quad blob{}, 0\n",
          wrapper_version, count);
    }
  };
  add(".nv_fatbin", elf.fatbins, 1);
  add(".nv_fatbin", elf.linked, 2);
  add("__nv_relfatbin", elf.relocatable, 1);
  add(".rodata", elf.embedded, 0);
  for (const std::string& string : elf.strings)
    assembly += text(".section .rodata\n.byte 0\n.asciz \"{}\"\n", string);

  const std::string source = text("__asm__(\".include \\\"{}\\\"\\n.text\");\n{}\n",
                                  scratch("blobs.s", assembly), elf.source);
  Strings command = {
      "cc", "-fPIC", "-o", write(relative, ""), scratch("main.c", source), "-Wl,--no-as-needed"};
  if (!elf.soname.empty()) command.push_back("-Wl,-soname," + elf.soname);
  for (const std::string& name : elf.needed) {
    command.push_back(scratch("needed/" + name, ""));
    must_run({"cc", "-shared", "-nostdlib", "-o", command.back(), "-Wl,-soname," + name, "-x", "c",
              "/dev/null"});
  }
  must_run(command + elf.flags);
  return path(relative);
}

std::string Sandbox::library(const std::string& relative, const std::string& entries,
                             const FatbinOptions& options) const {
  return build(relative, {.fatbins = {make_fatbin(entries, options)}});
}

void Sandbox::install(const std::string& name, const std::string& version, const std::string& top,
                      const std::string& site) const {
  const fs::path home = path(site);
  std::string record;
  for (const auto& entry : fs::recursive_directory_iterator(home / top)) {
    record += entry.path().lexically_relative(home).string() + ",sha256=x,1\r\n";
  }
  const std::string stem = imgcheck::replace_all(name, "-", "_");
  const fs::path info = home / text("{}-{}.dist-info", stem, version);
  write_whole(info / "RECORD", record);
  write_whole(
      info / "METADATA",
      text("Metadata-Version: 2.1\nName: {}\nVersion: {}\n\nName: not this\n", name, version));
}

std::string read_file(const std::string& path) { return imgcheck::read_small_file(path); }

void switch_cpu(const std::string& path) {
  const std::uint16_t other = imgcheck::kThisCpu == imgcheck::Cpu::x86_64 ? EM_AARCH64 : EM_X86_64;
  write_whole(path, patched(read_file(path), offsetof(Elf64_Ehdr, e_machine), other));
}

}  // namespace testing
