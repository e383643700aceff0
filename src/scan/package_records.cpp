#include "scan/package_records.hpp"

#include <cctype>

#include "python/package_requirement.hpp"
#include "util/error.hpp"
#include "util/json.hpp"
#include "util/path.hpp"

namespace imgcheck {
namespace {

constexpr std::string_view kDpkgLists = "/var/lib/dpkg/info";

/// "torch-2.11.0.dist-info", "myops-1.2.0-py3.11.egg-info"
Package python_package(std::string_view stem, const std::string& home) {
  const auto parts = split(stem, "-");
  return {PackageKind::python, std::string(parts[0]), parts.size() > 1 ? std::string(parts[1]) : "",
          home};
}

/// "cuda-cudart-12.9.79-h5888daf_0": only the name may hold hyphens.
std::optional<Package> conda_package(std::string_view stem, const std::string& home) {
  const std::size_t build = stem.rfind('-');
  const std::size_t version = stem.substr(0, build).rfind('-');
  if (version == std::string_view::npos) return std::nullopt;
  return Package{PackageKind::conda, std::string(stem.substr(0, version)),
                 std::string(stem.substr(version + 1, build - version - 1)), home,
                 std::string(stem.substr(build + 1))};
}

std::string_view without_extension(std::string_view name) {
  return name.substr(0, name.rfind('.'));
}

/// Most of a conda record's megabytes are hashes, so only the one array that is wanted is parsed.
Strings json_array_of(std::string_view json, std::string_view key) {
  const std::size_t start = json.find('[', json.find(key));
  for (std::size_t end = start; (end = json.find(']', end)) != std::string_view::npos; ++end) {
    const std::string_view before = trim(json.substr(start, end - start));
    if (!before.ends_with('"') && before != "[") continue;
    const Json array = parse_json_or_null(json.substr(start, end + 1 - start));
    Strings values;
    for (const auto& value : array) {
      if (value.is_string()) values.push_back(value.get<std::string>());
    }
    return values;
  }
  return {};
}

/// Calls `sink` for each "Name: value" line before the first empty one.
void for_each_field(std::string_view paragraph,
                    const std::function<void(std::string_view, std::string_view)>& sink) {
  for (const std::string_view line : split(paragraph.substr(0, paragraph.find("\n\n")), "\n")) {
    if (line.empty() || line == "\r") return;
    const std::size_t colon = line.find(':');
    if (colon != std::string_view::npos) sink(line.substr(0, colon), trim(line.substr(colon + 1)));
  }
}

void describe_python(const Tree& tree, const PackageRecord& package_record, Package& package) {
  const char* name = package_record.record.ends_with(".dist-info") ? "METADATA" : "PKG-INFO";
  const std::string metadata =
      tree.read(join_path(package_record.record, name), 1 << 18).value_or("");
  for_each_field(metadata, [&](std::string_view field, std::string_view value) {
    if (field == "Name" && !value.empty()) package.name = value;
    if (field == "Version") package.version = value;
    if (field == "Requires-Dist") package.requirements.push_back(without_url(value));
  });
}

void describe_dpkg(const Tree& tree, Package& package) {
  const std::string status = "\n" + tree.read("/var/lib/dpkg/status").value_or("");
  const std::size_t start = status.find("\nPackage: " + package.name + "\n");
  if (start == std::string::npos) return;
  const std::string_view paragraph =
      std::string_view(status).substr(start + 1, status.find("\n\n", start) - start);
  for_each_field(paragraph, [&](std::string_view field, std::string_view value) {
    if (field == "Version") package.version = value.substr(value.find(':') + 1);  // Less the epoch.
  });
}

/// A conda package that is not installed describes itself in info/.
std::optional<Package> uninstalled_conda_package(const Tree& tree, const std::string& home) {
  const std::string record = join_path(home, "info/index.json");
  const Json index = parse_json_or_null(tree.read(record, 1 << 20).value_or(""));
  if (string_at(index, "name").empty()) return std::nullopt;
  return Package{PackageKind::conda,          string_at(index, "name"),
                 string_at(index, "version"), home,
                 string_at(index, "build"),   record};
}

bool is_identifier_character(char c) {
  return std::isalnum(static_cast<unsigned char>(c)) != 0 || c == '_';
}

}  // namespace

std::vector<PackageRecord> package_records_in(const Tree& tree, const std::string& directory) {
  std::vector<PackageRecord> found;
  for (const std::string& name : tree.list(directory)) {
    if (name.ends_with(".dist-info") || name.ends_with(".egg-info")) {
      found.push_back(python_package(without_extension(name), directory));
      found.back().record = join_path(directory, name);
    } else if (name == "info") {
      if (auto package = uninstalled_conda_package(tree, directory))
        found.push_back(std::move(*package));
    } else if (name == "conda-meta") {
      const std::string records = join_path(directory, name);
      for (const std::string& record : tree.list(records)) {
        auto package = conda_package(without_extension(record), directory);
        if (!package || !record.ends_with(".json")) continue;
        package->record = join_path(records, record);
        found.push_back(std::move(*package));
      }
    }
  }
  return found;
}

std::vector<PackageRecord> dpkg_records(const Tree& tree) {
  std::vector<PackageRecord> found;
  for (const std::string& name : tree.list(kDpkgLists)) {
    if (!name.ends_with(".list")) continue;
    const std::string package(split(without_extension(name), ":").front());
    found.push_back({PackageKind::dpkg, package, "", "/", "", join_path(kDpkgLists, name)});
  }
  return found;
}

void for_each_installed_file(const Tree& tree, const PackageRecord& package_record,
                             const InstalledFileSink& sink) {
  if (package_record.record.ends_with("/info/index.json")) {
    const Json paths = parse_json_or_null(
        tree.read(join_path(package_record.home, "info/paths.json")).value_or(""));
    for (const Json& entry : items_at(paths, "paths"))
      sink(string_at(entry, "_path"), std::nullopt);
    return;
  }
  const PackageKind kind = package_record.kind;
  const std::string record =
      tree.read(kind == PackageKind::python ? join_path(package_record.record, "RECORD")
                                            : package_record.record)
          .value_or("");
  if (kind == PackageKind::conda) {
    for (const std::string& path : json_array_of(record, "\"files\"")) sink(path, std::nullopt);
    return;
  }
  if (kind == PackageKind::dpkg) {
    for (const std::string_view line : split(record, "\n")) sink(line, std::nullopt);
    return;
  }
  // A line of RECORD is a path, a hash and a size. Only the path can hold a comma or be in quotes.
  for (const std::string_view line : lines_in(record)) {
    const std::size_t last_comma = line.rfind(',');
    const std::string_view path_and_hash = line.substr(0, last_comma);
    const std::string_view path = path_and_hash.substr(0, path_and_hash.rfind(','));
    const auto size = parse_unsigned(trim(line.substr(last_comma + 1)));
    if (path.size() > 1 && path.starts_with('"')) {
      sink(replace_all(std::string(path.substr(1, path.size() - 2)), "\"\"", "\""), size);
    } else if (!path.empty()) {
      sink(path, size);
    }
  }
}

std::string installer_of(const Tree& tree, const PackageRecord& package_record) {
  return std::string(
      trim(tree.read(join_path(package_record.record, "INSTALLER"), 64).value_or("")));
}

std::string conda_program_in(std::string_view history) {
  constexpr std::string_view kLead = "# cmd:";
  const std::size_t at = history.find(kLead);
  const auto command =
      words(at == std::string_view::npos ? "" : history.substr(at + kLead.size(), 1024));
  const std::string program(command.empty() ? "" : base_name(command.front()));
  return has(Strings{"conda", "mamba", "micromamba"}, program) ? program : "";
}

Package describe(const Tree& tree, const PackageRecord& package_record) {
  Package package = package_record;
  if (package.kind == PackageKind::python) describe_python(tree, package_record, package);
  if (package.kind == PackageKind::dpkg) describe_dpkg(tree, package);
  if (package.kind == PackageKind::conda) {
    package.requirements =
        json_array_of(tree.read(package_record.record, 1 << 16).value_or(""), "\"depends\"");
  }
  return package;
}

std::map<std::string, std::string> parse_build_info(std::string_view python) {
  std::map<std::string, std::string> values;
  for (std::size_t at = 0; at < python.size();) {
    const std::size_t start = at;
    while (at < python.size() && is_identifier_character(python[at])) ++at;
    if (at == start) {
      ++at;
      continue;
    }
    std::string_view rest = python.substr(at, 200);
    rest = rest.substr(0, rest.find('\n'));
    const bool quoted_name = rest.starts_with('\'') || rest.starts_with('"');
    // 'name': value   ('name', value)   name = value   name: type = value
    const std::size_t separator = quoted_name ? 1 : rest.find('=');
    const bool starts_line = start == 0 || python[start - 1] == '\n';
    if (separator >= rest.size() || (!quoted_name && !starts_line)) continue;
    const bool starts_tuple = start >= 2 && python[start - 2] == '(';
    if (quoted_name && rest[1] != (starts_tuple ? ',' : ':')) continue;
    const auto value = words(rest.substr(separator + 1), " \r'\",})");
    if (!value.empty()) values.emplace(python.substr(start, at - start), value.front());
  }
  return values;
}

}  // namespace imgcheck
