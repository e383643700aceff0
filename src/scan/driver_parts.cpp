#include "scan/driver_parts.hpp"

#include "elf/elf_file.hpp"
#include "stream/decompress.hpp"
#include "util/json.hpp"

namespace imgcheck {
namespace {
/// The proprietary module has about 100 MB, and far less once compressed.
constexpr std::uint64_t kLargestModule = 256 << 20;

/// Picks "version=" and "license=" out of a module's bytes, which come piece by piece.
class ModuleInformation {
 public:
  explicit ModuleInformation(KernelModule& module) : module_(module) {}

  /// False once there is nothing more to learn.
  bool add(std::string_view piece) {
    using namespace std::string_view_literals;
    seen_ += piece.size();
    held_ = held_.substr(held_.size() - std::min<std::size_t>(held_.size(), 64)).append(piece);
    if (const auto version = value_after("\0version="sv); version && !module_.version)
      module_.version = Version::parse(*version);
    if (const auto license = value_after("\0license="sv)) module_.is_open = *license != "NVIDIA";
    return seen_ < kLargestModule && !(module_.version && module_.is_open);
  }

 private:
  std::optional<std::string> value_after(std::string_view key) const {
    const std::size_t start = held_.find(key);
    const std::size_t end =
        start == std::string::npos ? start : held_.find('\0', start + key.size());
    if (end == std::string::npos) return std::nullopt;
    return held_.substr(start + key.size(), end - start - key.size());
  }

  KernelModule& module_;
  std::string held_ = std::string(1, '\0');
  std::uint64_t seen_ = 0;
};

/// {"format":1,"CUDA version":"12.9","driver":[535,550,560,565,570,575],"device":[...]}
std::vector<int> read_compat_note(const OpenFile& file) {
  std::vector<int> branches;
  ElfFile::for_each(file, [&](const ElfFile& elf) {
    const Section* section = elf.section(".note.cuda.fwd_compatibility");
    if (section == nullptr) return;

    const std::string note =
        file.read({section->range.offset, std::min<std::uint64_t>(section->range.size, 1 << 16)});
    const std::size_t start = std::min(note.find("{\""), note.size());
    const Json json = parse_json_or_null(note.substr(start, note.rfind('}') + 1 - start));
    for (const Json& branch : items_at(json, "driver")) {
      if (branch.is_number_integer()) branches.push_back(branch.get<int>());
    }
  });
  return branches;
}

/// Every function of the stub is "return 34", here in x86-64's and in Arm's code.
bool has_code_of_stub(const OpenFile& file) {
  using namespace std::string_view_literals;
  // A real libcuda has tens of megabytes, and the toolkit's stub 100 kB.
  constexpr std::uint64_t kLargestStub = 2 << 20;
  if (file.size() > kLargestStub) return false;
  const std::string bytes = file.head(kLargestStub);
  return contains(bytes, "\xb8\x22\0\0\0"sv) || contains(bytes, "\x40\x04\x80\x52"sv);
}

}  // namespace

DriverLibrary read_driver_library(const OpenFile& file) {
  return {has_code_of_stub(file), read_compat_note(file)};
}

bool is_kernel_module_name(std::string_view name) {
  // Debian calls it nvidia-current, and Amazon Linux and Debian have an -open one.
  return name.starts_with("nvidia") &&
         matches_any({"nvidia.ko*", "nvidia-current.ko*", "nvidia*-open.ko*", "nvidia-tesla.ko*"},
                     std::string(name));
}

KernelModule read_kernel_module(const OpenFile& file) {
  KernelModule module;
  ModuleInformation information(module);
  if (!starts_compressed(file.head(16))) {
    ElfFile::for_each(file, [&](const ElfFile& elf) {
      if (const Section* section = elf.section(".modinfo"))
        information.add(file.read(
            {section->range.offset, std::min<std::uint64_t>(section->range.size, 1 << 20)}));
    });
    return module;
  }
  ReadLimits limits;
  FileStream stored(file.fd(), 0, file.size(), limits);
  ReadAhead pieces(stored, 1);
  const auto contents = decompressed(pieces, limits);
  std::string piece(1 << 17, '\0');
  for (std::size_t count = 0;
       (count = contents->read(piece)) > 0 && information.add({piece.data(), count});) {
  }
  return module;
}

}  // namespace imgcheck
