// Each container runtime as its sources have it, and a target that names none.
#include <filesystem>
#include <map>
#include <random>
#include <set>

#include "support/root.hpp"
#include "util/format.hpp"

using namespace testing;

namespace {

class Container : public Root {
 public:
  explicit Container(const Strings& needed = {"libcuda.so.1"},
                     const std::string& toolkit = "12.4") {
    add("app/lib.so", {.code = "sm_80", .needed = needed, .toolkit = toolkit});
  }

  void make_enroot_image(const std::string& variables) const {
    write("etc/rc", "");
    write("etc/fstab", "");
    write("etc/environment", variables);
  }
};

constexpr const char* kCompatDirectory = "usr/local/cuda/compat";

/// Copies of libx.so.1, with a random ld.so.conf and a cache that is out of date.
void scatter_copies(const Container& root, unsigned seed) {
  std::mt19937 random(seed);
  root.add("opt/stale/libx.so.1");
  must_run({"/sbin/ldconfig", "-r", root.path(), "/opt/stale"});
  Strings directories = {"opt/a", "opt/b", kSystem};
  std::ranges::shuffle(directories, random);
  std::filesystem::remove(root.path("etc/ld.so.conf.d/system.conf"));
  for (const std::string& directory : directories) {
    if (random() % 3 != 0) root.add(directory + "/libx.so.1");
    if (random() % 4 != 0)
      root.write(imgcheck::text("etc/ld.so.conf.d/{}.conf", random() % 90 + 10), "/" + directory);
  }
  if (random() % 5 == 0) std::filesystem::remove(root.path("etc/ld.so.conf"));
}

/// Runs ldconfig as the runtime does, and gives the copy that the cache then has first.
std::string first_in_real_cache(const Container& root, const std::string& runtime) {
  Strings command = {"/sbin/ldconfig",  "-r", root.path(),       "-f",
                     "/etc/ld.so.conf", "-C", "/etc/ld.so.cache"};
  if (runtime != "cdi") command.push_back("/" + kSystem);
  if (runtime == "cdi" && !std::filesystem::exists(root.path("etc/ld.so.conf")))
    root.write("etc/ld.so.conf", "include /etc/ld.so.conf.d/*.conf\n");
  must_run(command);
  const std::string listing = run({"/sbin/ldconfig", "-r", root.path(), "-p"}).out;
  for (const std::string_view line : imgcheck::words(listing, "\n")) {
    if (contains(line, "libx.so.1"))
      return "/" + std::filesystem::relative(
                       root.path(std::string(imgcheck::words(line).back().substr(1))), root.path())
                       .string();
  }
  return "";
}

}  // namespace

TEST_CASE("the cache is what the real ldconfig makes with each runtime's arguments") {
  std::set<std::string> answers;
  for (unsigned seed = 1; seed <= 24; ++seed) {
    CAPTURE(seed);
    const Container root({"libx.so.1"});
    scatter_copies(root, seed);
    std::map<std::string, std::string> predicted;
    for (const char* runtime : {"docker", "enroot", "cdi"}) {
      const Report report(
          {"-v", "--root", root.path(), "--target", imgcheck::text("a100,runtime={}", runtime)});
      predicted[runtime] = report.has_finding("missing-library") ? "" : report.library("libx.so.1");
    }
    for (const char* runtime : {"docker", "enroot", "cdi"})
      CHECK(predicted[runtime] == first_in_real_cache(root, runtime));
    answers.insert(predicted["docker"] == predicted["cdi"] ? predicted["cdi"] : "they differ");
  }
  CHECK(answers.size() == 5);
}

TEST_CASE("a library that only the image's own cache knows is lost where the cache is rebuilt") {
  const Container root({"libx.so.1"});
  root.add("opt/x/libx.so.1");
  must_run({"/sbin/ldconfig", "-r", root.path(), "/opt/x"});
  CHECK(root.check().problems() == "error:missing-library");
  CHECK_FALSE(contains(root.check().message("missing-library"), "runtime="));
  CHECK(root.check("a100,runtime=apptainer").verdict() == "pass");
}

TEST_CASE("with no runtime named the worse of two wins, and the finding says which") {
  const Container root;
  root.add("opt/stubs/libcuda.so.1");
  root.write("etc/ld.so.conf.d/cuda.conf", "/opt/stubs");
  CHECK(root.check("a100,runtime=docker").verdict() == "pass");
  for (const char* target : {"a100", "a100,runtime=containerd"}) {
    CHECK(root.check(target).problems() == "error:stub-driver");
    CHECK(root.check(target).finding("stub-driver", "runtime") == "cdi");
  }
  const Container other;
  const Report report = other.check("a100,driver=550", {"NVIDIA_REQUIRE_CUDA=cuda>=12.8"});
  CHECK_HAS(report.message("require-unsatisfied"), "assumes runtime=docker");
}

TEST_CASE("a saved inventory keeps the order of each runtime") {
  const Container root({"libx.so.1"});
  root.add(kSystem + "/libx.so.1");
  root.add("opt/a/libx.so.1");
  root.write("etc/ld.so.conf.d/a.conf", "/opt/a");
  must_run({imgcheck_path(), "scan", "--root", root.path(), "-o", root.path("saved")});
  const auto loaded = [&](const std::string& runtime) {
    return Report({"-v", root.path("saved"), "--target", "a100,runtime=" + runtime})
        .library("libx.so.1");
  };
  CHECK(loaded("docker") == "/" + kSystem + "/libx.so.1");
  CHECK(loaded("cdi") == "/opt/a/libx.so.1");
}

