#include "probe/recorder.hpp"

#include "probe/shared_library.hpp"
#include "util/packed_fields.hpp"

namespace imgcheck {

template <typename Io>
void fields(Io& io, Step& v) {
  io("name", v.name);
  io("status", v.status);
  io("call", v.call);
  io("code", v.code);
  io("detail", v.detail);
  io("library", v.library);
}

template <typename Io>
void fields(Io& io, ManagedGpu& v) {
  io("uuid", v.uuid);
  io("free_memory", v.free_memory);
  io("holders", v.holders);
  io("uncorrected_errors", v.uncorrected_errors);
  io("has_mig", v.has_mig);
  io("compute_mode", v.compute_mode);
}

template <typename Io>
void fields(Io& io, ProbeMessage& v) {
  io("gpu", v.gpu);
  io("step", v.step);
  io("progress", v.progress);
  io("ends_stage", v.ends_stage);
  io("libcuda_path", v.libcuda_path);
  io("has_unloadable_libcuda", v.has_unloadable_libcuda);
  io("cuda", v.cuda);
  io("nvml_status", v.nvml_status);
  io("managed", v.managed);
  io("name", v.name);
  io("uuid", v.uuid);
  io("sm", v.sm);
  io("clock_mhz", v.clock_mhz);
  io("total_memory", v.total_memory);
  io("free_memory", v.free_memory);
  io("library_versions", v.library_versions);
  io("fatbin_results", v.fatbin_results);
}

namespace {

template <typename From, typename To>
void copy_if_set(const std::optional<From>& from, To& to) {
  if (from) to = *from;
}

/// The end of a step replaces its announcement.
void apply_step(const std::optional<Step>& step, std::vector<Step>& steps) {
  if (!step) return;
  std::erase_if(steps, [&](const Step& other) {
    return other.name == step->name && other.library == step->library;
  });
  steps.push_back(*step);
}

void apply_to_gpu(const ProbeMessage& message, HostGpu& gpu) {
  apply_step(message.step, gpu.steps);
  copy_if_set(message.name, gpu.name);
  copy_if_set(message.uuid, gpu.uuid);
  copy_if_set(message.sm, gpu.sm);
  copy_if_set(message.clock_mhz, gpu.clock_mhz);
  copy_if_set(message.total_memory, gpu.total_memory);
  copy_if_set(message.free_memory, gpu.free_memory);
  gpu.library_versions.insert(message.library_versions.begin(), message.library_versions.end());
  for (const auto& [index, result] : message.fatbin_results) {
    if (index < gpu.plan.fatbins.size()) gpu.plan.fatbins[index].result = result;
  }
}

}  // namespace

void Recorder::send(ProbeMessage message) const {
  message.gpu = gpu_;
  channel_.send(pack(message));
}

bool Recorder::step(const std::string& name, const std::function<std::string()>& work,
                    const std::string& library) const {
  send({.step = Step{name, Step::Status::timed_out, "", 0, "", library}});
  Step ended{.name = name, .library = library};
  try {
    ended.detail = work();
  } catch (const CallFailed& failure) {
    ended = {name, Step::Status::failed, failure.call, failure.code, failure.what(), library};
  }
  send({.step = ended});
  return !ended.went_wrong();
}

void Recorder::skip(const std::string& name, const std::string& reason) const {
  send({.step = Step{name, Step::Status::skipped, "", 0, reason}});
}

std::optional<ProbeMessage> receive_message(Channel& channel, Clock::time_point deadline) {
  while (const auto bytes = channel.receive(deadline)) {
    try {
      return unpack<ProbeMessage>(*bytes);
    } catch (const Error&) {
      // A library that the probe loaded may have written to its socket.
    }
  }
  return std::nullopt;
}

void apply_message(const ProbeMessage& message, Host& host) {
  constexpr int kMostGpus = 1024;
  if (message.gpu < 0) {
    apply_step(message.step, host.steps);
    copy_if_set(message.libcuda_path, host.libcuda_path);
    copy_if_set(message.cuda, host.cuda);
    copy_if_set(message.has_unloadable_libcuda, host.has_unloadable_libcuda);
    copy_if_set(message.nvml_status, host.nvml_status);
    if (message.managed) host.managed.push_back(*message.managed);
  } else if (message.gpu < kMostGpus) {
    while (host.gpus.size() <= static_cast<std::size_t>(message.gpu))
      host.gpus.push_back({static_cast<int>(host.gpus.size())});
    apply_to_gpu(message, host.gpus[message.gpu]);
  }
}

}  // namespace imgcheck
