#include "scan/bare_code_finder.hpp"

#include "fatbin/cubin.hpp"
#include "fatbin/ptx.hpp"
#include "fatbin/search.hpp"
#include "util/strings.hpp"

namespace imgcheck {
namespace {

constexpr std::uint64_t kLargestBareCode = 256 << 20;

/// A compiler leaves out the null of a string whose length it knows, so other data may follow a
/// module. Only directives and comments come after the line that closes its last function.
std::string_view without_following_data(std::string_view module) {
  for (std::size_t brace = module.rfind('}'); brace != std::string_view::npos && brace > 0;
       brace = module.rfind('}', brace - 1)) {
    const std::size_t before = module.find_last_not_of(" \t", brace - 1);
    if (before == std::string_view::npos || module[before] != '\n') continue;
    const std::string_view rest = trim(module.substr(brace + 1));
    const bool goes_on = rest.empty() || rest.starts_with('.') || rest.starts_with('/');
    return goes_on ? module : module.substr(0, brace + 1);
  }
  return module;
}

class BareCodeSearch {
 public:
  BareCodeSearch(const ByteSource& file, const Section& section, std::vector<Fatbin>& found)
      : file_(file),
        window_(file, section.range),
        end_(section.range.end()),
        sink_(append_to(found, Placement::bare, section.name)) {}

  void run() {
    search(ELFMAG, &BareCodeSearch::take_cubin);
    search(".version ", &BareCodeSearch::take_ptx);
  }

 private:
  /// Gives the end of the section when there is no more.
  std::uint64_t find(std::string_view needle, std::uint64_t at) {
    constexpr std::size_t kAhead = 1 << 17;
    while (at + needle.size() <= end_) {
      const std::string_view bytes = window_.at(at, 2 * needle.size(), kAhead);
      if (const std::size_t hit = fatbin::find_bytes(bytes, needle); hit != std::string_view::npos)
        return at + hit;
      at += bytes.size() - needle.size() + 1;
    }
    return end_;
  }

  /// `take` gives the number of bytes that it has looked at, so that none is read many times.
  void search(std::string_view needle, std::uint64_t (BareCodeSearch::*take)(std::uint64_t)) {
    for (std::uint64_t at = find(needle, window_.range().offset); at < end_;)
      at = find(needle, at + std::max<std::uint64_t>((this->*take)(at), 1));
  }

  void add(const fatbin::CodeTarget& code, Range range) {
    sink_({range, {{code, range, range.size}}});
  }

  std::uint64_t take_cubin(std::uint64_t at) {
    const std::string_view start = window_.at(at, sizeof(Elf64_Ehdr), sizeof(Elf64_Ehdr));
    if (start.size() < sizeof(Elf64_Ehdr)) return 0;
    const auto header = load<Elf64_Ehdr>(start, 0);
    // The tables of sections and of segments come last in a cubin.
    const std::uint64_t size = std::max(header.e_shoff + header.e_shnum * sizeof(Elf64_Shdr),
                                        header.e_phoff + header.e_phnum * sizeof(Elf64_Phdr));
    if (header.e_machine != fatbin::kCudaMachine || size > std::min(end_ - at, kLargestBareCode))
      return 0;
    std::string bytes = file_.read({at, size});
    std::optional<fatbin::Arch> arch;
    try {
      if (const fatbin::Cubin cubin(bytes); !cubin.kernels().empty()) arch = cubin.arch();
    } catch (const FormatError&) {
      return size;  // A compiler has headers to start its output with.
    }
    if (arch) add({.kind = fatbin::Kind::cubin, .arch = *arch}, {at, size});
    return size;
  }

  /// Strings in Rust and Go have no mark at their end, so a module also ends where the next starts.
  std::string read_module(std::uint64_t at) {
    constexpr std::size_t kStep = 1 << 12;
    std::string module;
    while (at + module.size() < end_ && module.size() < kLargestBareCode) {
      const std::size_t searched = module.size() - std::min<std::size_t>(module.size(), 16);
      module += window_.at(at + module.size(), kStep, kStep).substr(0, kStep);
      const std::size_t end =
          std::min(module.find('\0', searched), module.find(".version ", searched + 1));
      if (end != std::string::npos) return module.substr(0, end);
    }
    return module;
  }

  std::uint64_t take_ptx(std::uint64_t at) {
    const std::string module = read_module(at);
    std::optional<fatbin::CodeTarget> code;
    try {
      code = fatbin::read_ptx_header(module);
    } catch (const FormatError&) {
      return module.size();  // It is a template, whose target is filled in at run time.
    }
    if (code && !fatbin::ptx_kernels(module).empty())
      add(*code, {at, without_following_data(module).size()});
    return module.size();
  }

  const ByteSource& file_;
  ByteWindow window_;
  std::uint64_t end_;
  fatbin::ContainerSink sink_;
};

}  // namespace

void find_bare_code(const ByteSource& file, const Section& section, std::vector<Fatbin>& found) {
  BareCodeSearch(file, section, found).run();
}

void find_bare_code(const ElfFile& elf, std::vector<Fatbin>& found) {
  for (const Section& section : elf.sections()) {
    if (holds_data(section)) find_bare_code(elf.file(), section, found);
  }
}

}  // namespace imgcheck
