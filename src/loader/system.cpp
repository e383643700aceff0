#include "loader/system.hpp"

#include "loader/library_cache.hpp"
#include "util/parallel.hpp"
#include "util/path.hpp"

namespace imgcheck {
namespace {

/// The directories that are built into the loader, which differ between Debian and the others.
Strings default_directories_of(const Tree& tree, Cpu cpu) {
  const std::string triplet = std::string(name_of(cpu)) + "-linux-gnu";
  const auto has_multiarch = [&](const std::string& name) {
    return tree.resolve("/lib/" + triplet + name) || tree.resolve("/usr/lib/" + triplet + name);
  };
  // An installer may leave Debian's directory in any root, so the place of the C library decides.
  if (has_multiarch(tree.resolve("/lib64/libc.so.6") ? "/libc.so.6" : "")) {
    return {"/lib/" + triplet, "/usr/lib/" + triplet, "/lib", "/usr/lib"};
  }
  return {"/lib64", "/usr/lib64", "/lib", "/usr/lib"};
}

Candidate fatal(std::string cause) { return {Candidate::Status::fatal, 0, std::move(cause)}; }

}  // namespace

System::System(const Source& source, const Inventory& inventory, const FileReader& reader,
               unsigned jobs)
    : source_(source),
      inventory_(inventory),
      reader_(reader),
      jobs_(jobs),
      cpu_(inventory.cpu.value_or(kThisCpu)) {
  for (std::size_t index = 0; index < inventory.files.size(); ++index)
    by_real_path_.emplace(inventory.files[index].real_path, index);
  if (is_loose_files()) return;
  defaults_ = default_directories_of(tree(), cpu_);
  cache_ = parse_library_cache(tree().read("/etc/ld.so.cache").value_or(""), cpu_);
}

void System::assume(CacheState cache) {
  rebuilt_ = cache != CacheState::as_found;
  configured_.clear();
  if (!rebuilt_) return;
  const bool has_configuration = tree().resolve("/etc/ld.so.conf").has_value();
  // CDI makes up for an ld.so.conf that is missing.
  configured_ = configured_directories(tree(), reader_,
                                       has_configuration || cache == CacheState::driver_first
                                           ? "/etc/ld.so.conf"
                                           : "/etc/ld.so.conf.d/*.conf");
  would_driver_first_differ_ = !has_configuration && !configured_.empty();
  if (cache == CacheState::driver_first)
    configured_.insert(configured_.begin(), driver_directory());
}

bool System::is_visible(const std::string& real_path) const {
  return !is_loose_files() || by_real_path_.contains(real_path) ||
         std::any_of(source_.starts.begin(), source_.starts.end(),
                     [&](const std::string& start) { return is_within(real_path, start); });
}

const File& System::file(std::size_t index) const {
  const std::size_t scanned = inventory_.files.size();
  return index < scanned ? inventory_.files[index] : new_files_[index - scanned];
}

std::vector<File> System::take_new_files() {
  return {std::make_move_iterator(new_files_.begin()), std::make_move_iterator(new_files_.end())};
}

Candidate System::examine(const std::string& path) {
  const auto real = tree().resolve(path);
  if (!real || !is_visible(*real)) return {};
  const auto known = by_real_path_.find(*real);
  if (known == by_real_path_.end()) return read_new(path, *real);
  const Binary& binary = *file(known->second).binary;
  if (binary.size < sizeof(Elf64_Ehdr) && !binary.problem.empty()) return fatal("file too short");
  if (binary.cpu && *binary.cpu != cpu_) return {};
  // A damaged library counts as found: the report names it as unreadable.
  if (!binary.loadable() && binary.problem.empty()) return fatal("invalid ELF header");
  return {Candidate::Status::usable, known->second, ""};
}

Candidate System::read_new(const std::string& path, const std::string& real) {
  if (tree().node(real).kind != NodeKind::file)
    return fatal("cannot read file data: it is not a file");
  const Lookup header = analyze(real, RecordPart::elf_header);
  // The loader, too, goes on past a file that it may not open.
  if (header.status == Lookup::Status::unreadable) return {};
  if (tree().node(real).size < sizeof(Elf64_Ehdr)) return fatal("file too short");
  if (!header.record.elf_header) return fatal("invalid ELF header");
  if (header.record.elf_header->cpu != cpu_) return {};
  by_real_path_.emplace(real, inventory_.files.size() + new_files_.size());
  new_files_.push_back(
      {.display_path = shown_path(real),
       .path = real,
       .real_path = real,
       .binary = std::make_shared<const Binary>(analyze(real, RecordPart::code).record.binary)});
  return examine(path);
}

const Symbols* System::symbols_at(const std::string& real) {
  const auto [place, is_new] = symbols_.try_emplace(real);
  std::optional<Symbols>& symbols = place->second;
  if (is_new) symbols = analyze(real, RecordPart::symbols).record.symbols;
  return symbols ? &*symbols : nullptr;
}

const Symbols* System::symbols(std::size_t index) { return symbols_at(file(index).real_path); }

void System::read_symbols(const std::vector<std::size_t>& indexes) {
  std::vector<decltype(symbols_)::iterator> unread;
  for (const std::size_t index : indexes) {
    if (const auto [place, is_new] = symbols_.try_emplace(file(index).real_path); is_new)
      unread.push_back(place);
  }
  parallel_for(unread.size(), jobs_, [&](std::size_t index) {
    unread[index]->second = analyze(unread[index]->first, RecordPart::symbols).record.symbols;
  });
}

bool System::would_export(const std::string& path, const Import& wanted) {
  const auto real = tree().resolve(path);
  const Symbols* table = real ? symbols_at(*real) : nullptr;
  if (table == nullptr) return false;
  return wanted.name.empty() ? table->defines(wanted.version) : table->exports(wanted);
}

std::optional<Version> System::compiler_version(const std::string& real_path) {
  const auto [place, is_new] = compiler_versions_.try_emplace(real_path);
  if (is_new) place->second = analyze(real_path, RecordPart::compiler_version).record.version;
  return place->second;
}

const Strings& System::expand(const std::string& pattern) {
  const auto [place, is_new] = expansions_.try_emplace(pattern);
  if (is_new) place->second = expand_pattern(tree(), pattern);
  return place->second;
}

/// What ldconfig would enter for `name` from one directory. It makes the link of that name itself,
/// to the highest version whose soname it is.
std::optional<std::string> System::indexed_in(const std::string& directory,
                                              const std::string& name) {
  const Strings& names = tree().list(directory);
  const std::string stem = name.substr(0, name.find(".so")) + ".so";
  std::multimap<Version, std::string, std::greater<>> versions;
  for (auto it = std::lower_bound(names.begin(), names.end(), stem);
       it != names.end() && it->starts_with(stem); ++it) {
    const std::string path = join_path(directory, *it);
    if (*it == name && examine(path).status == Candidate::Status::usable) return path;
    if (it->starts_with(name + "."))
      versions.emplace(Version::parse(it->substr(stem.size() + 1)).value_or(Version()), path);
  }
  for (const auto& [version, path] : versions) {
    const Candidate candidate = examine(path);
    if (candidate.status == Candidate::Status::usable &&
        file(candidate.file).binary->dynamic.soname == name)
      return path;
  }
  return std::nullopt;
}

Strings System::tuned_levels() {
  if (cpu_ != Cpu::x86_64) return {};
  const auto has_older_glibc = [&](const std::string& directory) {
    const std::string libc = directory + "/libc.so.6";
    return tree().resolve(libc) && !would_export(libc, {"", "GLIBC_2.33"});
  };
  if (std::ranges::any_of(defaults_, has_older_glibc)) return {};
  return {kTunedLevels.begin(), kTunedLevels.end()};
}

const Strings& System::tuned_directories(const std::string& directory) {
  const auto [place, is_new] = tuned_.try_emplace(directory);
  if (is_new && tree().resolve(directory + "/glibc-hwcaps")) {
    for (const std::string& level : tuned_levels()) place->second.push_back(directory + level);
  }
  return place->second;
}

std::optional<std::pair<std::string, SearchStep>> System::look_up_rebuilt(const std::string& name) {
  const std::vector<SearchPlace> places = system_places(name);
  // In the cache, a tuned copy in any directory precedes every plain one.
  for (std::size_t level = 0; level < kTunedLevels.size(); ++level) {
    for (const SearchPlace& place : places) {
      const Strings& tuned = tuned_directories(place.directory);
      if (const auto path = tuned.empty() ? std::nullopt : indexed_in(tuned[level], name))
        return {{*path, place.search_step}};
    }
  }
  for (const SearchPlace& place : places) {
    if (const auto path = indexed_in(place.directory, name)) return {{*path, place.search_step}};
  }
  return std::nullopt;
}

std::optional<std::pair<std::string, SearchStep>> System::look_up(const std::string& name) {
  if (!rebuilt_) {
    const auto cached = cache_.find(name);
    if (cached == cache_.end()) return std::nullopt;
    return {{cached->second.front(), SearchStep::cache}};
  }
  auto found = look_up_rebuilt(name);
  const Strings& beside_driver = tree().list(driver_directory());
  const auto rival = std::ranges::lower_bound(beside_driver, name);
  if (found && rival != beside_driver.end() && rival->starts_with(name) &&
      tree().resolve(join_path(driver_directory(), *rival)) != tree().resolve(found->first))
    would_driver_first_differ_ = true;
  return found;
}

std::vector<SearchPlace> System::system_places(const std::string& name) {
  std::vector<SearchPlace> places;
  for (const std::string& directory : configured_)
    places.push_back({directory, SearchStep::configuration});
  if (const auto cached = cache_.find(name); cached != cache_.end() && !rebuilt_) {
    places.push_back({std::string(parent_path(cached->second.front())), SearchStep::cache});
  }
  for (const std::string& directory : defaults_) places.push_back({directory, SearchStep::system});
  return places;
}

}  // namespace imgcheck
