#include "scan/facts.hpp"

#include <elf.h>

#include "inventory/inventory_file.hpp"
#include "scan/kept_text.hpp"
#include "scan/sniff.hpp"
#include "scan/versions.hpp"
#include "util/error.hpp"
#include "util/packing.hpp"
#include "util/path.hpp"

namespace imgcheck {
namespace {

Symbols read_symbols(const OpenFile& file) {
  Symbols symbols;
  ElfFile::for_each(file, [&](const ElfFile& elf) { symbols = Symbols(elf); });
  return symbols;
}

// Each of these makes one note.

std::string pack_symbols(const OpenFile& file) { return read_symbols(file).pack(); }

std::string pack_compiler_version(const OpenFile& file) {
  return read_compiler_version(file).value_or(Version()).str();
}

std::string pack_driver_version(const OpenFile& file) {
  return read_driver_version(file).value_or(Version()).str();
}

std::string pack_driver_library(const OpenFile& file) {
  const DriverLibrary library = read_driver_library(file);
  Packer packer;
  packer.number(library.is_stub ? 1 : 0);
  for (const int branch : library.branches) packer.number(branch);
  return packer.take();
}

std::string pack_kernel_module(const OpenFile& file) {
  const KernelModule module = read_kernel_module(file);
  return Packer()
      .string(module.version.value_or(Version()).str())
      .number(module.is_open ? 1 + static_cast<int>(*module.is_open) : 0)
      .take();
}

using NoteMaker = std::string (*)(const OpenFile&);

/// Empty when the file is damaged.
std::string note_on(const Tree& tree, const std::string& real, Note which, NoteMaker make) {
  try {
    return tree.has_bytes() ? make(tree.open(real)) : tree.note(real, which).value_or("");
  } catch (const std::runtime_error&) {
    return "";
  }
}

class FactExaminer final : public Examiner {
 public:
  explicit FactExaminer(const FileClassifier& classifier) : classifier_(classifier) {}

  std::string identity() const override { return "facts " + classifier_.identity; }

  bool wants_path(const std::string& path) const override {
    return (may_hold_gpu_code(base_name(path)) && !is_toolkit_archive(path, classifier_)) ||
           is_kept_text(path, classifier_);
  }

  bool wants_content(const std::string& path, std::string_view head,
                     std::uint64_t size) const override {
    return head.starts_with(ELFMAG) || sniff(base_name(path), head) != Format::foreign ||
           is_kernel_module_name(base_name(path)) || keeps_text(path, head, size, classifier_) ||
           classifier_.is_compiler(path);
  }

  Notes examine(const std::string& path, const OpenFile& file) const override {
    const std::string_view name = base_name(path);
    const std::string head = file.head(Visitor::kHeadSize);
    Notes notes;
    const auto try_note = [&](Note which, NoteMaker make) {
      try {
        notes[which] = make(file);
      } catch (const std::runtime_error&) {
        // The main note names the damage.
      }
    };
    if (head.starts_with(ELFMAG)) notes[Note::head] = head.substr(0, sizeof(Elf64_Ehdr));
    if (sniff(name, head) != Format::foreign) {
      const Binary binary = read_binary(path, file, classifier_);
      notes[Note::main] = save_binary(binary);
      if (binary.loadable()) try_note(Note::symbols, pack_symbols);
    }
    if (keeps_text(path, head, file.size(), classifier_))
      notes[Note::text] = file.head(file.size());
    if (classifier_.is_compiler(path)) try_note(Note::version, pack_compiler_version);
    if (name == base_name(kFabricManager)) try_note(Note::version, pack_driver_version);
    if (is_core_driver_name(name)) try_note(Note::driver, pack_driver_library);
    if (is_kernel_module_name(name)) try_note(Note::driver, pack_kernel_module);
    return notes;
  }

 private:
  const FileClassifier& classifier_;
};

}  // namespace

Binary binary_of(const Tree& tree, const std::string& real, std::string_view path,
                 const FileClassifier& classifier) {
  if (tree.has_bytes()) return read_binary(path, tree.open(real), classifier);
  const auto note = tree.note(real, Note::main);
  return note ? load_binary(*note) : Binary();
}

std::string head_of(const Tree& tree, const std::string& real) {
  if (tree.has_bytes()) return tree.open(real).head(sizeof(Elf64_Ehdr));
  return tree.note(real, Note::head)
      .value_or(
          std::string(std::min<std::uint64_t>(tree.node(real).size, sizeof(Elf64_Ehdr)), ' '));
}

DriverLibrary driver_library_of(const Tree& tree, const std::string& real) {
  const std::string note = note_on(tree, real, Note::driver, pack_driver_library);
  Unpacker unpacker(note);
  DriverLibrary library{unpacker.number() == 1};
  while (!unpacker.rest().empty()) library.branches.push_back(static_cast<int>(unpacker.number()));
  return library;
}

std::optional<Symbols> symbols_of(const Tree& tree, const std::string& real) {
  try {
    if (tree.has_bytes()) return read_symbols(tree.open(real));
    if (const auto note = tree.note(real, Note::symbols)) return Symbols::unpack(*note);
  } catch (const std::runtime_error&) {
    // Nothing is concluded from the symbols of such a file.
  }
  return std::nullopt;
}

std::optional<Version> compiler_version_of(const Tree& tree, const std::string& real) {
  return Version::parse(note_on(tree, real, Note::version, pack_compiler_version));
}

std::optional<Version> fabric_manager_version_of(const Tree& tree, const std::string& real) {
  return Version::parse(note_on(tree, real, Note::version, pack_driver_version));
}

KernelModule kernel_module_of(const Tree& tree, const std::string& real) {
  const std::string note = note_on(tree, real, Note::driver, pack_kernel_module);
  if (note.empty()) return {};
  Unpacker unpacker(note);
  KernelModule module{Version::parse(unpacker.string())};
  if (const std::uint64_t licence = unpacker.number(); licence > 0) module.is_open = licence == 2;
  return module;
}

std::unique_ptr<Examiner> make_examiner(const FileClassifier& classifier) {
  return std::make_unique<FactExaminer>(classifier);
}

}  // namespace imgcheck
