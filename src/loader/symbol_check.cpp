// A library can be found, and still be the wrong one. libcusparse imports __nvJitLinkAddData_12_4;
// an older libnvJitLink.so.12 on LD_LIBRARY_PATH has the right name and lacks that symbol, so the
// import of PyTorch fails. This file checks each import against the copies that won the search.
//
// The difficulty is to raise no false alarm, since a symbol may come from where we cannot see: the
// interpreter, the host's driver, or a library that Python code opened globally. So a symbol counts
// as missing only if we know which library should have had it (by its version, by the matrix's
// patterns, or since another copy has it), or if every library of the process was found and read.

#include "loader/symbol_check.hpp"

#include "util/format.hpp"
#include "util/path.hpp"

namespace imgcheck {
namespace {

/// Whether the symbol comes from the Python interpreter or from the loader itself.
bool is_from_host_program(std::string_view name) {
  return name.starts_with("Py") || name.starts_with("_Py") || name == "__tls_get_addr";
}

std::optional<std::size_t> linked_as(const Process::Object& object, const std::string& name) {
  for (const Dependency& dependency : object.dependencies) {
    if (dependency.name == name) return dependency.to;
  }
  return std::nullopt;
}

/// Whether every library that the object links was found and read, so that a symbol which none of
/// them has is really missing.
bool is_complete(const Process& process, std::size_t object, System& system) {
  for (const std::size_t other : process.closure(object)) {
    const Process::Object& one = process.objects()[other];
    const auto is_lost = [](const Dependency& dependency) {
      return dependency.kind == DependencyKind::linked && !dependency.to;
    };
    if (system.symbols(one.file) == nullptr ||
        std::any_of(one.dependencies.begin(), one.dependencies.end(), is_lost))
      return false;
  }
  return true;
}

/// Any loaded object may supply a symbol: which of them were opened globally cannot be seen.
std::vector<const Symbols*> scope_of(const Process& process, std::size_t object, System& system) {
  std::vector<const Symbols*> scope;
  for (const std::size_t other : process.closure(object))
    scope.push_back(system.symbols(process.objects()[other].file));
  for (const Process::Object& other : process.objects())
    add_once(scope, system.symbols(other.file));
  std::erase(scope, nullptr);
  return scope;
}

/// A few libraries supply nearly all of a file's imports, so the one that has the symbol moves to
/// the front of `scope`.
bool is_exported_in(std::vector<const Symbols*>& scope, const Import& symbol) {
  const std::uint32_t hash = gnu_hash(symbol.name);
  const auto found =
      std::ranges::find_if(scope, [&](const Symbols* one) { return one->exports(symbol, hash); });
  if (found == scope.end()) return false;
  std::rotate(scope.begin(), found, found + 1);
  return true;
}

}  // namespace

std::string SymbolCheck::better_copy(std::size_t provider, const Import& wanted,
                                     const Copies& copies) {
  const File& file = system_.file(provider);
  const std::string& soname = file.binary->dynamic.soname;
  const std::string name = soname.empty() ? std::string(base_name(file.path)) : soname;
  for (const std::string& path : copies(name)) {
    if (base_name(path).starts_with(name) && system_.tree().resolve(path) != file.real_path &&
        system_.would_export(path, wanted)) {
      return system_.shown_path(path);
    }
  }
  return "";
}

/// The loaded library that should have had a symbol.
std::optional<std::size_t> SymbolCheck::owner_of(const Import& symbol, const Process& process,
                                                 std::size_t object, const Copies& copies) {
  const Process::Object& importer = process.objects()[object];
  const Symbols* table = system_.symbols(importer.file);
  for (const VersionNeed& need : table->version_needs()) {
    if (need.version == symbol.version) return linked_as(importer, need.library);
  }
  const std::string stem = matrix_.library_stem_for_symbol(symbol.name);
  for (const std::size_t other :
       stem.empty() ? std::vector<std::size_t>() : process.closure(object)) {
    const std::size_t file = process.objects()[other].file;
    if (other != object && library_stem(base_name(system_.file(file).path)) == stem) return file;
  }
  for (const Dependency& dependency : importer.dependencies) {
    // A C++ library is mostly named after its namespace: librmm has _ZN3rmm...
    const std::string name =
        library_stem(dependency.name).substr(dependency.name.starts_with("lib") ? 3 : 0);
    const bool is_in_its_namespace = matches_any(
        {text("_ZN{}{}*", name.size(), name), text("_Z[NT][KVI]{}{}*", name.size(), name),
         text("_ZT?N{}{}*", name.size(), name)},
        symbol.name);
    if (dependency.to && is_in_its_namespace) return dependency.to;
    if (dependency.to && !better_copy(*dependency.to, symbol, copies).empty()) return dependency.to;
  }
  return std::nullopt;
}

/// A package may load one of its libraries globally, for the others to use.
std::string SymbolCheck::exporter_within_package(const Import& symbol, const File& importer) {
  const std::uint32_t hash = gnu_hash(symbol.name);
  for (std::size_t index = 0; index < inventory_.files.size(); ++index) {
    const File& file = inventory_.files[index];
    const bool is_in_same_package =
        importer.package ? file.package == importer.package
                         : parent_path(file.real_path) == parent_path(importer.real_path);
    const Symbols* table =
        is_in_same_package && file.binary->loadable() ? system_.symbols(index) : nullptr;
    if (table != nullptr && table->exports(symbol, hash)) return file.display_path;
  }
  return "";
}

/// The symbols that one library lacks are reported together, and so are those that the package has
/// elsewhere.
MissingSymbols& SymbolCheck::entry_for(const Import& symbol, MissingSymbols wanted,
                                       std::vector<MissingSymbols>& missing, const Copies& copies) {
  for (MissingSymbols& one : missing) {
    if (one.provider == wanted.provider && one.exported_by.empty() == wanted.exported_by.empty())
      return one;
  }
  const File& file = system_.file(wanted.importer);
  const bool host_is_known = file.binary->kind == FileKind::executable ||
                             system_.symbols(wanted.importer)
                                 ->exports({"PyInit_" + library_stem(base_name(file.path)), ""});
  wanted.certain = wanted.provider || (host_is_known && wanted.exported_by.empty());
  if (wanted.provider) wanted.better_copy = better_copy(*wanted.provider, symbol, copies);
  return missing.emplace_back(std::move(wanted));
}

std::vector<MissingSymbols> SymbolCheck::missing_versions(const Process::Object& importer,
                                                          const Symbols& table,
                                                          const Copies& copies) {
  std::vector<MissingSymbols> missing;
  for (const VersionNeed& need : table.version_needs()) {
    const auto provider = linked_as(importer, need.library);
    const Symbols* offered = provider ? system_.symbols(*provider) : nullptr;
    if (offered == nullptr || offered->defines(need.version)) continue;
    missing.push_back({importer.file, provider, better_copy(*provider, {"", need.version}, copies),
                       need.version});
  }
  return missing;
}

std::vector<MissingSymbols> SymbolCheck::check_object(const Process& process, std::size_t object,
                                                      const Copies& copies) {
  const Process::Object& importer = process.objects()[object];
  const Symbols* table = system_.symbols(importer.file);
  std::vector<MissingSymbols> missing;
  if (table == nullptr) return missing;
  missing = missing_versions(importer, *table, copies);
  // The loader stops at a missing version, before it looks at any symbol.
  if (!missing.empty()) return missing;

  std::vector<const Symbols*> scope = scope_of(process, object, system_);
  const bool complete = is_complete(process, object, system_);
  const File& file = system_.file(importer.file);
  const Strings& needed = file.binary->dynamic.needed;
  const bool links_driver = std::any_of(needed.begin(), needed.end(), [&](const std::string& name) {
    return matrix_.is_driver_library(name);
  });
  constexpr std::size_t kMostReported = 50;
  std::size_t reported = 0;
  for (const Import& symbol : table->imports()) {
    if (is_from_host_program(symbol.name) || is_exported_in(scope, symbol) ||
        matrix_.is_driver_symbol(symbol.name, links_driver))
      continue;
    if (!complete && symbol.version.empty() && !matrix_.is_vendor_symbol(symbol.name)) continue;
    const auto provider = owner_of(symbol, process, object, copies);
    if (provider ? system_.symbols(*provider) == nullptr : !complete) continue;
    const std::string exporter = provider ? "" : exporter_within_package(symbol, file);
    const bool may_be_lazy = system_.environment().get("LD_BIND_NOW").empty();
    MissingSymbols& entry = entry_for(symbol,
                                      {.importer = importer.file,
                                       .provider = provider,
                                       .is_lazy = may_be_lazy,
                                       .exported_by = exporter},
                                      missing, copies);
    entry.is_lazy = entry.is_lazy && symbol.is_lazy;
    if (entry.names.size() < kMostReported) entry.names.push_back(symbol.name);
    if (exporter.empty() && ++reported == kMostReported) break;
  }
  return missing;
}

std::vector<MissingSymbols> SymbolCheck::run(const Process& process, std::size_t entry,
                                             const Copies& copies) {
  std::vector<MissingSymbols> all;
  for (const std::size_t object : process.closure(entry)) {
    std::vector<std::size_t> files;
    for (const std::size_t other : process.closure(object))
      files.push_back(process.objects()[other].file);
    auto known = known_.find(files);
    if (known == known_.end())
      known = known_.emplace(std::move(files), check_object(process, object, copies)).first;
    all.insert(all.end(), known->second.begin(), known->second.end());
  }
  return all;
}

}  // namespace imgcheck
