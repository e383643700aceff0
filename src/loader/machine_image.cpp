// The kernel module and the fabric manager of a VM image.
#include <lzma.h>
#include <zstd.h>

#include "loader/driver_files.hpp"
#include "loader/library_cache.hpp"
#include "scan/versions.hpp"
#include "util/path.hpp"

namespace imgcheck {
namespace {

/// The proprietary module has about 100 MB, and far less once compressed.
constexpr std::uint64_t kLargestModule = 256 << 20;

/// Picks "version=" and "license=" out of a module's bytes, which come piece by piece.
class ModuleInformation {
 public:
  explicit ModuleInformation(MachineImage& machine) : machine_(machine) {}

  /// False once there is nothing more to learn.
  bool add(std::string_view piece) {
    using namespace std::string_view_literals;
    seen_ += piece.size();
    held_ = held_.substr(held_.size() - std::min<std::size_t>(held_.size(), 64)).append(piece);
    if (const auto version = value_after("\0version="sv); version && !machine_.module_version)
      machine_.module_version = Version::parse(*version);
    if (const auto license = value_after("\0license="sv))
      machine_.module_is_open = *license != "NVIDIA";
    return seen_ < kLargestModule && !(machine_.module_version && machine_.module_is_open);
  }

 private:
  std::optional<std::string> value_after(std::string_view key) const {
    const std::size_t start = held_.find(key);
    const std::size_t end =
        start == std::string::npos ? start : held_.find('\0', start + key.size());
    if (end == std::string::npos) return std::nullopt;
    return held_.substr(start + key.size(), end - start - key.size());
  }

  MachineImage& machine_;
  std::string held_ = std::string(1, '\0');
  std::uint64_t seen_ = 0;
};

constexpr std::size_t kPiece = 1 << 17;

void read_zstd(std::string_view bytes, ModuleInformation& information) {
  const std::unique_ptr<ZSTD_DCtx, decltype(&ZSTD_freeDCtx)> context(ZSTD_createDCtx(),
                                                                     ZSTD_freeDCtx);
  std::string piece(kPiece, '\0');
  ZSTD_inBuffer in{bytes.data(), bytes.size(), 0};
  while (true) {
    ZSTD_outBuffer out{piece.data(), piece.size(), 0};
    if (ZSTD_isError(ZSTD_decompressStream(context.get(), &out, &in)) != 0 || out.pos == 0) return;
    if (!information.add({piece.data(), out.pos})) return;
  }
}

void read_xz(std::string_view bytes, ModuleInformation& information) {
  lzma_stream stream = LZMA_STREAM_INIT;
  if (lzma_stream_decoder(&stream, kLargestModule, 0) != LZMA_OK) return;
  std::string piece(kPiece, '\0');
  stream.next_in = reinterpret_cast<const std::uint8_t*>(bytes.data());
  stream.avail_in = bytes.size();
  for (bool more = true; more;) {
    stream.next_out = reinterpret_cast<std::uint8_t*>(piece.data());
    stream.avail_out = piece.size();
    const lzma_ret status = lzma_code(&stream, LZMA_FINISH);
    more = information.add({piece.data(), piece.size() - stream.avail_out}) && status == LZMA_OK;
  }
  lzma_end(&stream);
}

void read_module(const OpenFile& file, std::string_view name, MachineImage& machine) {
  ModuleInformation information(machine);
  if (name.ends_with(".zst")) {
    read_zstd(file.head(kLargestModule), information);
  } else if (name.ends_with(".xz")) {
    read_xz(file.head(kLargestModule), information);
  } else {
    ElfFile::for_each(file, [&](const ElfFile& elf) {
      if (const Section* section = elf.section(".modinfo"))
        information.add(file.read(section->range));
    });
  }
}

/// "5.15.0-1051-aws" as 5.15.0.1051, to order kernels by.
Version kernel_version(std::string_view name) {
  return Version::parse_prefix(replace_all(name, "-", ".")).value_or(Version());
}

std::string find_module(const Tree& tree, const std::string& kernel) {
  for (const char* depth : {"", "/*", "/*/*", "/*/*/*", "/*/*/*/*"}) {
    for (const char* top : {"/updates", "/extra", "/weak-updates", "/kernel/nvidia*",
                            "/kernel/drivers/video", "/nvidia"}) {
      for (const std::string& path : expand_pattern(tree, kernel + top + depth + "/nvidia*.ko*")) {
        // Debian calls it nvidia-current, and Amazon Linux and Debian have an -open one.
        if (matches_any({"nvidia", "nvidia-current", "nvidia*-open", "nvidia-tesla"},
                        std::string(split(base_name(path), ".").front())))
          return path;
      }
    }
  }
  return "";
}

}  // namespace

std::optional<MachineImage> find_machine_image(const Tree& tree) {
  Strings kernels = expand_pattern(tree, "/lib/modules/*");
  if (kernels.empty()) kernels = expand_pattern(tree, "/usr/lib/modules/*");
  std::sort(kernels.begin(), kernels.end(), [](const std::string& a, const std::string& b) {
    return kernel_version(base_name(a)) > kernel_version(base_name(b));
  });
  MachineImage machine;
  for (const std::string& kernel : kernels) {
    if (machine.module_path.empty()) machine.module_path = find_module(tree, kernel);
  }
  if (machine.module_path.empty() && expand_pattern(tree, "/boot/vmlinu*").empty())
    return std::nullopt;
  const auto with_file = [&](const std::string& path,
                             const std::function<void(const OpenFile&)>& read) {
    try {
      read(tree.open(tree.resolve(path).value_or(path)));
    } catch (const std::runtime_error&) {
      // The version stays unknown, and the rules say so.
    }
  };
  if (!machine.module_path.empty()) {
    with_file(machine.module_path,
              [&](const OpenFile& file) { read_module(file, machine.module_path, machine); });
  }
  if (const char* path = "/usr/bin/nv-fabricmanager"; tree.resolve(path)) {
    machine.fabric_manager_path = path;
    with_file(path, [&](const OpenFile& file) {
      machine.fabric_manager_version = read_driver_version(file);
    });
  }
  return machine;
}

}  // namespace imgcheck
