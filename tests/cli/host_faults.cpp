// This host, with a fake driver for what one healthy GPU cannot show. gpu.cpp uses a real one.
#include "support/product.hpp"

#include <unistd.h>

using namespace testing;

namespace {

Strings fake(const std::string& gpus, const std::string& fault = "") {
  return {"LD_LIBRARY_PATH=" + fake_driver_directory(), "FAKE_GPUS=" + gpus, "FAKE_FAULT=" + fault};
}

/// The package "app" in `site`, with the fake cuDNN beside it.
void add_user_of_cudnn(const Sandbox& box, const std::string& site) {
  box.write(site + "nvidia/cudnn/lib/libcudnn.so.9",
            read_file(fake_driver_directory() + "/libcudnn.so.9"));
  box.build(site + "app/lib.so", {.fatbins = {make_fatbin("sm_75")},
                                  .needed = {"libcudnn.so.9"},
                                  .flags = {"-shared", "-Wl,-rpath,$ORIGIN/../nvidia/cudnn/lib",
                                            "-Wl,--disable-new-dtags"}});
  box.install("app", "1.0", "app", site);
}

}  // namespace

TEST_CASE("with no GPU, that is said, with what the code would run on") {
  const Sandbox box;
  const Strings arguments = {"--libs", box.library("lib.so", "sm_80 compute_80")};
  const Ran ran = imgcheck_run(arguments, fake(""));
  CHECK(ran.status == 3);
  CHECK_HAS(ran.out, "error[no-gpu]");
  CHECK_HAS(ran.out, "runs on: 8.0 (A100), 8.6");
  CHECK_HAS(ran.out, "runs after JIT on: 9.0 (H100)");
  CHECK(Report(arguments, fake("")).verdict() == "host-fault");
}

TEST_CASE("with no driver, the advice is to mount one and not to upgrade") {
  const Sandbox box;
  box.write("libcuda.so.1", "");
  const Ran ran = imgcheck_run({"host"}, {"LD_LIBRARY_PATH=" + box.path()});
  CHECK(ran.status == 3);
  CHECK_FALSE(contains(ran.out, "upgrade"));
}

TEST_CASE("the image's fault outranks the host's") {
  const Sandbox box;
  CHECK(Report({"--libs", box.path()}, fake("")).status() == 1);
  CHECK(Report({"--libs", box.write("cut.so", "\177ELF")}, fake("")).status() == 2);
}

TEST_CASE("each model of GPU gets one verdict") {
  const Sandbox box;
  const Report report({"--probe=off", "--libs", box.library("lib.so", "sm_75")},
                      fake("GeForce GTX 1080 Ti:61,GeForce RTX 2080 Ti:75,GeForce RTX 2080 Ti:75"));
  CHECK(report.count("/targets") == 2);
  CHECK(report.problems(0) == "error:no-kernel-image");
  CHECK(report.at("/targets/1/verdict") == "pass");
  CHECK(report.count("/targets/1/gpus") == 2);
}

TEST_CASE("a driver that fails, hangs, crashes or computes wrongly is the host's fault") {
  const Sandbox box;
  const Strings arguments = {"--libs", box.library("lib.so", "sm_75"), "--timeout", "2"};
  const std::vector<std::pair<std::string, std::string>> faults = {
      {"cuInit:999", "cuInit returned 999"},
      {"cuInit:802", "fabric manager"},
      {"cuInit:803", "without a reboot"},
      {"cuCtxSynchronize:214", "ECC"},
      {"cuModuleLoadData:221", "ptxjitcompiler"},
      {"cuInit:hang", "did not finish"},
      {"cuInit:crash", "segmentation fault"},
      {"cuLaunchKernel:hang", "did not finish"},
      {"cuLaunchKernel:wrong", "values that the kernel wrote are wrong"}};
  for (const auto& [fault, message] : faults) {
    const Report report(arguments, fake("Tesla T4:75", fault));
    CHECK(report.status() == 3);
    CHECK(report.problems() == "error:probe-failed");
    CHECK_HAS(report.message("probe-failed"), message);
  }
  CHECK(Report(arguments + Strings{"--probe", "off"}, fake("Tesla T4:75", "cuLaunchKernel:crash"))
            .verdict() == "pass");
}

TEST_CASE("a stub or compat driver that the image's paths select is the image's fault") {
  const Sandbox box;
  const std::string copy =
      box.write("compat/libcuda.so.1", read_file(fake_driver_directory() + "/libcuda.so.1"));
  for (const auto& [code, rule] :
       {std::pair("34", "stub-driver"), {"803", "compat-stale"}, {"804", "compat-unsupported"}}) {
    const Report report({"--libs", box.library("lib.so", "sm_75")},
                        {"LD_LIBRARY_PATH=" + box.path("compat"), "FAKE_GPUS=T4:75",
                         std::string("FAKE_FAULT=cuInit:") + code});
    CHECK(report.status() == 1);
    CHECK(report.finding(rule, "path") == copy);
  }
}

