#include "scan/sniff.hpp"

#include <elf.h>

#include <array>

#include "elf/elf_file.hpp"
#include "fatbin/container.hpp"
#include "fatbin/cubin.hpp"
#include "fatbin/ptx.hpp"
#include "util/path.hpp"

namespace imgcheck {
namespace {

constexpr std::string_view kElfMagic = ELFMAG;
constexpr std::string_view kLfsPointer = "version https://git-lfs";

Format sniff_elf(std::string_view head) {
  if (head.size() < sizeof(Elf32_Ehdr)) return Format::ruined;
  const auto machine = load<std::uint16_t>(head, offsetof(Elf64_Ehdr, e_machine));
  if (machine == fatbin::kCudaMachine) return Format::cubin;
  return is_host_elf(head) ? Format::elf : Format::foreign;
}

bool is_text(std::string_view head) {
  return std::all_of(head.begin(), head.end(),
                     [](unsigned char c) { return c >= ' ' || (c >= '\t' && c <= '\r'); });
}

/// Mach-O, Windows and WebAssembly modules, and macOS's attribute files, also get named *.so.
bool is_for_another_system(std::string_view head) {
  using namespace std::string_view_literals;
  constexpr std::array kMagics = {
      "\xcf\xfa\xed\xfe"sv, "\xce\xfa\xed\xfe"sv, "\xca\xfe\xba\xbe"sv, "MZ"sv, "\0asm"sv,
      "\0\x05\x16\x07"sv};
  return std::any_of(kMagics.begin(), kMagics.end(),
                     [&](auto magic) { return head.starts_with(magic); });
}

}  // namespace

Format sniff(std::string_view name, std::string_view head) {
  if (head.starts_with(kElfMagic)) return sniff_elf(head);
  if (head.starts_with("!<arch>\n")) return Format::archive;
  if (head.starts_with(fatbin::kMagic)) return Format::fatbin;
  if (name.ends_with(".ptx") || fatbin::may_be_ptx(head)) return Format::ptx;
  // NVSHMEM ships LTO IR, which only a linker reads, under this name.
  const bool named_fatbin = name.ends_with(".fatbin") && !name.ends_with(".ltoir.fatbin");
  if (!is_shared_library_name(name) && !name.ends_with(".cubin") && !named_fatbin)
    return Format::foreign;
  // Text under a library's name is a linker script.
  const bool ruined = kElfMagic.starts_with(head) || head.starts_with(kLfsPointer) ||
                      (!is_text(head) && !is_for_another_system(head));
  return ruined ? Format::ruined : Format::foreign;
}

std::string describe_ruin(std::string_view head) {
  if (head.empty()) return "the file is empty";
  if (head.starts_with(kLfsPointer))
    return "it is a Git LFS pointer, not the file that it stands for";
  if (kElfMagic.starts_with(head.substr(0, kElfMagic.size()))) {
    return "the file is cut short inside its ELF header";
  }
  return "its first bytes are not those of an ELF file or a fatbin";
}

bool may_hold_gpu_code(std::string_view name) {
  const std::string_view suffix = name.substr(std::min(name.rfind('.'), name.size()));
  return suffix != ".py" && suffix != ".pyc" && suffix != ".pyi" && suffix != ".h" &&
         suffix != ".hpp" && suffix != ".cuh";
}

}  // namespace imgcheck
