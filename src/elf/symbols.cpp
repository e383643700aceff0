#include "elf/symbols.hpp"

#include "elf/dynamic_section.hpp"

namespace imgcheck {
namespace {

constexpr std::uint16_t kVersionMask = 0x7fff;
constexpr std::size_t kBulkRead = 1 << 16;
constexpr std::uint64_t kMostSymbols = 8'000'000;
constexpr std::uint64_t kMostVersions = 4096;

std::uint64_t key_of(std::uint32_t hash, std::uint16_t version) {
  return std::uint64_t{hash} << 16U | version;
}

/// One of the tables that the dynamic section points at.
class Table {
 public:
  Table(const ElfFile& elf, std::optional<Range> range)
      : window_(elf.file(), range.value_or(Range())) {}

  std::uint64_t size() const { return window_.range().size; }
  bool exists() const { return size() > 0; }
  template <typename T>
  T at(std::uint64_t offset) {
    return load<T>(window_.at(window_.range().offset + offset, sizeof(T), kBulkRead), 0);
  }

 private:
  ByteWindow window_;
};

/// The symbols from `first_hashed` on are the exports, and `hashes` has one for each.
struct Layout {
  std::uint64_t first_hashed = 0;
  std::vector<std::uint32_t> hashes;
};

/// In the file, the low bit of a hash gives way to a mark for the end of its chain, which would
/// make "f_v2" and "f_v3" alike. The number of the chain's bucket, the hash's remainder, tells that
/// bit.
Layout read_gnu_layout(Table& table) {
  const auto buckets = table.at<std::uint32_t>(0);
  const std::uint64_t buckets_at = 16 + std::uint64_t{table.at<std::uint32_t>(8)} * 8;
  Layout layout{table.at<std::uint32_t>(4)};
  std::vector<std::pair<std::uint32_t, std::uint32_t>> chains;
  for (std::uint32_t bucket = 0; bucket < std::min<std::uint64_t>(buckets, kMostSymbols);
       ++bucket) {
    if (const auto first = table.at<std::uint32_t>(buckets_at + std::uint64_t{bucket} * 4);
        first != 0)
      chains.emplace_back(first, bucket);
  }
  if (!std::is_sorted(chains.begin(), chains.end())) std::sort(chains.begin(), chains.end());
  for (const auto& [first, bucket] : chains) {
    if (first != layout.first_hashed + layout.hashes.size())
      throw FormatError("the chains of its hash table do not follow each other");
    for (std::uint32_t stored = 0; (stored & 1U) == 0 && layout.hashes.size() < kMostSymbols;) {
      stored = table.at<std::uint32_t>(buckets_at + (buckets + layout.hashes.size()) * 4);
      const std::uint32_t even = stored & ~1U;
      layout.hashes.push_back(even % buckets == bucket ? even : even | 1U);
    }
  }
  // With a single bucket the low bit cannot be recovered, so those few names are read from the
  // string table.
  if (buckets == 1) return {layout.first_hashed + layout.hashes.size()};
  return layout;
}

Layout read_layout(const ElfFile& elf, const DynamicSection& dynamic) {
  Layout layout;
  if (Table table(elf, dynamic.table(DT_GNU_HASH)); table.exists()) {
    layout = read_gnu_layout(table);
  } else if (Table old(elf, dynamic.table(DT_HASH)); old.exists()) {
    layout.first_hashed = old.at<std::uint32_t>(4);
  }
  // With no exports, the GNU table does not tell how many imports there are.
  if (const Section* section = elf.section(".dynsym");
      section != nullptr && layout.hashes.empty()) {
    layout.first_hashed = section->range.size / sizeof(Elf64_Sym);
  }
  if (layout.first_hashed + layout.hashes.size() >= kMostSymbols)
    throw FormatError("it claims 8 million dynamic symbols or more");
  return layout;
}

}  // namespace

class SymbolReader {
 public:
  SymbolReader(const ElfFile& elf, Symbols& out)
      : elf_(elf), dynamic_(elf), versions_(elf, dynamic_.table(DT_VERSYM)), out_(out) {}

  void run() {
    read_definitions();
    read_needs();
    const Layout layout = read_layout(elf_, dynamic_);
    read_unhashed(layout.first_hashed);
    out_.exports_.reserve(layout.hashes.size());
    for (std::size_t index = 0; index < layout.hashes.size(); ++index) {
      out_.exports_.push_back(
          key_of(layout.hashes[index], version_of(layout.first_hashed + index)));
    }
    std::sort(out_.exports_.begin(), out_.exports_.end());
  }

 private:
  std::uint16_t version_of(std::uint64_t symbol) {
    return versions_.exists() ? versions_.at<std::uint16_t>(symbol * 2) & kVersionMask : 0;
  }

  void read_definitions() {
    Table table(elf_, dynamic_.table(DT_VERDEF));
    std::uint64_t at = 0;
    for (std::uint64_t count = 0; table.exists() && count < kMostVersions; ++count) {
      const auto definition = table.at<Elf64_Verdef>(at);
      out_.versions_[definition.vd_ndx] =
          dynamic_.string_at(table.at<Elf64_Verdaux>(at + definition.vd_aux).vda_name);
      if (definition.vd_next == 0) break;
      at += definition.vd_next;
    }
  }

