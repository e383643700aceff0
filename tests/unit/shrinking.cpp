#include <doctest/doctest.h>
#include <unistd.h>

#include "scan/file_reader.hpp"
#include "source/directory_tree.hpp"
#include "support/fatbins.hpp"
#include "support/product.hpp"
#include "support/sandbox.hpp"

using namespace testing;

TEST_CASE("a file that shrinks after it was opened is named as unreadable") {
  const Sandbox box;
  const std::string path = box.library("lib.so", "sm_80");
  const imgcheck::OpenFile file = imgcheck::DirectoryTree("/").open_file(path);
  const auto problem = [&] {
    return imgcheck::FileReader::for_listing()
        .analyze(path, file, imgcheck::RecordPart::code)
        .record.binary.problem;
  };
  REQUIRE(problem().empty());
  for (const int size : {9000, 600, 0}) {
    REQUIRE(truncate(path.c_str(), size) == 0);
    CHECK_FALSE(problem().empty());
  }
}
