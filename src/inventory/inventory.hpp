// Everything that matters about a source. Plain data that knows no target.
#pragma once

#include <map>
#include <memory>
#include <numeric>
#include <optional>

#include "bytes/byte_source.hpp"
#include "elf/dynamic.hpp"
#include "fatbin/code.hpp"
#include "inventory/demands.hpp"
#include "inventory/job_trace.hpp"
#include "inventory/linkage.hpp"
#include "python/package_requirement.hpp"
#include "source/layer_origin.hpp"
#include "source/pod_limits.hpp"
#include "source/root_kind.hpp"
#include "source/unchecked_file.hpp"
#include "source/wheel_choice.hpp"
#include "util/cpu.hpp"
#include "util/environment.hpp"
#include "util/path.hpp"
#include "util/strings.hpp"

namespace imgcheck {

enum class FileKind { shared_library, executable, object, archive, loose };

/// How a fatbin reaches the driver.
enum class Placement {
  registered,   ///< By the CUDA runtime, when the file is loaded.
  linked,       ///< Registered, and the output of a device link.
  relocatable,  ///< An input of a device link, used only when the output does not fit.
  embedded,     ///< Among other data. The program loads it when it chooses to.
  loose,        ///< A .fatbin file.
  bare,         ///< A .cubin or .ptx file, or the same among the data of a program.
};

/// All fatbins of a file that have the same placement and the same entries. The driver treats them
/// alike.
struct FatbinGroup {
  Placement placement = Placement::registered;
  std::vector<fatbin::CodeTarget> codes;
  /// For each of `codes`, its uncompressed size over all of the fatbins.
  std::vector<std::uint64_t> bytes;
  std::size_t fatbins = 0;
  /// The number of kernels. Without a `kernel_set` it is an estimate, which is zero only when no
  /// fatbin has a kernel.
  std::uint64_t kernels = 0;
  /// A few shortened names, for display. No verdict rests on them.
  Strings kernel_names;
  /// The sorted hashes of the names of all its kernels. It is unset when only some fatbins were
  /// opened.
  std::optional<std::vector<std::uint64_t>> kernel_set;
  /// Every kernel has the group's target in its name, as in "sgemm_sm35_ldg", or is known to be
  /// meant for it. Only a whole set can show that.
  bool is_named_for_target = false;
  std::optional<fatbin::Release> toolkit;
  /// One small fatbin of this group that has a kernel, and the size of its largest entry.
  Range sample;
  std::uint64_t sample_bytes = 0;

  bool is_for_one_generation() const {
    return std::all_of(codes.begin(), codes.end(), [&](const fatbin::CodeTarget& code) {
      return code.arch.generation() == codes.front().arch.generation();
    });
  }
};

/// What the header of a TensorRT engine says.
struct Engine {
  bool is_rtx = false;
  /// Unset for an engine from before TensorRT 8.6.
  std::optional<Version> version;
  /// The GPUs that it was built for. There are none when they cannot be read.
  std::vector<int> capabilities;
  /// The engine's list of GPUs has an entry that is not understood.
  bool may_fit_other_gpus = false;
  std::optional<bool> is_for_jetson;
};

/// What a string among a file's data shows. src/scan/signs.cpp has the strings.
enum class Sign {
  numpy_1,             ///< It loads NumPy's C API by the name that NumPy 1 gave it.
  numpy_2,             ///< It also knows the name of NumPy 2.
  insists_on_numpy,    ///< Its import fails without that API.
  compiles_ptx,        ///< It has LLVM's back end for NVIDIA's GPUs.
  built_without_cuda,  ///< It has the message of an operator whose CUDA half was left out.
  nvenc_13,            ///< FFmpeg's encoder refuses drivers before 570.
  asks_cupti,          ///< JAX's plugin asks CUPTI for its version before it starts.
  avx512_only,         ///< ggml's CPU back end was compiled for AVX-512.
};

/// What was read from one file. Hard links to it share one Binary.
struct Binary {
  FileKind kind = FileKind::loose;
  std::uint64_t size = 0;
  std::optional<Cpu> cpu;
  Dynamic dynamic;
  /// The version that a part of cuDNN states, or that of a cuDNN which is linked statically into
  /// the file.
  std::optional<Version> version;
  /// The names of NVIDIA's libraries among its strings: what it may open at run time.
  Strings opens;
  /// The CUDA release named in its `.comment` section.
  std::optional<fatbin::Release> built_with;
  std::vector<FatbinGroup> groups;
  std::optional<Engine> engine;
  /// The file has code for AMD's GPUs, or links their runtime.
  bool is_for_rocm = false;
  /// Why the file could not be read to the end. This is empty when it could.
  std::string problem;
  /// The problem is only that this user may not read it.
  bool is_forbidden = false;

  std::vector<Sign> signs;

