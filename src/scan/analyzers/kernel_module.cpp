// NVIDIA's kernel module, compressed or not, states its version and its licence.

#include "scan/analyzer.hpp"
#include "stream/decompress.hpp"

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

void analyze_kernel_module(const AnalyzedFile& file, FileRecord& record) {
  ModuleInformation information(record.kernel_module);
  if (!starts_compressed(file.bytes.head(16))) {
    ElfFile::for_each(file.bytes, [&](const ElfFile& elf) {
      if (const Section* section = elf.section(".modinfo"))
        information.add(file.bytes.read(
            {section->range.offset, std::min<std::uint64_t>(section->range.size, 1 << 20)}));
    });
    return;
  }
  ReadLimits limits;
  ByteSourceStream stored(file.bytes);
  ReadAhead pieces(stored, 1);
  const auto contents = decompressed(pieces, limits);
  std::string piece(1 << 17, '\0');
  for (std::size_t count = 0;
       (count = contents->read(piece)) > 0 && information.add({piece.data(), count});) {
  }
}

bool is_named_like_kernel_module(const FilePreview& file) {
  return is_kernel_module_name(base_name(file.path));
}

}  // namespace

Analyzer kernel_module_analyzer() {
  return {RecordPart::kernel_module, analyze_kernel_module, nullptr, is_named_like_kernel_module};
}

}  // namespace imgcheck
