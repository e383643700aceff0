// From the rows of the TOML files to the Matrix.
#include <set>

#include "matrix/row_reading.hpp"
#include "util/descriptor.hpp"

#include "matrix/build.hpp"
#include "util/error.hpp"
#include "util/files.hpp"
#include "util/format.hpp"

namespace imgcheck {
namespace {

Version key_version(const TomlRow& row) {
  const auto version = Version::parse(row.key());
  if (!version) row.fail("", "must be a version");
  return *version;
}

int required_capability(TomlRow& row, const std::string& name) {
  return row.required(name, capability(row, name));
}

std::uint64_t mebibytes(TomlRow& row, const std::string& name) {
  const std::string value = row.string(name);
  const auto number = value.empty() ? 0 : parse_unsigned(value);
  if (!number) row.fail(name, text("must be a whole number, not \"{}\"", value));
  return *number << 20U;
}

Severity severity(TomlRow& row, Severity fallback) {
  return static_cast<Severity>(
      row.choice("severity", {"note", "warning", "error"}, static_cast<std::size_t>(fallback)));
}

void read(TomlRow& row, Architecture& out) {
  out.sm = required_capability(row, "");
  out.family = row.string("family");
  out.first_cuda = row.version("first_cuda");
  out.last_cuda = row.version("last_cuda");
  out.first_driver = row.version("first_driver");
  out.last_driver = row.version("last_driver");
  out.tegra = row.flag("tegra");
  out.renamed_to = capability(row, "renamed_to");
  const Strings modules = {"any", "open", "proprietary"};
  if (const std::size_t module = row.choice("kernel_module", modules, 0))
    out.kernel_module = modules[module];
}

void read(TomlRow& row, CudaRelease& out) {
  out.version = key_version(row);
  out.min_driver = required_version(row, "min_driver");
  out.driver = row.version("driver").value_or(out.min_driver);
  out.ptx_isa = required_version(row, "ptx_isa");
  out.sonames = row.strings("sonames");
  out.minor_compatibility = row.choice("minor_compatibility", {"false", "true"}, 1) == 1;
  out.stops_at_unfit_link = row.flag("stops_at_unfit_link");
  out.driver_functions = row.strings("driver_functions");
}

void read(TomlRow& row, DriverBranch& out) {
  out.branch = key_version(row).major();
  out.cuda = required_version(row, "cuda");
  out.ptx_isa = required_version(row, "ptx_isa");
  out.latest = row.version("latest").value_or(key_version(row));
  out.zstd = row.flag("zstd");
  out.compat_works_on = row.strings("compat_works_on");
  out.jit_cache = mebibytes(row, "jit_cache_mib");
  out.largest_jit_cache = mebibytes(row, "largest_jit_cache_mib");
}

void read(TomlRow& row, JetsonDriver& out) {
  out.version = key_version(row);
  out.cuda = required_version(row, "cuda");
}

std::string gpu_kind(TomlRow& row) {
  const Strings kinds = {"datacenter", "workstation", "geforce", "jetson"};
  return kinds[row.choice("kind", kinds, 0)];
}

void read(TomlRow& row, Gpu& out) {
  out.name = row.string("name");
  if (out.name.empty()) out.name = row.key();
  out.sm = required_capability(row, "capability");
  out.kind = gpu_kind(row);
  out.cpu = cpu(row);
  out.kernel_module = row.string("kernel_module");
  out.memory = mebibytes(row, "memory_gib") << 10U;
  out.largest_memory = std::max(out.memory, mebibytes(row, "largest_memory_gib") << 10U);
}

/// These come first among the GPUs, so that any other row for the same name wins.
void add_listed_gpus(std::vector<TomlRow>& rows, Matrix& matrix) {
  for (TomlRow& row : rows) {
    Gpu gpu{
        .sm = required_capability(row, "capability"), .kind = gpu_kind(row), .is_from_list = true};
    for (const std::string& name : row.strings("names")) {
      gpu.name = name;
      gpu.key = replace_all(replace_all(name, "NVIDIA ", ""), " ", "-");
      matrix.gpus.push_back(gpu);
    }
    row.reject_unread_fields();
  }
}

void read(TomlRow& row, GpuKind& out) {
  out.names = row.strings("names");
  out.brands = row.strings("brands");
  out.compat = static_cast<GpuKind::Compat>(row.choice("compat", {"yes", "some", "no"}, 0));
}

void read(TomlRow& row, Runtime& out) {
  out.title = row.string("title");
  if (out.title.empty()) out.title = row.key();
  out.driver = static_cast<Runtime::Driver>(
      row.choice("driver", {"mounted", "library-path", "directory", "image"}, 0));
  out.directory = out.driver == Runtime::Driver::directory ? required_string(row, "directory")
                                                           : row.string("directory");
  out.is_default = row.flag("default");
  out.node_label = row.string("node_label");
  out.activates_compat = row.flag("activates_compat");
  out.enforces_requirements = row.flag("enforces_requirements");
  out.reads_variables = row.flag("reads_variables");
  out.aliases = row.strings("aliases");
  out.is_also_assumed = row.flag("also_assumed");
  out.markers = row.strings("markers");
  out.environment_path = row.string("environment");
  out.is_used_by_dra = row.flag("used_by_dra");
  out.is_driver_first = row.flag("driver_first");
  out.activates_compat_by_major = row.flag("compat_by_major");
  out.reads_cuda_version = row.flag("reads_cuda_version");
  out.needs_visible_devices = row.flag("needs_visible_devices");
  out.any_value_disables = row.flag("any_value_disables");
  out.capabilities = row.strings("capabilities");
  out.capability_separators = row.string("capability_separators");
  if (out.capability_separators.empty()) out.capability_separators = ", ";
  out.default_capabilities = row.strings("default_capabilities");
  if (out.default_capabilities.empty()) out.default_capabilities = {"compute", "utility"};
}

void read(TomlRow& row, InstanceFamily& out) {
  out.cloud = row.string("cloud");
  out.gpu = required_string(row, "gpu");
  out.cpu = cpu(row);
  out.types = row.strings("types");
  out.nvswitch = row.strings("nvswitch");
  out.has_avx512 = row.flag("avx512");
  out.gpu_counts = row.strings("gpu_counts");
  out.needs_grid_driver = row.flag("grid_driver");
  out.sagemaker_driver = row.version("sagemaker_driver");
  if (out.types.empty()) out.types = {row.key()};
}

void read(TomlRow& row, CudnnBuild& out) {
  out.version = required_version(row, "version");
  out.cuda_major = required_version(row, "cuda").major();
  out.min_sm = required_capability(row, "min_capability");
  out.max_sm = required_capability(row, "max_capability");
  out.min_driver = row.version("min_driver");
  out.forward_compatible = row.flag("forward_compatible");
  out.reported_on = gpu_ranges(row, "reported_on");
  out.release = row.string("release");
}

void read(TomlRow& row, Library& out) {
  out.files = row.strings("files");
  out.paths = row.strings("paths");
  out.role =
      static_cast<LibraryRole>(row.choice("role", {"vendor", "runtime", "tool", "driver"}, 0));
  out.severity = severity(row, Severity::error);
  out.symbols = row.strings("symbols");
  out.has_builds = row.flag("has_builds");
  out.packages = package_patterns(row, "packages");
  out.version_symbols = row.strings("version_symbols");
  out.static_until = capability(row, "static_until");
  out.single_gpu_kernels = row.strings("single_gpu_kernels");
  out.symbols_if_linked = row.strings("symbols_if_linked");
  out.compat_directory = row.string("compat_directory");
  out.symptom = row.string("symptom");
  out.optional_parts = row.strings("optional_parts");
  out.host_only_parts = row.strings("host_only_parts");
  out.plugins = row.strings("plugins");
  out.absence_messages = row.strings("absence_messages");
  out.without_plugin = row.string("without_plugin");
  out.release_part = row.string("release_part");
  out.wheel_directories = row.strings("wheel_directories");
  out.wheel = row.string("wheel");
  out.wheel_keeps_suffix = row.flag("wheel_keeps_suffix");
}

void read(TomlRow& row, LibraryRange& out) {
  out.library = required_string(row, "library");
  out.gpus = gpu_ranges(row, "gpus");
  out.first = row.version("first");
  out.dropped_in = row.version("dropped_in");
}

void read(TomlRow& row, WheelScheme& out) {
  out.first_cuda = key_version(row).major();
  out.name = required_string(row, "name");
  out.directory = required_string(row, "directory");
  out.packages = package_patterns(row, "packages");
  out.bring_libraries = package_patterns(row, "bring_libraries");
}

void read(TomlRow& row, Compiler& out) {
  out.title = required_string(row, "title");
  out.library = row.string("library");
  out.paths = row.strings("paths");
  out.replaces = row.string("replaces");
  out.from_sm = capability(row, "from_capability");
  out.is_data = row.flag("data");
  out.falls_back = row.flag("falls_back");
  out.reads_loose_code = row.flag("reads_loose_code");
  out.only_for_features = row.flag("only_for_features");
  out.symptom = row.string("symptom");
  out.unused_by = row.strings("unused_by");
  out.help = row.string("help");
}

void read(TomlRow& row, Conflict& out) {
  out.framework = required_string(row, "framework");
  for (const std::string& condition : row.strings("versions")) {
    const auto parts = words(condition);
    const auto version = parts.size() == 3 ? Version::parse(parts[2]) : std::nullopt;
    if (!version || !compare_versions(*version, parts[1], *version)) {
      row.fail("versions",
               text("must list conditions such as \"cuDNN < 9.10.1\", not \"{}\"", condition));
    }
    out.conditions.push_back({std::string(parts[0]), std::string(parts[1]), *version});
  }
  if (out.conditions.empty()) row.fail("versions", "is missing");
  out.min_sm = capability(row, "min_capability");
  out.max_sm = capability(row, "max_capability");
  out.severity = severity(row, Severity::warning);
  out.unless_built_with_it = row.flag("unless_built_with_it");
  out.reason = required_string(row, "reason");
  out.help = row.string("help");
}

void read(TomlRow& row, KnownError& out) {
  out.library = row.string("library");
  out.codes = row.strings("codes");
  out.names = row.strings("names");
  out.messages = row.strings("messages");
  out.blames_image = row.choice("blame", {"host", "image"}, 0) == 1;
  out.cause = required_string(row, "cause");
  out.help = required_string(row, "help");
  out.rules = row.strings("rules");
}

template <typename Row, typename Key>
void sort_by(std::vector<Row>& rows, Key Row::*key) {
  std::stable_sort(rows.begin(), rows.end(),
                   [&](const Row& a, const Row& b) { return a.*key < b.*key; });
}

void check_instance_gpus(const std::vector<TomlRow>& rows, Matrix& matrix) {
  Strings keys;
  for (const Gpu& gpu : matrix.gpus) keys.push_back(gpu.key);
  for (std::size_t index = 0; index < rows.size(); ++index) {
    std::string& wanted = matrix.instances[index].gpu;
    if (has(keys, wanted)) continue;
    const auto found = std::find_if(keys.begin(), keys.end(), [&](const auto& key) {
      return fold_name(key) == fold_name(wanted);
    });
    if (found == keys.end())
      rows[index].fail("gpu", "is not a known GPU" + did_you_mean(wanted, keys));
    wanted = *found;
  }
}

/// The scan and the loader read these fields, so a saved inventory has their values baked in. All
/// others are applied when an inventory is judged.
Strings find_overlaid_scan_fields(TomlTables& tables) {
  const std::map<std::string, Strings> scan_fields = {
      {"library",
       {"files", "paths", "role", "severity", "symbols*", "single_gpu_kernels", "optional_parts",
        "host_only_parts", "wheel_directories", "has_builds", "packages", "version_symbols",
        "static_until", "compat_directory", "plugins", "release_part"}},
      {"profile",
       {"packages", "build_info", "*_keys", "libraries", "opened_by", "startup", "imports",
        "preload*", "init_file", "finds_for_others", "optional_libraries", "symbols", "linked_by",
        "compiles", "compilers", "own_directories", "single_gpu_kernels", "host_only_parts"}},
      {"compiler", {"library", "paths", "data"}},
      {"cuda", {"sonames"}},
      {"launcher", {"*"}},
      {"module", {"*"}},
      {"setting", {"packages", "versions", "beside", "callers", "names", "variable", "values"}},
      {"model_loader", {"*"}},
      {"feature", {"packages", "libraries", "needs"}},
      {"need",
       {"kind", "places", "compiler", "variable", "variable_is_name", "wrappers", "names",
        "versions", "refused", "values", "installed_by", "stops_at"}}};
  Strings overlaid;
  for (const auto& [table, patterns] : scan_fields) {
    for (const TomlRow& row : tables.rows(table)) {
      for (const auto& [name, field] : row.fields()) {
        if (!field.where.starts_with(kBuiltIn) && matches_any(patterns, name))
          overlaid.push_back(
              text("{}.{}.{} = {}", table, row.key(), name, join(field.values, ", ")));
      }
    }
  }
  std::sort(overlaid.begin(), overlaid.end());
  return overlaid;
}

}  // namespace

Matrix Matrix::load(const Strings& overlay_paths) {
  Overlays overlays;
  for (const std::string& path : overlay_paths) overlays.emplace_back(path, read_text_file(path));
  TomlTables tables = merge_matrix_files(MatrixPart::all_but_builds, overlays);

  Matrix matrix;
  matrix.has_overlays = !overlays.empty();
  if (!tables.rows("build").empty())
    matrix.overlaid_builds = std::make_shared<const std::vector<Build>>(load_builds(overlays));
  read_table(tables.rows("architecture"), matrix.architectures, read);
  read_table(tables.rows("cuda"), matrix.cuda_releases, read);
  read_table(tables.rows("driver"), matrix.drivers, read);
  read_table(tables.rows("cudnn"), matrix.cudnn_builds, read);
  add_listed_gpus(tables.rows("gpu_list"), matrix);
  read_table(tables.rows("gpu"), matrix.gpus, read);
  read_table(tables.rows("gpu_kind"), matrix.gpu_kinds, read);
  read_table(tables.rows("runtime"), matrix.runtimes, read);
  read_table(tables.rows("instance"), matrix.instances, read);
  read_table(tables.rows("jetson_driver"), matrix.jetson_drivers, read);
  read_table(tables.rows("library"), matrix.libraries, read);
  read_table(tables.rows("wheel_scheme"), matrix.wheel_schemes, read);
  read_table(tables.rows("compiler"), matrix.compilers, read);
  read_table(tables.rows("conflict"), matrix.conflicts, read);
  read_table(tables.rows("error"), matrix.errors, read);
  read_table(tables.rows("library_range"), matrix.library_ranges, read);
  read_profiles(tables, matrix);
  read_job_tables(tables, matrix);
  std::set<std::string> named;
  for (const Gpu& gpu : matrix.gpus) {
    if (!gpu.is_from_list) named.insert({gpu.name, gpu.key});
  }
  std::erase_if(matrix.gpus, [&](const Gpu& gpu) {
    return gpu.is_from_list && (named.contains(gpu.name) || named.contains(gpu.key));
  });
  check_instance_gpus(tables.rows("instance"), matrix);
  for (const Library& library : matrix.libraries) {
    for (const std::string& pattern : library.wheel_directories)
      add_once(matrix.wheel_directories, pattern);
  }

  sort_by(matrix.architectures, &Architecture::sm);
  sort_by(matrix.cuda_releases, &CudaRelease::version);
  sort_by(matrix.drivers, &DriverBranch::branch);
  sort_by(matrix.jetson_drivers, &JetsonDriver::version);
  sort_by(matrix.cudnn_builds, &CudnnBuild::version);
  // A branch is like the one before it unless it says otherwise, so an overlay's new branch need
  // not repeat these.
  for (std::size_t index = 1; index < matrix.drivers.size(); ++index) {
    DriverBranch& branch = matrix.drivers[index];
    const DriverBranch& before = matrix.drivers[index - 1];
    branch.zstd = branch.zstd || before.zstd;
    if (branch.jit_cache == 0) branch.jit_cache = before.jit_cache;
    if (branch.largest_jit_cache == 0) branch.largest_jit_cache = before.largest_jit_cache;
  }
  if (matrix.has_overlays) matrix.overlaid_scan_fields = find_overlaid_scan_fields(tables);
  return matrix;
}

}  // namespace imgcheck
