// Programs that use a GPU and hold no fatbin, and builds for ROCm.
#include "support/root.hpp"

using namespace testing;

TEST_CASE("PTX and cubins that a program embeds by themselves are judged") {
  const Sandbox box;
  const std::string zero(1, '\0');
  const std::string with_ptx =
      box.build("ptx.so", {.embedded = {ptx("80", "8.8") + zero}, .needed = {"libcuda.so.1"}});
  CHECK(check(with_ptx, "h100").coverage() == "jit");
  CHECK(check(with_ptx, "h100,driver=535").problems() == "error:ptx-too-new");
  CHECK(check(with_ptx, "t4").problems() == "error:no-kernel-image");
  const std::string with_cubins =
      box.build("cubins.so", {.embedded = {cubin("75"), cubin("80")}, .strings = {"libcuda.so"}});
  CHECK(check(with_cubins, "t4").verdict() == "pass");
  CHECK(check(with_cubins, "l4").verdict() == "pass");
  CHECK(check(with_cubins, "h100").problems() == "error:no-kernel-image");
  CHECK_HAS(imgcheck_run({"list", with_cubins}).out, "sm_75");
}

TEST_CASE("embedded PTX ends with its last function, even when no null follows it") {
  const Sandbox box;
  std::string module = ptx("80", "8.8");
  module.erase(0, module.find(".version"));
  module.pop_back();
  const auto listed_size = [&](const std::string& following) {
    const std::string library =
        box.build("lib.so", {.embedded = {module + following + '\0'}, .needed = {"libcuda.so.1"}});
    const auto listing =
        nlohmann::json::parse(imgcheck_run({"list", "-v", "--format=json", library}).out);
    return listing["files"][0]["containers"][0]["entries"][0]["size"].get<std::size_t>();
  };
  CHECK(listed_size("\nanother string, {with} braces") == module.size());
  const std::string directive = "\n.global .u32 counter;\n";
  CHECK(listed_size(directive) == module.size() + directive.size());
}

TEST_CASE("a template of PTX is no kernel") {
  const Sandbox box;
  const std::string library = box.build(
      "lib.so",
      {.embedded = {".version 7.0\n.target sm_%d\n.entry k"}, .needed = {"libcuda.so.1"}});
  CHECK(check(library, "t4").verdict() == "pass");
}

TEST_CASE("a program that only calls the driver is not told to install a CUDA build") {
  const Root root;
  root.add(kSystem + "/libavcodec.so.60", {.strings = {"libcuda.so.1"}});
  const ElfRecipe program{
      .strings = {"libcuda.so.1"}, .source = "int main(void) { return 0; }", .flags = {}};
  root.build(kSite + "/video/player", program);
  root.package("video", "1.0", "video");
  CHECK(check(Sandbox().build("mine", program), "a100").verdict() == "pass");
  CHECK(root.check().problems() == "error:no-gpu-code");
  root.add("app/lib.so", {.needed = {"libcuda.so.1"}});
  CHECK(root.check().verdict() == "pass");
  CHECK_HAS(root.check().message("no-gpu-code"), "calls libcuda.so.1");
  CHECK(root.check("a100,runtime=gke").problems() == "error:driver-not-reachable");
}

TEST_CASE("a ROCm build is named as one, unless it comes with a build for CUDA") {
  const Root root;
  const Library hip{.source = R"(__attribute__((section(".hip_fatbin"))) char code[] = "a";)"};
  root.add("opt/plugins/libhip_plugin.so", hip);
  CHECK_HAS(root.check().message("no-gpu-code"), "libhip_plugin.so is a ROCm build");
  root.add(kSite + "/both/_rocm.so", hip);
  root.add(kSite + "/both/_cuda.so", {.code = "sm_80"});
  root.package("both", "1.0", "both");
  CHECK(root.check().verdict() == "pass");
  root.add(kSite + "/cupy/_core.so", {.needed = {"libamdhip64.so.5"}});
  root.package("cupy-rocm-5-0", "13.3.0", "cupy");
  CHECK(root.check().problems() == "error:no-gpu-code");
  CHECK_HAS(root.check().message("no-gpu-code"), "cupy-rocm-5-0 13.3.0 is a ROCm build");
}
