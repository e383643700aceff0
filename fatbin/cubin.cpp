#include "fatbin/cubin.hpp"

#include "fatbin/bytes.hpp"
#include "fatbin/search.hpp"

namespace fatbin {
namespace {

/// In `st_other`: the function is a kernel, not a device function.
constexpr unsigned kEntryPoint = 0x10;

/// `.nv.compat` is a list of (format, attribute, 16-bit value). Format 4 is followed by that many
/// bytes. Attribute 9 is 1 for an `a` target.
bool is_arch_specific(std::string_view compat) {
  for (std::size_t at = 0; at + 4 <= compat.size(); at += 4) {
    const auto value = load<std::uint16_t>(compat, at + 2);
    if (compat[at] == 4) {
      at += value;
    } else if (compat[at + 1] == 9) {
      return value != 0;
    }
  }
  return false;
}

}  // namespace

Cubin::Cubin(std::string& bytes) : bytes_(bytes) {
  start_libelf();
  elf_.reset(elf_memory(bytes.data(), bytes.size()));
  if (!elf_ || gelf_getehdr(elf_.get(), &header_) == nullptr || header_.e_machine != kCudaMachine) {
    throw FormatError("it is not a cubin");
  }
  std::size_t sections = 0;
  if (elf_getshdrnum(elf_.get(), &sections) != 0 || sections == 0) {
    throw FormatError("the cubin is cut short: its section headers are missing");
  }
}

Arch Cubin::arch() const {
  const int abi = header_.e_ident[EI_ABIVERSION];
  if (abi > 8) throw FormatError("cubin ABI version " + std::to_string(abi) + " is not understood");
  if (abi < 8) {
    const auto sm = static_cast<int>(header_.e_flags & 0xffU);
    // Before sm_90 there were no `a` targets, and the bit meant something else.
    return {sm, sm >= 90 && (header_.e_flags & 0x800U) != 0 ? Suffix::specific : Suffix::none};
  }
  Arch arch{static_cast<int>((header_.e_flags >> 8U) & 0xffU), Suffix::none};
  // The assembler's command line is the only place that shows an `f` target.
  const std::string_view tools = section(".note.nv.tkinfo");
  const std::string option = "-arch sm_" + arch.str();
  if (tools.find(option + "f") != std::string_view::npos) arch.suffix = Suffix::family;
  if (tools.find(option + "a") != std::string_view::npos ||
      is_arch_specific(section(".nv.compat"))) {
    arch.suffix = Suffix::specific;
  }
  return arch;
}

std::vector<std::string> Cubin::kernels() const {
  std::vector<std::string> names;
  for (Elf_Scn* scn = nullptr; (scn = elf_nextscn(elf_.get(), scn)) != nullptr;) {
    GElf_Shdr header;
    if (gelf_getshdr(scn, &header) == nullptr || header.sh_type != SHT_SYMTAB) continue;
    Elf_Data* symbols = elf_getdata(scn, nullptr);
    if (symbols == nullptr) throw FormatError("its symbol table cannot be read");
    GElf_Sym symbol;
    for (int index = 0; gelf_getsym(symbols, index, &symbol) != nullptr; ++index) {
      if (GELF_ST_TYPE(symbol.st_info) != STT_FUNC || (symbol.st_other & kEntryPoint) == 0 ||
          symbol.st_shndx == SHN_UNDEF) {
        continue;
      }
      const char* name = elf_strptr(elf_.get(), header.sh_link, symbol.st_name);
      if (name == nullptr) throw FormatError("a kernel's name lies outside its string table");
      names.emplace_back(name);
    }
    break;
  }
  return names;
}

std::optional<Release> Cubin::toolkit() const {
  if (header_.e_ident[EI_ABIVERSION] >= 8) return find_toolkit_release(section(".note.nv.tkinfo"));
  // Up to ABI version 7, e_version is 101 for CUDA 10.1.
  const auto version = static_cast<int>(header_.e_version % 1000);
  if (version < 10) return std::nullopt;
  return Release{version / 10, version % 10};
}

std::string_view Cubin::section(std::string_view name) const {
  std::size_t names = 0;
  if (elf_getshdrstrndx(elf_.get(), &names) != 0) return {};
  for (Elf_Scn* scn = nullptr; (scn = elf_nextscn(elf_.get(), scn)) != nullptr;) {
    GElf_Shdr header;
    if (gelf_getshdr(scn, &header) == nullptr) continue;
    const char* found = elf_strptr(elf_.get(), names, header.sh_name);
    if (found != nullptr && name == found) return contents(header);
  }
  return {};
}

std::string_view Cubin::contents(const GElf_Shdr& header) const {
  if (!Range{0, bytes_.size()}.contains({header.sh_offset, header.sh_size})) {
    throw FormatError("a section lies outside the cubin");
  }
  return bytes_.substr(header.sh_offset, header.sh_size);
}

std::optional<Release> find_toolkit_release(std::string_view text) {
  constexpr std::string_view kLead = "Cuda compilation tools, release ";
  for (std::size_t at = 0; (at = find_bytes(text, kLead)) != std::string_view::npos;) {
    text.remove_prefix(at + kLead.size());
    if (const auto release = Release::parse_prefix(text)) return release;
  }
  return std::nullopt;
}

}  // namespace fatbin
