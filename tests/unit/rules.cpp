// What findings hold as data.
#include "judge/alike_findings.hpp"
#include "judge/driver_search.hpp"
#include "judge/waivers.hpp"
#include "machine/spec.hpp"
#include "support/inventory_builder.hpp"

using namespace testing;
using imgcheck::DependencyKind;

namespace {

/// "error>warning warning>note"
std::string downgrades_of(const imgcheck::Finding& finding) {
  Strings steps;
  for (const imgcheck::Downgrade& one : finding.downgrades())
    steps.push_back(std::string(name_of(one.from)) + ">" + name_of(one.to));
  return imgcheck::join(steps, " ");
}

InventoryBuilder store_of_cubins(int count) {
  InventoryBuilder builder;
  builder.package("store", "1");
  for (int index = 0; index < count; ++index)
    builder.cubin("/store/" + std::to_string(index) + ".cubin", "sm_100a");
  return builder;
}

}  // namespace

TEST_CASE("a finding holds what was required and what was found") {
  const auto result = InventoryBuilder()
                          .library("/lib.so", {group_of("sm_80", {"kernel"}, "13.0")})
                          .against("a100,driver=570.86.15");
  REQUIRE(labels_of(result) == "error:driver-too-old");
  CHECK(text_of(result.findings[0].required) == "cuda=13.0 driver=580.65.06");
  CHECK(text_of(result.findings[0].found) == "driver=570.86.15");
  CHECK(result.findings[0].downgrades().empty());
}

TEST_CASE("each lowering of a severity is kept, with its reason") {
  const auto result = InventoryBuilder()
                          .package("ops", "1")
                          .library("/ops/main.so", {group_of("sm_70 sm_80")})
                          .library("/ops/side.so", {group_of("sm_80")})
                          .missing_dependency("libextra.so.1", DependencyKind::optional)
                          .against("a100");
  REQUIRE(labels_of(result) == "note:missing-library");
  CHECK(downgrades_of(result.findings[0]) == "error>warning warning>note");
  CHECK(result.findings[0].downgrades()[0].reason == "it is not the package's main library");
}

TEST_CASE("a library is not certain to be missing while a part of ld.so.conf is unread") {
  InventoryBuilder builder;
  builder.library("/lib.so", {group_of("sm_80")}).missing_dependency("libfoo.so.1");
  CHECK(labels_of(builder.against("a100")) == "error:missing-library");
  builder.inventory().unchecked.push_back(
      {"/opt/paths", imgcheck::UncheckedFile::kLoaderConfiguration});
  CHECK(labels_of(builder.against("a100")) == "warning:missing-library");
}

TEST_CASE("the search for drivers finds the gaps among them") {
  InventoryBuilder builder;
  builder.library("/lib.so", {group_of("sm_80", {"kernel"}, "11.8")})
      .variable("NVIDIA_REQUIRE_CUDA", "cuda>=12.6 brand=tesla,driver>=470,driver<471");
  const imgcheck::Judge judge(builder.inventory(), built_in_matrix(), imgcheck::Detail::verdict);
  const auto ranges =
      imgcheck::DriverSearch(judge, imgcheck::parse_target("a100", built_in_matrix()))
          .ranges_that_run();
  REQUIRE(ranges.size() == 2);
  CHECK(ranges[0].first.major() == 470);
  CHECK(ranges[0].last.major() == 470);
  CHECK(ranges[1].first.major() == 560);
  CHECK_FALSE(ranges[1].next.has_value());
}

TEST_CASE("many alike files are one finding, and all of them are still listed") {
  const auto result = store_of_cubins(100).against("h100");
  REQUIRE(labels_of(result) == "error:no-kernel-image");
  CHECK(result.findings[0].paths().size() == 100);
  CHECK(result.files.size() == 100);
  CHECK(store_of_cubins(7).against("h100").findings.size() == 7);
}

TEST_CASE("of alike files, each still has its own variant picked") {
  InventoryBuilder builder;
  builder.package("store", "1");
  for (const char name : std::string("abcdefghij")) {
    builder.cubin(std::string("/store/") + name + "_sm90.cubin", "sm_90");
    builder.cubin(std::string("/store/") + name + "_sm100.cubin", "sm_100");
  }
  CHECK(labels_of(builder.against("h100")) == "note:variant-passed-over");
  builder.cubin("/store/alone_sm100.cubin", "sm_100");
  CHECK(builder.against("h100").verdict() != imgcheck::Verdict::pass);
}

TEST_CASE("a waiver for some of the alike files covers those and no others") {
  auto result = store_of_cubins(100).against("h100");
  imgcheck::Waivers waivers;
  waivers.add_file("waivers", "[[waiver]]\npath = \"store/[0-9].cubin\"\nreason = \"unused\"",
                   "2026-01-01");
  waivers.apply(result, "built");
  REQUIRE(result.findings.size() == 2);
  CHECK(result.findings[0].is_problem());
  CHECK(result.findings[0].paths().size() == 90);
  CHECK(result.findings[1].waiver == "unused");
  CHECK(result.findings[1].paths().size() == 10);
}

TEST_CASE("equal findings about many libraries of a package are folded") {
  InventoryBuilder builder;
  builder.package("ops", "1").library("/ops/main.so", {group_of("sm_70 sm_80 sm_90")});
  for (const char name : std::string("abcdefghij"))
    builder.library(std::string("/ops/") + name + ".so", {group_of("sm_90")});
  builder.library("/ops/other.so", {group_of("sm_70")});
  auto result = builder.against("a100");
  imgcheck::fold_alike_findings(result.findings);
  REQUIRE(result.findings.size() == 2);
  CHECK(result.findings[0].paths().size() == 10);
  CHECK(result.findings[1].paths() == Strings{"/ops/other.so"});
}
