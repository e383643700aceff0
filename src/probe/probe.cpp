#include "probe/probe.hpp"

#include <unistd.h>

#include "probe/recorder.hpp"
#include "util/error.hpp"

namespace imgcheck {
namespace {

Strings arguments_for(ProbeDepth depth) {
  return depth == ProbeDepth::describe ? Strings() : Strings{"module"};
}

std::optional<Version> kernel_module_version() {
  for (const char* path : {"/sys/module/nvidia/version", "/proc/driver/nvidia/version"}) {
    if (access(path, R_OK) != 0) continue;
    try {
      const std::string contents = read_small_file(path);
      for (const std::string_view word : words(contents)) {
        if (auto version = Version::parse(word); version && version->major() >= 100) return version;
      }
    } catch (const Error&) {
      // The name of libcuda gives the version too.
    }
  }
  return std::nullopt;
}

/// Says what became of the steps that were under way when the probe stopped answering.
void mark_unfinished(Host& host, Step::Status status, const std::string& detail) {
  bool any = false;
  const auto mark = [&](std::vector<Step>& steps) {
    for (Step& step : steps) {
      if (step.status != Step::Status::timed_out) continue;
      step = {step.name, status, "", 0, detail};
      any = true;
    }
  };
  mark(host.steps);
  for (HostGpu& gpu : host.gpus) mark(gpu.steps);
  if (!any) host.steps.push_back({"run the probe", status, "", 0, detail});
}

}  // namespace

Probe::Probe(ProbeDepth depth, const Environment& environment)
    : child_(arguments_for(depth), environment) {}

Host Probe::finish(std::chrono::duration<double> timeout) {
  const auto deadline = Clock::now() + std::chrono::duration_cast<Clock::duration>(timeout);
  Host host;
  host.kernel_module = kernel_module_version();
  host.has_device_files = access("/dev/nvidiactl", F_OK) == 0;
  std::optional<Strings> message;
  do {
    message = child_.channel().receive(deadline);
  } while (message && apply_message(*message, host));
  const std::string ending = child_.end();
  if (message) return host;
  if (child_.channel().closed()) {
    mark_unfinished(host, Step::Status::crashed, "the probe crashed: " + ending);
  } else {
    mark_unfinished(host, Step::Status::timed_out, "it did not finish within --timeout");
  }
  return host;
}

}  // namespace imgcheck