TEST_CASE("the old hook turns the compat driver on by its major, and CDI by its note") {
  const Container root;
  root.add_driver(kCompatDirectory, "575.57.08", "535,550,570");
  CHECK(root.check("a100,driver=545,runtime=docker").problems() == "error:compat-unsupported");
  CHECK(root.check("a100,driver=545,runtime=cdi").verdict() == "pass");
  CHECK(root.check("a100,driver=550,runtime=cdi").at("/targets/0/libcuda") == "575.57.08");
  root.add(imgcheck::text("{}/libcuda.so.570.86.15", kCompatDirectory), {.soname = "libcuda.so.1"});
  CHECK(root.check("a100,driver=550,runtime=cdi").at("/targets/0/libcuda") == "null");
  CHECK(root.check("a100,driver=550,runtime=docker").at("/targets/0/libcuda") == "575.57.08");
}

TEST_CASE("a root that Apptainer made is judged as Apptainer runs it") {
  const Container root({"libcuda.so.1"}, "13.0");
  root.add_driver(kCompatDirectory, "580.65.06", "535,570");
  CHECK(root.check("a100,driver=535").verdict() == "pass");
  root.write(".singularity.d/env/10-docker.sh", "");
  CHECK(root.check("a100,driver=535").problems() == "error:driver-too-old");
  CHECK(root.check("a100,driver=535").at("/targets/0/runtime") == "apptainer");
  CHECK(root.check("a100,driver=535,runtime=cdi").verdict() == "pass");
}

TEST_CASE("Enroot takes its variables from /etc/environment, and has defaults of its own") {
  const Container root({"libx.so.1"});
  root.add("opt/x/libx.so.1");
  root.make_enroot_image("LD_LIBRARY_PATH=/opt/x\n");
  const Report bare = root.check();
  CHECK(bare.at("/targets/0/runtime") == "enroot");
  CHECK(bare.problems() == "warning:driver-not-reachable");
  CHECK_HAS(bare.json(), "NVIDIA_VISIBLE_DEVICES=all");
  CHECK_HAS(bare.json(), "NVIDIA_DRIVER_CAPABILITIES=compute,utility");
  root.make_enroot_image(
      "LD_LIBRARY_PATH=/opt/x\nNVIDIA_VISIBLE_DEVICES=all\nNVIDIA_DRIVER_CAPABILITIES=compute "
      "utility\n"
      "NVIDIA_REQUIRE_CUDA=cuda>=12.8 brand=tesla,driver>=535,driver<536\n");
  CHECK(root.check("a100,driver=535").verdict() == "pass");
  CHECK(root.check("a100,driver=550").problems() == "error:require-unsatisfied");
  CHECK(root.check("a100,driver=550", {"NVIDIA_DISABLE_REQUIRE=yes"}).verdict() == "pass");
}

TEST_CASE("the old hook refuses a CUDA_VERSION or a capability that it cannot read") {
  const Container root;
  for (const std::string version : {"cu130", "12.4.1.003", "12.04"})
    CHECK(root.check("a100", {"CUDA_VERSION=" + version}).problems() ==
          "error:require-unsatisfied");
  CHECK(root.check("a100", {"CUDA_VERSION=12.4"}).verdict() == "pass");
  CHECK(root.check("a100", {"CUDA_VERSION=cu130", "NVIDIA_REQUIRE_CUDA=cuda>=12.0"}).verdict() ==
        "pass");
  CHECK(root.check("a100,runtime=cdi", {"CUDA_VERSION=cu130"}).verdict() == "pass");
  for (const std::string listed : {"compute utility", "compute,utilty"}) {
    const Report report = root.check("a100", {"NVIDIA_DRIVER_CAPABILITIES=" + listed});
    CHECK(report.problems() == "error:unknown-capability");
    CHECK(report.help("unknown-capability") == "set NVIDIA_DRIVER_CAPABILITIES=compute,utility");
  }
  CHECK(root.check("a100", {"NVIDIA_DRIVER_CAPABILITIES=compute, utility"}).verdict() == "pass");
  CHECK(root.check("a100", {"NVIDIA_DRIVER_CAPABILITIES=all,other"}).verdict() == "pass");
}

TEST_CASE("a RHEL root keeps its own directories when something has left Debian's in it") {
  const Container root({"libx.so.1"});
  root.add("usr/lib64/libc.so.6");
  root.add("usr/lib64/libx.so.1");
  root.link("lib64", "usr/lib64");
  CHECK(root.check().verdict() == "pass");
  root.add(kSystem + "/libc.so.6");
  CHECK(root.check().problems() == "error:missing-library");
}

#ifdef __x86_64__
TEST_CASE("a tuned copy comes first in the cache too, from glibc 2.33 on") {
  const Container root({"libx.so.1"});
  const std::string tuned = "/opt/b/glibc-hwcaps/x86-64-v2/libx.so.1";
  root.add("opt/a/libx.so.1");
  root.add(tuned.substr(1));
  root.write("etc/ld.so.conf.d/a.conf", "/opt/a\n/opt/b\n");
  root.add(kSystem + "/libc.so.6", {.exports = {"puts"}, .version = "GLIBC_2.31"});
  CHECK(root.check().library("libx.so.1") == "/opt/a/libx.so.1");
  root.add(kSystem + "/libc.so.6", {.exports = {"puts"}, .version = "GLIBC_2.33"});
  CHECK(root.check().library("libx.so.1") == tuned);
  CHECK(first_in_real_cache(root, "cdi") == tuned);
  CHECK(root.check("a100,runtime=apptainer").library("libx.so.1") == tuned);
}
#endif

TEST_CASE("a path in a fix is one word of a command") {
  const Container root({"libx.so.1"});
  root.add("opt/my libs $(x)/libx.so.1");
  CHECK(root.check().help("missing-library") == "add '/opt/my libs $(x)' to LD_LIBRARY_PATH");
}
