#include "loader/compilers.hpp"

#include "loader/library_cache.hpp"
#include "loader/python/environments.hpp"
#include "util/path.hpp"

namespace imgcheck {
namespace {

/// What the first part of one of a compiler's `paths` stands for.
Strings bases_of(std::string_view head, const Environment& environment, const Strings& sites) {
  if (head == "$site") return sites;
  if (head == "$prefix") return {sites.empty() ? "" : prefix_of_site(sites.front())};
  if (!head.starts_with('$')) return {"/"};
  // "$XLA_FLAGS:--flag=" is the value of that flag inside the variable.
  const auto parts = split(head.substr(1), ":");
  const std::string value = environment.get(parts.front());
  Strings bases;
  for (const std::string_view word : words(value, parts.size() > 1 ? " " : ":")) {
    if (parts.size() == 1) {
      bases.emplace_back(word);
    } else if (word.starts_with(parts[1])) {
      bases.emplace_back(trim(word.substr(parts[1].size()), "\"'"));
    }
  }
  return bases;
}

std::string first_existing(const Compiler& compiler, const System& system, const Strings& sites) {
  for (const std::string& pattern : compiler.paths) {
    const std::size_t slash = std::min(pattern.find('/'), pattern.size());
    for (const std::string& base :
         bases_of(pattern.substr(0, slash), system.environment(), sites)) {
      if (!base.starts_with('/')) continue;
      for (const std::string& path : expand_pattern(system.tree(), base + pattern.substr(slash))) {
        const auto real = system.tree().resolve(path);
        if (real && system.tree().node(*real).kind == NodeKind::file && system.is_visible(*real))
          return *real;
      }
    }
  }
  return "";
}

std::string loaded_library(const std::string& stem, const System& system,
                           const std::vector<const LoadRoot*>& load_roots) {
  for (const LoadRoot* load_root : load_roots) {
    for (const Dependency& dependency : load_root->dependencies) {
      if (dependency.to && library_stem(dependency.name) == stem)
        return system.file(*dependency.to).real_path;
    }
  }
  return "";
}

}  // namespace

CompilerUse find_compiler(const Compiler& compiler, const System& system, const Strings& sites,
                          const std::vector<const LoadRoot*>& load_roots) {
  std::string real =
      compiler.library.empty() ? "" : loaded_library(compiler.library, system, load_roots);
  if (real.empty()) real = first_existing(compiler, system, sites);
  CompilerUse use{compiler.key, system.shown_path(real)};
  if (real.empty() || compiler.is_data) return use;
  use.version = system.analyze(real, RecordPart::compiler_version).record.version;
  const auto named = soname_version(base_name(real));
  if (!use.version && named && named->size() > 2) use.version = named->first(2);
  return use;
}

}  // namespace imgcheck