TEST_CASE("each mistake in CUDA_VISIBLE_DEVICES is explained") {
  for (const auto& [value, words] : {std::pair("1", "there is no GPU 1"),
                                     {"", "empty"},
                                     {"all", "NVIDIA_VISIBLE_DEVICES"},
                                     {"\"0\"", "quotes"},
                                     {"GPU-1", "UUID"}}) {
    const Ran ran = imgcheck_run({"host", std::string("--env=CUDA_VISIBLE_DEVICES=") + value},
                                 fake("Tesla T4:75"));
    CHECK(ran.status == 3);
    CHECK_HAS(ran.out, words);
    CHECK_HAS(ran.out, "set CUDA_VISIBLE_DEVICES=0");
  }
  CHECK(Report({"host", "--env=CUDA_VISIBLE_DEVICES=0,1"}, fake("Tesla T4:75")).verdict() ==
        "warn");
}

TEST_CASE("GPUs that start only alone are tried alone") {
  const Report report({"host"}, fake("Tesla K20Xm:35,GeForce GT 1030:61", "together") +
                                    Strings{"FAKE_NVML_COUNT=2"});
  CHECK(report.status() == 3);
  CHECK_HAS(report.at("/findings/0/help"), "CUDA_VISIBLE_DEVICES=1 (GeForce GT 1030)");
}

TEST_CASE("NVML adds what the driver does not tell, and may count otherwise") {
  CHECK(Report({"host"}, fake("A100 MIG 1g.5gb:80") + Strings{"FAKE_NVML_COUNT=4"}).verdict() ==
        "pass");
  CHECK(Report({"host"}, fake("T4:75", "nvmlInit_v2:9")).verdict() == "pass");
  CHECK_HAS(Report({"host"}, fake("T4:75") + Strings{"FAKE_ECC=2"}).at("/findings/0/message"),
            "2 uncorrected ECC errors");
  const Report taken({"host"},
                     fake("T4:75", "cuDevicePrimaryCtxRetain:46") + Strings{"FAKE_MODE=3"});
  CHECK_HAS(taken.at("/findings/0/message"), "exclusive");
  CHECK_HAS(taken.at("/findings/0/message"), "pid 99999999");
}

TEST_CASE("where the driver contradicts the prediction, the driver wins") {
  const Sandbox box;
  const Report loads({"--libs", box.library("lib.so", "sm_80")}, fake("T4:75"));
  CHECK(loads.verdict() == "pass");
  CHECK_HAS(loads.message("probe-differs"), "contrary to imgcheck's prediction");
  const Strings fitting = {"--libs", box.library("lib.so", "sm_75")};
  CHECK(Report(fitting, fake("T4:75", "fatbin:209")).problems() ==
        "error:no-kernel-image warning:probe-failed");
  CHECK(Report(fitting, fake("T4:75", "fatbin:200")).status() == 1);
  CHECK(Report(fitting, fake("T4:75", "fatbin:214")).status() == 3);
}

TEST_CASE("PTX that would take long to compile is skipped, and that is said") {
  const Sandbox box;
  const Ran ran = imgcheck_run(
      {"--libs", box.library("lib.so", "compute_70", {.kernels = kernels_named("kernel", 9000)})},
      fake("T4:75", "fatbin:hang"));
  CHECK(ran.status == 0);
  CHECK_HAS(ran.out, "skipped 1 fatbin: compiling the PTX");
}

TEST_CASE("the cuDNN that the framework would load is tried") {
  const Sandbox box;
  add_user_of_cudnn(box, "");
  box.write("app-1.0.dist-info/METADATA",
            "Name: app\nRequires-Dist: nvidia-cudnn-cu12==9.5.1.17\n");
  const Strings quick = {"--libs", box.path()};
  const Strings full = quick + Strings{"--probe=full"};
  CHECK_HAS(imgcheck_run(quick, fake("T4:75")).out, "9.10.2, built with 9.5.1");
  CHECK(Report(quick, fake("T4:75") + Strings{"FAKE_CUDNN=90100"}).problems() ==
        "error:cudnn-too-old");
  CHECK_HAS(Report(quick, fake("T4:75") + Strings{"FAKE_CUDNN=8907"}).message("cudnn-too-old"),
            "8.9.7");
  CHECK(Report(quick, fake("T4:75", "cudnnCreate:1008")).status() == 1);
  CHECK(Report(quick, fake("T4:75", "cudnnCreate:crash")).status() == 1);
  CHECK(Report({box.path()}, fake("T4:75", "cudnnCreate:crash")).status() == 0);

  const Report taken(quick, fake("T4:75", "cudnnCreate:4000") + Strings{"FAKE_FREE=12"});
  CHECK(taken.status() == 3);
  CHECK_HAS(taken.message("probe-failed"),
            "12 of 16,384 MiB are free; held by pid 99999999 with 15,000 MiB");
  CHECK_HAS(taken.help("probe-failed"), "TF_FORCE_GPU_ALLOW_GROWTH=true");

  CHECK(Report(quick, fake("T4:75", "convolution:wrong")).status() == 0);
  const Report flaky(full, fake("T4:75", "convolution:wrong"));
  CHECK(flaky.status() == 3);
  CHECK_HAS(flaky.help("probe-failed"), "suspect the hardware");
  const Report healthy(full, fake("T4:75"));
  CHECK(healthy.verdict() == "pass");
  CHECK_HAS(healthy.json(), "5 algorithms");
}

