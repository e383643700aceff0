// How much a finding matters, by the feature that it breaks, and how reports show features.
#include <nlohmann/json.hpp>

#include "support/root.hpp"

using namespace testing;

namespace {

/// PyTorch and Triton, with all that each of their features needs.
struct Torch : Root {
  Torch() {
    add_triton("12.4");
    add(kSite + "/torch/lib/libtorch_cuda_linalg.so", {.code = "sm_80 sm_90"});
    add_torch();
    package("torch", "2.5.1", "torch", {"triton"});
    add(kSystem + "/libnvrtc.so.12");
    add(kSystem + "/libnccl.so.2");
    uses({});
  }

  void remove(const std::string& relative) const { must_run({"rm", "-r", path(relative)}); }

  void add_vllm() const {
    add(kSite + "/vllm/_C.abi3.so", {.code = "sm_80 sm_90"});
    add(kSite + "/vllm/vllm_flash_attn/_vllm_fa3_C.abi3.so", {.code = "sm_90a"});
    package("vllm", "0.10.2", "vllm", {"torch"});
  }

  Ran run(const Strings& arguments) const {
    return imgcheck_run(arguments + Strings{"--root", path()});
  }
};

}  // namespace

TEST_CASE("a missing C compiler matters as much as what needs Triton") {
  const Torch root;
  CHECK(root.check().problems() == "");
  CHECK(root.check().feature("torch.compile") == "runs");
  root.remove("usr/bin/gcc");
  CHECK(root.check().problems() == "");
  CHECK(root.check().feature("torch.compile") == "broken");
  root.write(kSite + "/fused/__init__.py", "import torch\n@torch.compile\ndef f(): pass");
  root.write(kSite + "/torch/__init__.py", "compile = print");
  root.package("fused", "1", "fused", {"torch"});
  const Report optional = root.check();
  CHECK(optional.problems() == "warning:missing-tool");
  CHECK(optional.finding("missing-tool", "feature") == "torch.compile");
  CHECK(optional.feature("torch.compile") == "broken");
  CHECK(optional.feature("torch") == "runs");
  root.uses({"torch"});
  CHECK(root.check().problems() == "");
  root.uses({"torch.compile"});
  CHECK(root.check().problems() == "error:missing-tool");
  root.uses({});
  root.add_vllm();
  CHECK(root.check().problems() == "error:missing-tool");
}

TEST_CASE("a feature for other GPUs is off, and an error only if the job uses it") {
  const Torch root;
  root.add_vllm();
  CHECK(root.check("a100").problems() == "");
  CHECK(root.check("a100").feature("vllm.fa3") == "off");
  CHECK(root.check("h100").feature("vllm.fa3") == "runs");
  root.uses({"vllm.fa3"});
  CHECK(root.check("a100").problems() == "error:no-kernel-image");
}

TEST_CASE("the path that a package takes by default on a GPU is core there") {
  const Torch root;
  root.add(kSite + "/vllm/vllm_flash_attn/_vllm_fa2_C.abi3.so", {.code = "sm_80 compute_80@9.2"});
  root.add_vllm();
  CHECK(root.check("h100,driver=580").problems() == "");
  CHECK(root.check("rtx5090,driver=580").finding("ptx-too-new", "severity") == "error");
}

TEST_CASE("the loss of a feature's own file breaks that feature alone") {
  const Torch root;
  root.remove(kSite + "/torch/lib/libtorch_cuda_linalg.so");
  const Report report = root.check();
  CHECK(report.problems() == "warning:missing-file");
  CHECK(report.feature("torch.linalg") == "broken");
  CHECK(report.feature("torch") == "runs");
}

TEST_CASE("a package that is broken in one environment leaves its namesake in another alone") {
  const Torch root;
  const std::string other = "opt/other/lib/python3.12/site-packages";
  root.add(other + "/torch/lib/libtorch_cuda.so", {.code = "sm_70"});
  root.write(other + "/torch-2.4.0.dist-info/METADATA", "Name: torch\nVersion: 2.4.0\n");
  root.write(other + "/torch-2.4.0.dist-info/RECORD", "torch/lib/libtorch_cuda.so,,\n");
  const Ran ran = root.run({"--target=a100", "--format=json"});
  Strings states;
  const auto report = nlohmann::json::parse(ran.out);
  for (const auto& feature : report["targets"][0]["features"]) {
    if (feature["id"] == "torch") states.push_back(feature["state"]);
  }
  std::ranges::sort(states);
  CHECK(states == Strings{"broken", "runs"});
}

