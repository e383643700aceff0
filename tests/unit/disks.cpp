// scripts/write-guest-disk had Linux itself write this disk.
#include "disk/machine.hpp"
#include "source/directory_tree.hpp"
#include "support/product.hpp"
#include "util/format.hpp"

using namespace testing;

TEST_CASE("fragments, holes, large directories and long links are read on ext4 and XFS in LVM") {
  const Sandbox box;
  must_run({"tar", "-xf", source_path("tests/data/guest-disks/clean.tar.xz"), "-C", box.path()});
  const auto disk = std::make_shared<imgcheck::OpenFile>(
      imgcheck::DirectoryTree(box.path()).open_file("/disk.raw"));
  const imgcheck::Source machine = imgcheck::open_machine(disk, {}, std::chrono::seconds(60));

  std::string fragments;
  for (std::size_t block = 0; block < 6000; block += 2) {
    fragments.resize(block * 4096);
    fragments += imgcheck::text("block {}", block);
  }
  for (const std::string top : {"/", "/opt/"}) {
    CHECK((machine.tree->read(top + "long-link") == fragments));
    CHECK((machine.tree->read(top + "reserved") == std::string(1 << 20, '\0')));
    CHECK(machine.tree->list(top + "many").size() == 1000);
    CHECK(machine.tree->resolve(top + "many/file-1499").has_value());
  }
  REQUIRE(machine.unchecked.size() == 1);
  CHECK(machine.unchecked.front().reason ==
        "it is a striped volume of LVM, and only linear ones are read");
}
