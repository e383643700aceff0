// imgcheck -- COMMAND, and finding the frameworks unaided.
#include "support/product.hpp"

using namespace testing;

namespace {

Strings for_a100(const Sandbox& box, const std::string& code) {
  return {"--libs", box.library("lib.so", code), "--target", "a100"};
}

}  // namespace

TEST_CASE("when all is well there is one line, on standard error, and then the command") {
  const Sandbox box;
  const Ran ran =
      imgcheck_run(for_a100(box, "sm_80") + Strings{"--", "sh", "-c", "printf '%s|' \"$@\"; exit 7",
                                                    "sh", "--target", "", "--"});
  CHECK(ran.status == 7);
  CHECK(ran.out == "--target||--|");
  CHECK(ran.err.starts_with("imgcheck: PASS: lib.so on a100"));
  CHECK(imgcheck::words(ran.err, "\n").size() == 1);
}

TEST_CASE("the command keeps the process, the environment, the signal state and the descriptors") {
  const Sandbox box;
  // Only the first 32 signals count, since glibc takes the next one for itself with a first thread.
  const std::string show = box.write("show", R"(echo $(($$ - $1))
      sed -En 's/^(SigIgn|SigBlk):.*(.{8})$/\1 \2/p' /proc/self/status
      ls /proc/self/fd; env | sort)");
  const Strings variables = {"LD_LIBRARY_PATH=" + fake_driver_directory(), "FAKE_GPUS=A100:80"};
  const std::string wrapper =
      imgcheck_path() + " --env OTHER=1 --libs " + box.library("lib.so", "sm_80") + " --";
  for (const std::string trap : {"trap '' USR1 PIPE;", ""}) {
    const auto through = [&](const std::string& prefix) {
      return run({"sh", "-c",
                  imgcheck::join({trap, "exec 7</dev/null; exec", prefix, "sh", show, "$$"}, " ")},
                 variables)
          .out;
    };
    CHECK(through(wrapper) == through(""));
    CHECK(through(wrapper).starts_with("0\n"));
  }
}

TEST_CASE("on failure the command does not start, and the reason goes to the termination log") {
  const Sandbox box;
  const Strings command = {"--termination-log", box.write("log", "old"), "--", "echo", "started"};
  const Strings failing = for_a100(box, "sm_70") + command;
  const Ran ran = imgcheck_run(failing);
  CHECK(ran.status == 1);
  CHECK(ran.out.empty());
  CHECK_HAS(ran.err, "no-kernel-image");
  CHECK_HAS(read_file(box.path("log")), "no-kernel-image");

  const Ran warned = imgcheck_run(failing, {"IMGCHECK_FAIL_ON=never"});
  CHECK(warned.out == "started\n");
  CHECK_HAS(warned.err, "no-kernel-image");
  CHECK(
      imgcheck_run(Strings{"--libs", box.path("gone")} + command, {"IMGCHECK_FAIL_ON=never"}).out ==
      "started\n");
  CHECK(imgcheck_run(Strings{"--nonsense"} + command, {"IMGCHECK_SKIP=1"}).out == "started\n");
  CHECK(imgcheck_run(failing, {"IMGCHECK_SKIP=0"}).status == 1);
}

TEST_CASE("only a clear yes switches the guard off") {
  const Sandbox box;
  const Strings failing = for_a100(box, "sm_70") + Strings{"--", "echo", "started"};
  for (const std::string value : {"\"0\"", "null", "$(SKIP)", "<no value>", "never"})
    CHECK(imgcheck_run(failing, {"IMGCHECK_SKIP=" + value}).status == 1);
  CHECK_HAS(imgcheck_run(failing, {"IMGCHECK_SKIP=$(SKIP)"}).err, "is not recognised");
  for (const std::string value : {"\"1\"", "True", "yes"})
    CHECK(imgcheck_run(failing, {"IMGCHECK_SKIP=" + value}).out == "started\n");
  CHECK(imgcheck_run(Strings{"--version"} + failing).status == 2);
  const Strings no_gpu = {"LD_LIBRARY_PATH=" + fake_driver_directory(),
                          "IMGCHECK_ALLOW_NO_GPU=\"false\""};
  CHECK(imgcheck_run({"--libs", box.path("lib.so"), "--", "true"}, no_gpu).status == 3);
  const Ran misspelt = imgcheck_run({"--libs", box.path("lib.so"), "--", "true"},
                                    {no_gpu.front(), "IMGCHECK_ALLOW_NO_GPU=flase"});
  CHECK(misspelt.status == 2);
  CHECK_HAS(misspelt.err, "--allow-no-gpu takes 1 or 0, not 'flase'");
}

TEST_CASE("a command that cannot be run ends as it would in a shell") {
  const Sandbox box;
  CHECK(imgcheck_run(for_a100(box, "sm_80") + Strings{"--", box.path("gone")}).status == 127);
  CHECK(imgcheck_run(for_a100(box, "sm_80") + Strings{"--", box.write("plain", "")}).status == 126);
}

TEST_CASE("a host with no GPU can be let through, and one with a broken GPU cannot") {
  const Sandbox box;
  const Strings arguments = {"--libs", box.library("lib.so", "sm_80"), "--", "true"};
  const Strings none = {"LD_LIBRARY_PATH=" + fake_driver_directory()};
  CHECK(imgcheck_run(arguments, none).status == 3);
  CHECK(imgcheck_run(Strings{"--allow-no-gpu"} + arguments, none).status == 0);
  CHECK(imgcheck_run(Strings{"--allow-no-gpu"} + arguments,
                     none + Strings{"FAKE_GPUS=A100:80", "FAKE_FAULT=cuInit:999"})
            .status == 3);
}

TEST_CASE("with no path, the frameworks in reach are found") {
  const Sandbox box;
  box.library("env/lib/python3.12/site-packages/myops/_C.so", "sm_70");
  const std::string python = box.link("env/bin/python3", "/bin/true");
  Strings arguments = {"--target", "a100", "-v"};
  SUBCASE("nowhere") {
    CHECK_FALSE(contains(imgcheck_run(arguments).out, "myops"));
    return;
  }
  SUBCASE("on PATH") { arguments.push_back("--env=PATH=" + box.path("env/bin")); }
  SUBCASE("the active venv") { arguments.push_back("--env=VIRTUAL_ENV=" + box.path("env")); }
  SUBCASE("the active conda environment") {
    arguments.push_back("--env=CONDA_PREFIX=" + box.path("env"));
  }
  SUBCASE("the command's own") { arguments = arguments + Strings{"--", python}; }
  const Ran ran = imgcheck_run(arguments);
  CHECK_HAS(ran.out + ran.err, "myops has no code for this GPU");
}
