// Partition tables, as chapter 5 of the UEFI specification lays them out.
#include <isa-l/crc.h>

#include <algorithm>

#include "disk/volume.hpp"
#include "stream/stream.hpp"
#include "util/format.hpp"
#include "util/phrases.hpp"

namespace imgcheck {
namespace {

constexpr std::uint64_t kSector = 512;

struct MbrEntry {
  std::uint8_t type = 0;
  std::uint64_t first = 0;
  std::uint64_t sectors = 0;

  MbrEntry(std::string_view sector, std::size_t index)
      : type(load<std::uint8_t>(sector, 450 + 16 * index)),
        first(load<std::uint32_t>(sector, 454 + 16 * index)),
        sectors(load<std::uint32_t>(sector, 458 + 16 * index)) {}
  bool is_used() const { return type != 0 && sectors > 0; }
  bool is_extended() const { return type == 0x05 || type == 0x0f || type == 0x85; }
  bool protects_gpt() const { return type == 0xee; }
};

Volume make_partition(const SharedBytes& disk, std::size_t number, Range range,
                      const std::string& uuid) {
  if (!Range{0, disk->size()}.contains(range))
    throw Damage(text("it is cut short: it has {}, and partition {} ends at {}",
                      size_phrase(disk->size()), number, size_phrase(range.end())));
  Volume volume{text("partition {}", number),
                {"PARTUUID=" + uuid},
                std::make_shared<MappedBytes>(
                    disk, std::vector<Extent>{{0, range.offset, range.size}}, range.size)};
  // The disk that a machine boots from is its first.
  for (const char* device : {"sda", "vda", "xvda", "nvme0n1p"})
    volume.names.push_back(text("/dev/{}{}", device, number));
  return volume;
}

std::vector<Volume> mbr_partitions(const SharedBytes& disk, std::string_view mbr) {
  constexpr std::size_t kMostLogical = 128;
  std::vector<Volume> volumes;
  const auto add = [&](std::size_t number, std::uint64_t start, const MbrEntry& entry) {
    volumes.push_back(make_partition(disk, number,
                                     {(start + entry.first) * kSector, entry.sectors * kSector},
                                     text("{:08x}-{:02x}", load<std::uint32_t>(mbr, 440), number)));
  };
  for (std::size_t index = 0; index < 4; ++index) {
    const MbrEntry entry(mbr, index);
    if (!entry.is_used()) continue;
    if (!entry.is_extended()) {
      add(index + 1, 0, entry);
      continue;
    }
    // Each logical partition follows a table of its own, whose second entry leads to the next.
    std::uint64_t table = entry.first;
    for (std::size_t number = 5; number < kMostLogical; ++number) {
      const std::string sector = disk->read({table * kSector, kSector});
      if (MbrEntry(sector, 0).is_used()) add(number, table, MbrEntry(sector, 0));
      if (!MbrEntry(sector, 1).is_used()) break;
      table = entry.first + MbrEntry(sector, 1).first;
    }
  }
  return volumes;
}

std::uint32_t gpt_checksum(std::string_view bytes) {
  return crc32_gzip_refl(0, reinterpret_cast<const unsigned char*>(bytes.data()), bytes.size());
}

/// The first three fields of a GUID are little-endian.
std::string guid_text(std::string bytes) {
  for (const auto& [first, last] : {std::pair(0, 4), {4, 6}, {6, 8}})
    std::reverse(bytes.begin() + first, bytes.begin() + last);
  return uuid_text(bytes);
}

std::vector<Volume> gpt_partitions(const SharedBytes& disk) {
  constexpr std::uint64_t kEntrySize = 128;
  constexpr std::uint64_t kLargestTable = 1 << 17;
  const std::uint64_t sector = disk->read({kSector, 8}) == "EFI PART" ? kSector : 4096;
  const std::string header = disk->read({sector, kSector});
  const std::uint64_t entry_size = load<std::uint32_t>(header, 84);
  const std::uint64_t table_size = load<std::uint32_t>(header, 80) * entry_size;
  if (!header.starts_with("EFI PART") || entry_size < kEntrySize || table_size > kLargestTable)
    throw Damage("its GPT header is damaged");
  const std::string table = disk->read({load<std::uint64_t>(header, 72) * sector, table_size});
  if (gpt_checksum(table) != load<std::uint32_t>(header, 88))
    throw Damage("its GPT is damaged: the checksum is wrong");

  std::vector<Volume> volumes;
  for (std::uint64_t at = 0; at < table.size(); at += entry_size) {
    const std::string entry = table.substr(at, kEntrySize);
    if (entry.find_first_not_of('\0') >= 16) continue;
    const auto first = load<std::uint64_t>(entry, 32);
    const Range range{first * sector, (load<std::uint64_t>(entry, 40) + 1 - first) * sector};
    std::string label;
    for (std::size_t unit = 56; unit < kEntrySize && entry[unit] != '\0'; unit += 2)
      label += entry[unit];
    volumes.push_back(
        make_partition(disk, at / entry_size + 1, range, guid_text(entry.substr(16, 16))));
    volumes.back().names.push_back("PARTLABEL=" + label);
  }
  return volumes;
}

}  // namespace

bool has_partition_table(std::string_view head) {
  if (head.size() < kSector || load<std::uint16_t>(head, 510) != 0xaa55) return false;
  bool has_entry = false;
  for (std::size_t index = 0; index < 4; ++index) {
    // A boot sector has code where a table has the flag for "bootable".
    if ((load<std::uint8_t>(head, 446 + 16 * index) & 0x7fU) != 0) return false;
    has_entry = has_entry || MbrEntry(head, index).is_used();
  }
  return has_entry;
}

std::vector<Volume> partitions_of(const SharedBytes& disk) {
  const std::string mbr = disk->head(kSector);
  if (!has_partition_table(mbr))
    return {{"the disk", {"/dev/sda", "/dev/vda", "/dev/xvda", "/dev/nvme0n1"}, disk}};
  for (std::size_t index = 0; index < 4; ++index) {
    if (MbrEntry(mbr, index).protects_gpt()) return gpt_partitions(disk);
  }
  return mbr_partitions(disk, mbr);
}

}  // namespace imgcheck