  void read_needs() {
    Table table(elf_, dynamic_.table(DT_VERNEED));
    std::uint64_t count = 0;
    for (std::uint64_t at = 0; table.exists() && ++count < kMostVersions;) {
      const auto need = table.at<Elf64_Verneed>(at);
      const std::string library = dynamic_.string_at(need.vn_file);
      std::uint64_t aux_at = at + need.vn_aux;
      for (int index = 0; index < need.vn_cnt && ++count < kMostVersions; ++index) {
        const auto aux = table.at<Elf64_Vernaux>(aux_at);
        const std::string& version = needed_[aux.vna_other & kVersionMask] =
            dynamic_.string_at(aux.vna_name);
        if ((aux.vna_flags & VER_FLG_WEAK) == 0) out_.version_needs_.push_back({version, library});
        aux_at += aux.vna_next;
      }
      if (need.vn_next == 0) break;
      at += need.vn_next;
    }
  }

  /// Marks those of the first `count` symbols that are called through the procedure linkage table.
  std::vector<bool> find_lazy_symbols(std::uint64_t count) {
    std::vector<bool> is_lazy(count);
    const bool binds_now = dynamic_.value(DT_BIND_NOW) ||
                           (dynamic_.value(DT_FLAGS).value_or(0) & DF_BIND_NOW) != 0 ||
                           (dynamic_.value(DT_FLAGS_1).value_or(0) & DF_1_NOW) != 0;
    Table table(elf_, binds_now ? std::nullopt : dynamic_.table(DT_JMPREL));
    const std::uint64_t size = std::min(dynamic_.value(DT_PLTRELSZ).value_or(0), table.size());
    for (std::uint64_t at = 0; at + sizeof(Elf64_Rela) <= size; at += sizeof(Elf64_Rela)) {
      if (const auto index = ELF64_R_SYM(table.at<Elf64_Rela>(at).r_info); index < count)
        is_lazy[index] = true;
    }
    return is_lazy;
  }

  void read_unhashed(std::uint64_t count) {
    Table table(elf_, dynamic_.table(DT_SYMTAB));
    const std::vector<bool> is_lazy = find_lazy_symbols(count);
    std::vector<std::tuple<Elf64_Sym, std::uint16_t, bool>> symbols;
    for (std::uint64_t index = 1; index < count; ++index) {
      const auto symbol = table.at<Elf64_Sym>(index * sizeof(Elf64_Sym));
      const auto binding = ELF64_ST_BIND(symbol.st_info);
      if (binding == STB_LOCAL || (binding == STB_WEAK && symbol.st_shndx == SHN_UNDEF)) continue;
      symbols.emplace_back(symbol, version_of(index), is_lazy[index]);
    }
    // In the order of the string table, so that neighbours come with one read.
    std::ranges::sort(symbols, {},
                      [](const auto& one) { return std::get<Elf64_Sym>(one).st_name; });
    for (const auto& [symbol, version, binds_lazily] : symbols) {
      std::string name = dynamic_.string_at(symbol.st_name);
      if (symbol.st_shndx != SHN_UNDEF) {
        out_.exports_.push_back(key_of(gnu_hash(name), version));
      } else if (!name.empty()) {
        out_.imports_.push_back({std::move(name), needed_[version], binds_lazily});
      }
    }
  }

  const ElfFile& elf_;
  DynamicSection dynamic_;
  Table versions_;
  std::map<std::uint16_t, std::string> needed_;
  Symbols& out_;
};

Symbols::Symbols(const ElfFile& elf) { SymbolReader(elf, *this).run(); }

std::uint32_t gnu_hash(std::string_view name) {
  std::uint32_t hash = 5381;
  for (const char c : name) hash = hash * 33 + static_cast<unsigned char>(c);
  return hash;
}

bool Symbols::exports(const Import& wanted, std::uint32_t hash_of_name) const {
  const std::uint64_t key = key_of(hash_of_name, 0);
  for (auto it = std::lower_bound(exports_.begin(), exports_.end(), key);
       it != exports_.end() && *it >> 16U == key >> 16U; ++it) {
    const auto index = static_cast<std::uint16_t>(*it);
    const auto version = versions_.find(index);
    // Index 1 is the file's base version, which its unversioned symbols have.
    if (wanted.version.empty() || index <= 1 || version == versions_.end() ||
        version->second == wanted.version)
      return true;
  }
  return false;
}

bool Symbols::defines(const std::string& version) const {
  return versions_.empty() ||
         std::any_of(versions_.begin(), versions_.end(),
                     [&](const auto& entry) { return entry.second == version; });
}

void for_each_export(const ElfFile& elf, const std::function<bool(std::string_view)>& wanted,
                     const std::function<void(std::string_view, std::string_view)>& sink) {
  DynamicSection dynamic(elf);
  const Layout layout = read_layout(elf, dynamic);
  Table table(elf, dynamic.table(DT_SYMTAB));
  for (std::uint64_t index = 1; index < layout.first_hashed + layout.hashes.size(); ++index) {
    const auto symbol = table.at<Elf64_Sym>(index * sizeof(Elf64_Sym));
    const auto bytes = symbol.st_shndx != SHN_UNDEF && symbol.st_size <= 32
                           ? elf.bytes_at(symbol.st_value)
                           : std::nullopt;
    if (!bytes) continue;
    if (const std::string name = dynamic.string_at(symbol.st_name); wanted(name)) {
      sink(name, elf.file().read({bytes->offset, std::min(bytes->size, symbol.st_size)}));
    }
  }
}

}  // namespace imgcheck
