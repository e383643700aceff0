// qemu would open whatever a header names, so each format's header is looked at before it gets the
// file.
#include "disk/disk_file.hpp"

#include "disk/file_system.hpp"
#include "stream/stream.hpp"
#include "util/format.hpp"

namespace imgcheck {
namespace {

/// Gives the name of qemu's driver, and none for a raw disk.
std::string driver_for(std::string_view head) {
  if (head.starts_with("QFI\xfb")) return "qcow2";
  if (head.starts_with("conectix")) return "vpc";
  if (head.starts_with("vhdxfile")) return "vhdx";
  return head.starts_with("KDMV") || head.starts_with("# Disk DescriptorFile") ? "vmdk" : "";
}

[[noreturn]] void refuse_other_file(std::string_view what) {
  throw Error(
      text("it names {}, and imgcheck opens no file that a disk names; if you trust it, make one "
           "file of it with qemu-img convert",
           what));
}

void check_qcow2(std::string_view head) {
  constexpr std::uint64_t kHasDataFile = 4;
  const auto version = load_big_endian<std::uint32_t>(head, 4);
  if (load_big_endian<std::uint64_t>(head, 8) != 0) refuse_other_file("a backing file");
  if (version >= 3 && (load_big_endian<std::uint64_t>(head, 72) & kHasDataFile) != 0)
    refuse_other_file("a data file");
  if (load_big_endian<std::uint32_t>(head, 32) != 0) throw Error("it is an encrypted qcow2 file");
}

void check_vmdk(std::string_view head) {
  // A header with no capacity only wraps a descriptor.
  if (!head.starts_with("KDMV") || load<std::uint64_t>(head, 12) == 0)
    refuse_other_file("extents in other files");
  if (contains(head, "parentFileNameHint")) refuse_other_file("a parent disk");
}

void check_vhd(std::string_view head) {
  constexpr std::uint32_t kDifferencing = 4;
  if (load_big_endian<std::uint32_t>(head, 60) == kDifferencing) refuse_other_file("a parent disk");
}

}  // namespace

bool starts_disk(std::string_view head) {
  const Superblock super = Superblock::of(head);
  // The magic number of ext4 is only two bytes, so its block size has to make sense too.
  const bool is_file_system = super.kind == Superblock::kExt4 ? load<std::uint32_t>(head, 1048) <= 6
                                                              : super.may_hold_programs();
  return !driver_for(head).empty() || has_partition_table(head) || starts_physical_volume(head) ||
         is_file_system;
}

SharedBytes open_disk_file(OpenFile file, const DiskSettings& settings) {
  const std::string head = file.head(Superblock::kHeadSize);
  const std::string driver = driver_for(head);
  // A fixed VHD is a raw disk with a footer.
  if (driver.empty()) return std::make_shared<OpenFile>(std::move(file));
  if (driver == "qcow2") check_qcow2(head);
  if (driver == "vmdk") check_vmdk(head);
  if (driver == "vpc") check_vhd(head);
  return open_through_qemu(std::move(file), driver, settings);
}

}  // namespace imgcheck
