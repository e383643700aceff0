// Which fatbins are excused, and on what evidence.
#include "support/fatbins.hpp"
#include "support/inventory_builder.hpp"

using namespace testing;

namespace {

/// The coverage of a library of these groups, then the reason for each excuse.
std::string coverage_with_excuses(const std::vector<imgcheck::FatbinGroup>& groups,
                                  const std::string& target = "a100") {
  const imgcheck::FileResult file =
      InventoryBuilder().library("/lib.so", groups).against(target).files.at(0);
  std::string summary = name_of(file.coverage);
  for (const imgcheck::ExcusedFatbins& excused : file.excused)
    summary += std::string(" ") + name_of(excused.excuse);
  return summary;
}

imgcheck::FatbinGroup placed(imgcheck::Placement placement, imgcheck::FatbinGroup group) {
  group.placement = placement;
  return group;
}

const Strings kAbc = {"a", "b", "c"};

}  // namespace

TEST_CASE("every fatbin that cannot load and is not counted has its excuse listed") {
  using imgcheck::Placement;
  const auto general = group_of("sm_70 sm_80 sm_90", kernels_named("general", 20));
  auto named = group_of("sm_70", {"gemm_sm70"});
  named.is_named_for_target = true;
  CHECK(coverage_with_excuses({general}) == "native");
  CHECK(coverage_with_excuses({general, group_of("sm_52", {})}) == "native no-kernels");
  CHECK(coverage_with_excuses({general, group_of("sm_90")}) == "native for-newer-gpus");
  CHECK(coverage_with_excuses({group_of("sm_80 sm_100"), group_of("sm_90a")}, "b200") ==
        "native for-other-generations");
  CHECK(coverage_with_excuses({general, group_of("sm_70", {"general3"})}) ==
        "native kernels-load-elsewhere");
  CHECK(coverage_with_excuses({general, named}) == "native named-for-older-gpu");
  CHECK(coverage_with_excuses({general, group_of("sm_70", {"old"}), group_of("sm_80", {"new"})}) ==
        "native gpu-has-own-specialised-code");
  CHECK(coverage_with_excuses({general, placed(Placement::embedded, group_of("sm_60")),
                               placed(Placement::embedded, group_of("sm_70"))}) ==
        "native picked-by-program picked-by-program");
  CHECK(coverage_with_excuses({group_of("sm_70", kAbc), group_of("sm_80", kAbc)}) ==
        "native other-build-loads");
  CHECK(coverage_with_excuses({placed(Placement::linked, group_of("sm_70")),
                               placed(Placement::relocatable, group_of("sm_70 compute_70"))}) ==
        "jit relinked");
}

TEST_CASE("the worked example of docs/verdicts.md") {
  const std::vector groups = {group_of("sm_70 sm_80 sm_90", kAbc), group_of("sm_70", {"a", "b"}),
                              group_of("sm_60 sm_70", {"sort"}), group_of("sm_90a", {"wgmma"})};
  CHECK(coverage_with_excuses(groups, "a100") == "partial kernels-load-elsewhere for-newer-gpus");
  CHECK(coverage_with_excuses(groups, "h100") ==
        "native kernels-load-elsewhere gpu-has-own-specialised-code");
  CHECK(coverage_with_excuses(groups, "b200") == "none");
}

TEST_CASE("nothing is excused on a set of kernels that is only a sample") {
  CHECK(coverage_with_excuses({group_of("sm_70 sm_80", kAbc), sample_of("sm_70", kAbc)}) ==
        "partial");
  CHECK(coverage_with_excuses({sample_of("sm_70 sm_80", kAbc), group_of("sm_70", kAbc)}) ==
        "partial");
  CHECK(coverage_with_excuses({sample_of("sm_70", kAbc), sample_of("sm_80", kAbc)}) == "partial");
}

TEST_CASE("modules of one name are variants only when their whole sets of kernels are equal") {
  const auto with_second = [](const imgcheck::FatbinGroup& second) {
    return labels_of(InventoryBuilder()
                         .package("ops", "1")
                         .library("/ops/attn/_C.so", {group_of("sm_80 sm_90 sm_100", kAbc)})
                         .library("/ops/moe/_C.so", {second})
                         .against("a100"));
  };
  CHECK(with_second(group_of("sm_60 sm_70", kAbc)) == "note:variant-passed-over");
  CHECK(with_second(group_of("sm_60 sm_70", {"a", "route"})) == "warning:no-kernel-image");
  CHECK(with_second(sample_of("sm_60 sm_70", kAbc)) == "warning:no-kernel-image");
}