TEST_CASE("a fault in steps that ran side by side is put to the step that has it") {
  const Sandbox box;
  add_user_of_cudnn(box, "");
  const Strings arguments = {"--libs", box.path(), "--timeout=4"};
  for (const char* fault :
       {"cuDevicePrimaryCtxRetain:crash", "cuDevicePrimaryCtxRetain:2", "cuLaunchKernel:hang"}) {
    CAPTURE(fault);
    const Report report(arguments, fake("T4:75", fault));
    CHECK(report.status() == 3);
    CHECK(report.problems() == "error:probe-failed");
    CHECK(report.message("probe-failed").find("cuDNN") == std::string::npos);
  }
  for (const char* fault : {"cudnnLoad:crash", "cudnnLoad:hang"}) {
    CAPTURE(fault);
    const Report report(arguments, fake("T4:75", fault));
    CHECK(report.problems() == "error:probe-failed");
    CHECK_HAS(report.message("probe-failed"), "cuDNN");
  }
}

TEST_CASE("the probe starts on the wheel's cuDNN, which counts only if it would be loaded") {
  const Sandbox box;
  const std::string site = "env/lib/python3.12/site-packages/";
  add_user_of_cudnn(box, site);
  box.link("env/bin/python3", "/bin/true");
  const Strings arguments = {"--env=VIRTUAL_ENV=" + box.path("env")};
  CHECK_HAS(imgcheck_run(arguments, fake("T4:75")).out, "cuDNN (9.10.2)");
  CHECK(Report(arguments, fake("T4:75", "cudnnCreate:1008")).status() == 1);

  box.library(site + "app/lib.so", "sm_75");
  for (const char* fault : {"cudnnCreate:1008", "cudnnLoad:crash", "cudnnLoad:hang"}) {
    CAPTURE(fault);
    const Ran ran = imgcheck_run(arguments, fake("T4:75", fault));
    CHECK(ran.status == 0);
    CHECK_FALSE(contains(ran.out, "cuDNN (9"));
  }
}

TEST_CASE("code inside an archive is judged, and is not loaded") {
  const Sandbox box;
  const Sandbox unpacked;
  add_user_of_cudnn(unpacked, "app/");
  must_run({"/usr/bin/python3", "-m", "zipfile", "-c", box.path("app.pex"), unpacked.path("app")});
  const Ran ran = imgcheck_run({"--libs", box.path()}, fake("T4:75"));
  CHECK(ran.status == 0);
  CHECK_HAS(ran.out, "skipped lib.so and libcudnn.so.9: the code is inside an archive");
  CHECK_HAS(ran.out, "skipped cuDNN: the code is inside an archive");
}

TEST_CASE("each environment's cuDNN is tried, or is said to have been skipped") {
  const Sandbox box;
  add_user_of_cudnn(box, "a/");
  add_user_of_cudnn(box, "b/");
  const Strings arguments = {"--libs", box.path()};
  CHECK_HAS(imgcheck_run(arguments, fake("T4:75")).out, "cuDNN (9.10.2), cuDNN");
  CHECK_HAS(imgcheck_run(arguments + Strings{"--timeout=2"}, fake("T4:75", "cudnnCreate:hang")).out,
            "skipped cuDNN of app 1.0: --timeout had run out");
}

TEST_CASE("the full probe asks the driver for its choice where compiling would take long") {
  const Sandbox box;
  const Strings arguments = {
      "--probe=full", "--timeout=4", "--libs",
      box.library("lib.so", "compute_70", {.kernels = kernels_named("kernel", 20000)})};
  const Report chosen(arguments, fake("T4:75", "fatbin:223"));
  CHECK(chosen.problems() == "");
  CHECK(chosen.coverage() == "jit");
  CHECK(chosen.at("/targets/0/gpus/0/fatbins_as_predicted") == "1");
  CHECK(Report(arguments, fake("T4:75", "fatbin:209")).status() == 1);
}

TEST_CASE("the full probe tests memory, and a soak outlasts the timeout") {
  CHECK_HAS(imgcheck_run({"host", "--probe=full"}, fake("T4:75", "memory:wrong")).out,
            "did not hold the pattern");
  const Ran soaked = imgcheck_run({"host", "--soak=3", "--timeout=2"}, fake("T4:75"));
  CHECK(soaked.status == 0);
  CHECK_HAS(soaked.out, "good rounds in");
}

TEST_CASE("a probe that hangs leaves no process behind") {
  const std::string mark = "MARK=" + std::to_string(getpid());
  CHECK(
      imgcheck_run({"host", "--timeout=1"}, fake("T4:75", "cuInit:hang") + Strings{mark}).status ==
      3);
  CHECK(run({"sh", "-c", "grep -lsxz " + mark + " /proc/[0-9]*/environ"}).out.empty());
}