TEST_CASE("a CPU build of PyTorch is an error when another package's core needs it") {
  const Root root;
  root.add(kSite + "/torch/lib/libtorch_cpu.so");
  root.package("torch", "2.5.1+cpu", "torch");
  root.add(kSite + "/myops/_C.so", {.code = "sm_80"});
  CHECK(root.check().problems() == "warning:no-gpu-code");
  root.add(kSite + "/torchvision/_C.so", {.code = "sm_80"});
  root.package("torchvision", "0.20.1", "torchvision");
  CHECK(root.check().problems() == "error:no-gpu-code");
}

TEST_CASE("a source on its own leaves unchecked what may be installed outside it") {
  const Torch root;
  const Report report = check(root.path(kSite), "a100");
  CHECK(report.problems() == "");
  CHECK(report.feature("torch.compile") == "unchecked");
  CHECK_HAS(report.feature("torch.compile", "reason"), "may be installed outside the source");
}

TEST_CASE("a venv whose Python is on this machine has its libraries resolved") {
  const Root root;
  root.add(kSite + "/myops/_C.so", {.code = "sm_80", .needed = {"libcudnn.so.5"}});
  root.package("myops", "1.0", "myops");
  CHECK(check(root.path("opt/venv"), "a100").problems() == "");
  root.write("opt/venv/pyvenv.cfg", "home = /usr/bin\n");
  root.link("opt/venv/bin/python", root.add_program("usr/bin/python3.12"));
  CHECK(check(root.path("opt/venv"), "a100").problems() == "error:missing-library");
}

TEST_CASE("a saved inventory gives the features and findings of its root") {
  const Torch root;
  root.remove("usr/include/python3.12");
  const Sandbox box;
  REQUIRE(root.run({"scan", "-o", box.path("saved.json")}).status == 0);
  const Report saved = check(box.path("saved.json"), "a100", {"--uses=torch.compile"});
  const Report direct({"--root", root.path(), "--target=a100", "--uses=torch.compile"});
  CHECK(saved.problems() == "error:missing-tool");
  CHECK(saved.at("/targets") == direct.at("/targets"));
}

TEST_CASE("every report, requires and diff name a broken feature") {
  const Torch before;
  const Torch root;
  root.remove("usr/bin/as");
  for (const std::string format : {"text", "markdown", "html", "junit", "sarif"}) {
    CAPTURE(format);
    CHECK_HAS(root.run({"--target=a100", "--target=h100", "--format", format}).out,
              "torch.compile");
  }
  CHECK_HAS(root.run({"requires"}).out, "torch.compile");
  const Sandbox box;
  before.run({"scan", "-o", box.path("old.json")});
  root.run({"scan", "-o", box.path("new.json")});
  const Report difference({"diff", box.path("old.json"), box.path("new.json")});
  CHECK(difference.at("/features/0/id") == "torch.compile");
  CHECK(difference.at("/features/0/old") == "runs");
  CHECK(difference.at("/features/0/new") == "broken");
}

TEST_CASE("explain describes a feature, and a mistyped one gets a suggestion") {
  CHECK_HAS(imgcheck_run({"explain", "triton"}).out, "a C compiler");
  CHECK(Report({"explain", "torch.compile"}).at("/features/0/features/0") == "triton");
  const Sandbox box;
  const Ran ran =
      imgcheck_run({box.library("lib.so", "sm_80"), "--target=a100", "--uses=torch.compil"});
  CHECK(ran.status == 2);
  CHECK_HAS(ran.err, "torch.compile");
}

