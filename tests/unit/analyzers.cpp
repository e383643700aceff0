// A new kind of file is one analyzer, which then works in a directory and in an archive alike.
#include "catalog/classifier.hpp"
#include "locate/locate.hpp"
#include "scan/scanner.hpp"
#include "support/inventory_builder.hpp"
#include "support/sandbox.hpp"

using namespace testing;

namespace {

/// A made-up kind of file: the word BOX, and then a compute capability.
imgcheck::Analyzer box_analyzer() {
  return {imgcheck::RecordPart::code,
          [](const imgcheck::AnalyzedFile& file, imgcheck::FileRecord& record) {
            record.binary.engine = {.capabilities = {std::stoi(file.bytes.read({3, 2}))}};
          },
          [](std::string_view /*name*/, std::string_view head) { return head.starts_with("BOX"); }};
}

imgcheck::FileReader reader_with_boxes() {
  std::vector<imgcheck::Analyzer> analyzers = imgcheck::built_in_analyzers();
  analyzers.push_back(box_analyzer());
  return imgcheck::FileReader(imgcheck::make_classifier(built_in_matrix()), {},
                              imgcheck::Purpose::verdict, analyzers);
}

imgcheck::Source open_with(const imgcheck::FileReader& reader, const std::string& path) {
  return imgcheck::locate(path, {.capture = reader}).open(imgcheck::kThisCpu);
}

std::string archive_of(const Sandbox& box, const Sandbox& elsewhere) {
  must_run({"tar", "-C", box.path(), "-cf", elsewhere.path("all.tar"), "."});
  return elsewhere.path("all.tar");
}

}  // namespace

TEST_CASE("what an analyzer finds joins the inventory, from a directory and from an archive") {
  const Sandbox box;
  const Sandbox elsewhere;
  box.write("a.box", "BOX80");
  const imgcheck::FileReader reader = reader_with_boxes();
  for (const std::string& path : {box.path(), archive_of(box, elsewhere)}) {
    imgcheck::Source source = open_with(reader, path);
    const imgcheck::Inventory inventory = imgcheck::scan(source, reader, 1);
    REQUIRE(inventory.files.size() == 1);
    CHECK(inventory.files[0].display_path == "a.box");
    CHECK(inventory.files[0].binary->engine.value_or(imgcheck::Engine()).capabilities ==
          std::vector{80});
  }
}

TEST_CASE("a look-up in an archive tells what is absent from what was not captured") {
  using imgcheck::RecordPart;
  using Status = imgcheck::Lookup::Status;
  const Sandbox box;
  const Sandbox elsewhere;
  box.library("lib.so", "sm_80");
  box.write("notes.txt", "Cuda compilation tools, release 12.4, V12.4.1");
  box.write("key", "/K7MDENGbPxRfiCYEXAMPLE/KEY\n");
  const imgcheck::FileReader reader = reader_with_boxes();
  const imgcheck::Source source = open_with(reader, archive_of(box, elsewhere));
  CHECK(reader.look_up(*source.tree, "/lib.so", RecordPart::symbols).status == Status::found);
  CHECK(reader.look_up(*source.tree, "/notes.txt", RecordPart::symbols).status == Status::absent);
  CHECK(source.tree->not_captured().empty());
  CHECK(reader.look_up(*source.tree, "/notes.txt", RecordPart::compiler_version).status ==
        Status::not_captured);
  CHECK(reader.look_up(*source.tree, "/key", RecordPart::loader_configuration).status ==
        Status::not_captured);
  CHECK(source.tree->not_captured().size() == 2);
}

TEST_CASE("a reader that remembers code reads a file once for all the scans that ask") {
  const Sandbox box;
  box.write("a.box", "BOX80");
  const imgcheck::FileReader reader = reader_with_boxes();
  const imgcheck::FileReader remembering = reader.remembering_code();
  const auto capabilities_by = [&](const imgcheck::FileReader& one) {
    imgcheck::Source source = open_with(one, box.path());
    const imgcheck::Inventory inventory = imgcheck::scan(source, one, 2);
    return inventory.files.at(0).binary->engine.value_or(imgcheck::Engine()).capabilities;
  };
  CHECK(capabilities_by(remembering) == std::vector{80});
  box.write("a.box", "BOX90");
  CHECK(capabilities_by(remembering) == std::vector{80});
  CHECK(capabilities_by(reader) == std::vector{90});
}
