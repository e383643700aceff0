// The compilers that frameworks run while they work.
#include "support/root.hpp"

using namespace testing;

TEST_CASE("Triton's ptxas is older than the GPU, unless the variable names a newer one") {
  const Root root;
  root.add_triton("12.8");
  root.add("usr/local/cuda/bin/ptxas", compiler("13.0"));
  CHECK(root.check("b200").verdict() == "pass");
  CHECK(root.check("12.1").problems() == "warning:compiler-too-old");
  CHECK(root.check("12.1", {"TRITON_PTXAS_PATH=/usr/local/cuda/bin/ptxas"}).verdict() == "pass");
}

TEST_CASE("Triton's ptxas is newer than the driver, or has dropped the GPU") {
  const Root root;
  root.add_triton("12.3");
  CHECK(root.check("a100,driver=470").problems() == "warning:compiler-too-new");
  CHECK(root.check("a100,driver=525").verdict() == "pass");
  root.add_triton("13.0");
  CHECK(root.check("v100").problems() == "warning:compiler-too-new");
}

TEST_CASE("NVRTC is older than the GPU") {
  const Root root;
  root.add_torch({.needed = {"libnvrtc.so.11.2"}, .toolkit = "11.7"});
  root.add(kSystem + "/libnvrtc.so.11.2", compiler("11.7"));
  CHECK(root.check("l4").problems() == "warning:compiler-too-old");
  CHECK(root.check("a100").verdict() == "pass");
}