  bool is_built_for_numpy_1() const {
    return has(signs, Sign::numpy_1) && !has(signs, Sign::numpy_2);
  }
  bool loadable() const { return kind == FileKind::shared_library || kind == FileKind::executable; }
  /// The uncompressed size of all of its device code.
  std::uint64_t code_size() const {
    std::uint64_t total = 0;
    for (const FatbinGroup& group : groups)
      total = std::accumulate(group.bytes.begin(), group.bytes.end(), total);
    return total;
  }
  bool has_kernels() const {
    return std::any_of(groups.begin(), groups.end(),
                       [](const FatbinGroup& s) { return s.kernels > 0; });
  }
};

enum class PackageKind {
  python,     ///< From dist-info or egg-info.
  conda,      ///< From conda-meta.
  dpkg,       ///< From dpkg's database.
  directory,  ///< The top directory of a Python package that has no metadata.
};

struct BrokenInterpreter {
  std::string path;  ///< The environment's bin/python.
  /// The real path of a Python of another version. It is empty when the link leads nowhere.
  std::string leads_to;
};

struct Package {
  PackageKind kind = PackageKind::directory;
  std::string name;
  std::string version;
  /// The site-packages directory, the conda prefix or the root that it is installed in.
  std::string home;
  std::string build;   ///< conda's build string.
  std::string record;  ///< The path of the dist-info or other record, which identifies the package.
  /// The declared requirements, as they are written.
  Strings requirements;
  /// The values that a framework's build left in a Python file: "cuda_version" -> "10.1".
  std::map<std::string, std::string> build_info;
  /// The shared libraries and the files of features that its record lists and that are gone,
  /// relative to `home`. Only a package that concerns the GPU is examined.
  Strings missing_files;
  /// Set when the package is in a virtual environment that its interpreter cannot serve.
  std::optional<BrokenInterpreter> broken_interpreter;
  /// The package's own extension modules that importing it loads, relative to `home` and without a
  /// suffix: "myops/_C".
  Strings imported_modules;
  /// What stops its import. Empty where a job was followed to its end, since the job then has the
  /// faults.
  std::vector<JobFault> import_faults;
  /// The packages that require it, if each of them catches the failure of its import.
  Strings caught_by;
  /// The version of NumPy in its site, if it has a module that was built for NumPy 1.
  std::string numpy_beside;
  /// The names of the packages beside it that require it.
  Strings required_by;
  /// Version limits that other installed packages put on this one, keyed by their names.
  std::map<std::string, std::string> pinned_by;
  /// The program that installed it, where its record says so: "pip" or "uv".
  std::string installer;
  /// The program that manages its conda prefix, such as "micromamba". Empty if it is not known.
  std::string conda_program;

  /// The virtual environment or conda prefix that it is in, or else its home.
  std::string environment() const {
    std::string prefix = prefix_of_site(home);
    return prefix.empty() ? home : prefix;
  }
  /// Whether importing the package loads the extension module at `path`, which is relative to
  /// `home`.
  bool imports(std::string_view path) const {
    return has(imported_modules, path.substr(0, path.find('.', path.rfind('/') + 1)));
  }

  /// Parses `requirements`, and skips the malformed ones.
  std::vector<PackageRequirement> parsed_requirements() const {
    std::vector<PackageRequirement> parsed;
    for (const std::string& line : requirements) {
      auto one = kind == PackageKind::conda ? PackageRequirement::parse_conda(line)
                                            : PackageRequirement::parse(line);
      if (one) parsed.push_back(std::move(*one));
    }
    return parsed;
  }
};

struct File {
  std::string display_path;  ///< As reports show it.
  std::string path;          ///< Where it was found in the tree, which may be a link.
  std::string real_path;
  std::shared_ptr<const Binary> binary;
  std::optional<std::size_t> package;
  bool named = false;  ///< The user asked for this very file.
  /// Other Python packages whose records list it: one overwrote the other.
  std::vector<std::size_t> rival_packages;
  /// The file is in a cache of compiled kernels, and is never judged.
  bool is_cached = false;
};

struct Inventory {
  std::string name;
  RootKind root_kind = RootKind::loose_files;
  Environment environment;
  /// The processor that the source is for.
  std::optional<Cpu> cpu;
  /// Every program, library and file of GPU code, and whatever could not be read.
  std::vector<File> files;
  std::vector<Package> packages;
  /// Set when the source is the very system that imgcheck runs in.
  bool is_live = false;
  /// How the files are linked, for each state of ld.so.cache that was asked for. A source on its
  /// own has no cache, and only `as_found`.
  std::map<CacheState, Linkage> linkages;
  std::optional<MachineImage> machine;
  /// The key of the container runtime that the source shows itself to be for. It is empty for none.
  std::string runtime;

  /// For an image: the digest of its configuration, its layers, and which of them put a file there.
  std::string image_id;
  std::vector<LayerOrigin> layers;
  std::map<std::string, std::size_t> layer_by_path;
  /// The files that a saved inventory leaves out, since they have nothing to do with GPU code.
  std::size_t omitted_files = 0;
  std::vector<UncheckedFile> unchecked;
  /// Matrix::overlaid_scan_fields as it was when the source was read. Release 0.1.0 did not save
  /// it.
  std::optional<Strings> overlaid_scan_fields;
  /// The platform that the wheels were chosen for. Set only for a lock file.
  std::optional<WheelChoice> wheels;
  /// Unset when no job is known.
  std::optional<JobTrace> job;
  Demands demands;
  PodLimits pod;
  /// Keyed by real path. It leaves out the GPU packages' own modules.
  std::map<std::string, ImportedFile> imported_files;

  /// The ids of the features that imported libraries use, as `@torch.compile` on a function does.
  Strings asked_features;

  /// Whether the job, or the import of a package, loads the native module.
  bool is_imported(const File& file) const {
    return imported_files.contains(file.real_path) || (job && job->files.contains(file.real_path));
  }

  const Linkage& linkage(CacheState state) const {
    // A linkage with the driver first is only kept where that order changes something.
    if (state == CacheState::driver_first && !linkages.contains(state)) state = CacheState::rebuilt;
    const auto found = linkages.find(state);
    return (found != linkages.end() ? found : linkages.begin())->second;
  }

  /// `file` must be one of `files`.
  std::size_t index_of(const File& file) const {
    return static_cast<std::size_t>(&file - files.data());
  }

  const Package* package_of(const File& file) const {
    return file.package ? &packages[*file.package] : nullptr;
  }
};

}  // namespace imgcheck