TEST_CASE("a profile that --matrix adds is judged, and a faulty one is refused with its cause") {
  const Root root;
  root.add(kSite + "/myops/_C.so", {.code = "sm_80"});
  root.package("myops", "1.0", "myops");
  const Sandbox box;
  const auto with = [&](const std::string& rows) {
    const std::string feature =
        "[feature.myops]\nabout = 'adds'\npackages = ['myops']\nuse = 'core'\n";
    return imgcheck_run(
        {"--root", root.path(), "--target=a100", "--matrix", box.write("m.toml", feature + rows)});
  };
  CHECK_HAS(with("needs = ['ninja']").out, "error[missing-tool]: myops cannot find ninja");
  for (const auto& [rows, cause] : {std::pair("needs = ['ninj']", "ninj"),
                                    {"gpus = ['hopper']", "hopper"},
                                    {"features = ['tourch']", "tourch"},
                                    {"versions = ['new']", "new"},
                                    {"[need.x]\nkind = 'file'\ntitle = 'x'", "places"}}) {
    const Ran ran = with(rows);
    CHECK(ran.status == 2);
    CHECK_HAS(ran.err, "m.toml");
    CHECK_HAS(ran.err, cause);
  }
}

TEST_CASE("a store of kernels with none for the GPU is off, unless the job uses it") {
  const Torch root;
  root.write(kSite + "/flashinfer_cubin/cubins/gemm.cubin", cubin("100a"));
  root.package("flashinfer-cubin", "0.6.13", "flashinfer_cubin");
  CHECK(root.check("h100").problems() == "");
  CHECK(root.check("h100").feature("flashinfer.cubin") == "off");
  root.uses({"flashinfer.cubin"});
  CHECK(root.check("h100").verdict() == "fail");
}

TEST_CASE("a package's directory alone is judged with the compiler beside it") {
  const Torch root;
  root.remove("usr/bin/gcc");
  CHECK_HAS(
      root.run({"--libs", "/" + kSite + "/torch", "--target=a100", "--uses=torch.compile"}).out,
      "error[missing-tool]");
}

TEST_CASE("a CPU build matters only if the job may use it") {
  const Root root;
  root.add_triton("12.4");
  root.add(kSite + "/jaxlib/libjax_common.so");
  root.package("jaxlib", "0.6.0", "jaxlib");
  CHECK(root.check().verdict() == "fail");
  root.uses({"triton"});
  CHECK(root.check().problems() == "");
}

TEST_CASE("one of NVIDIA's libraries matters no more than the module that loads it") {
  const Torch root;
  root.add(kSystem + "/libcutensor.so.2", {.code = "sm_90"});
  root.add(kSite + "/myops/_C.so", {.code = "sm_80"});
  root.add(kSite + "/myops/tensor.so", {.needed = {"libcutensor.so.2"}});
  root.package("myops", "1.0", "myops");
  CHECK(root.check().problems() == "");
  root.add(kSite + "/myops/_C.so", {.code = "sm_80", .needed = {"libcutensor.so.2"}});
  CHECK(root.check().finding("gpu-unsupported-by-library", "severity") != "note");
}

TEST_CASE("a library that the import loads must load, even if its kernels are optional") {
  const Torch root;
  root.add(kSite + "/xformers/_C.so", {.code = "sm_90", .needed = {"libtorch_cuda.so"}});
  root.package("xformers", "0.0.35", "xformers");
  CHECK(root.check().problems() == "");
  root.add(kSite + "/xformers/_C.so", {.code = "sm_90", .needed = {"libcudart.so.11.0"}});
  CHECK(root.check().problems() == "error:missing-library");
}

TEST_CASE("a module for another Python is harmless in a package that takes only what loads") {
  const Torch root;
  root.add(kSite + "/torchao/_C_mxfp8.cpython-310-x86_64-linux-gnu.so", {.code = "sm_80"});
  root.package("torchao", "0.12.0", "torchao");
  CHECK(root.check().finding("wrong-python", "severity") == "note");
}

TEST_CASE("a part of cuDNN matters as much as its feature, also to an extension of PyTorch") {
  const Torch root;
  root.add(kSystem + "/libcudnn.so.9", {.strings = {"libcudnn_cnn.so.9"}});
  root.add_torch({.needed = {"libcudnn.so.9"}});
  root.uses({});
  root.add(kSite + "/myops/_C.so", {.code = "sm_80", .needed = {"libtorch_cuda.so"}});
  root.package("myops", "1.0", "myops");
  CHECK(root.check().problems() == "warning:missing-library");
  CHECK(root.check().finding("missing-library", "feature") == "torch.cudnn-v7");
}
