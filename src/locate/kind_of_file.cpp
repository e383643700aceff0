#include "locate/kind_of_file.hpp"

#include <array>

#include "util/strings.hpp"

namespace imgcheck {
namespace {

struct KindOfFile {
  std::string_view magic;
  const char* name_pattern;
  const char* what;
  const char* hint = "";
};

constexpr const char* kConvertIt = "make a raw or qcow2 file of it with qemu-img convert";
constexpr const char* kBuildIt = "build the image, and check that";
constexpr const char* kExportIt = "export it as a pylock.toml or requirements.txt, and check that";
constexpr const char* kCheckItsImage = "check the image that loads it";

constexpr std::array kKindsOfFile = {
    KindOfFile{"version https://git-lfs", "", "a Git LFS pointer", "run git lfs pull"},
    KindOfFile{"FROM ", "*dockerfile*", "a Dockerfile", kBuildIt},
    KindOfFile{"# syntax=", "containerfile*", "a Dockerfile", kBuildIt},
    KindOfFile{"Bootstrap:", "", "an Apptainer definition", kBuildIt},
    KindOfFile{"<<< ", "*.vdi", "a disk image of VirtualBox", kConvertIt},
    KindOfFile{"", "*.qcow2", "a disk image whose header is damaged"},
    KindOfFile{"7z\xbc\xaf", "*.7z", "a 7-Zip archive", "unpack it first"},
    KindOfFile{"Rar!", "*.rar", "a RAR archive", "unpack it first"},
    KindOfFile{"MZ", "*.dll", "a program for Windows"},
    KindOfFile{"\xcf\xfa\xed\xfe", "*.dylib", "a program for macOS"},
    KindOfFile{"\x7f"
               "ELF",
               "", "a program for a processor that CUDA does not run on"},
    KindOfFile{"GGUF", "*.safetensors", "a model's weights", kCheckItsImage},
    KindOfFile{"", "*.onnx", "an ONNX model", kCheckItsImage},
    KindOfFile{"", "*.lock", "a lock file that imgcheck does not read", kExportIt},
    KindOfFile{"", "pixi.toml", "a project of pixi's", "run pixi lock, and check pixi.lock"},
    KindOfFile{"", "*env*.y*ml", "a conda environment that is not solved yet",
               "run conda-lock -p linux-64 --with-cuda 12.8 -f with this file and your driver's "
               "CUDA, and check conda-lock.yml"},
    KindOfFile{"", "*.txt", "text", "a requirements file needs \"requirements\" in its name"},
    KindOfFile{"{", "", "JSON", "give a saved inventory as an uncompressed file"},
    KindOfFile{"#!", "*.py", "a script", "name the libraries that it loads with --libs"},
    KindOfFile{"<", "*.html", "a web page or XML"}};

const KindOfFile* kind_of_file(std::string_view name, std::string_view head) {
  const auto* const found = std::ranges::find_if(kKindsOfFile, [&](const KindOfFile& kind) {
    return (!kind.magic.empty() && head.starts_with(kind.magic)) ||
           (!name.empty() && matches(kind.name_pattern, lower(name)));
  });
  return found != kKindsOfFile.end() ? found : nullptr;
}

}  // namespace

std::string describe_kind_of_file(std::string_view name, std::string_view head) {
  if (head.empty()) return "an empty file";
  if (const KindOfFile* kind = kind_of_file(name, head)) return kind->what;
  return head.find('\0') == std::string_view::npos ? "text" : "binary data";
}

std::string hint_for_file(std::string_view name, std::string_view head) {
  const KindOfFile* kind = kind_of_file(name, head);
  return kind != nullptr && *kind->hint != '\0' ? std::string("; ") + kind->hint : "";
}

}  // namespace imgcheck
