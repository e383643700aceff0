#include "probe/recorder.hpp"

#include "probe/shared_library.hpp"

namespace imgcheck {
namespace {

int to_int(const std::string& digits) {
  return static_cast<int>(std::strtol(digits.c_str(), nullptr, 10));
}

void apply_fact(const std::string& name, const std::string& value, ManagedGpu& gpu) {
  if (name == "nvml.free_memory") gpu.free_memory = parse_unsigned(value);
  if (name == "nvml.uncorrected") gpu.uncorrected_errors = parse_unsigned(value).value_or(0);
  if (name == "nvml.mig") gpu.has_mig = value == "1";
  if (name == "nvml.compute_mode") gpu.compute_mode = to_int(value);
  if (name == "nvml.holder") gpu.holders.push_back(value);
}

void apply_fact(const std::string& name, const std::string& value, Host& host) {
  if (name == "libcuda") host.libcuda_path = value;
  if (name == "nvml") host.nvml_status = to_int(value);
  if (name == "nvml.uuid") host.managed.push_back({value});
  if (name.starts_with("nvml.") && !host.managed.empty())
    apply_fact(name, value, host.managed.back());
  if (name == "cuda") host.cuda = Version(to_int(value) / 1000, to_int(value) % 1000 / 10);
}

void apply_fact(const std::string& name, const std::string& value, HostGpu& gpu) {
  if (name == "name") gpu.name = value;
  if (name == "uuid") gpu.uuid = value;
  if (name == "sm") gpu.sm = to_int(value);
  if (name == "clock_mhz") gpu.clock_mhz = to_int(value);
  if (name == "total_memory") gpu.total_memory = parse_unsigned(value).value_or(0);
  if (name == "free_memory") gpu.free_memory = parse_unsigned(value);
  if (name.starts_with("version of "))
    gpu.library_versions[name.substr(11)] = Version::parse(value).value_or(Version());
  const auto test = name.starts_with("fatbin ") ? parse_unsigned(name.substr(7)) : std::nullopt;
  if (test && *test < gpu.plan.fatbins.size()) gpu.plan.fatbins[*test].result = to_int(value);
}

template <typename Owner>
void apply_to(const Strings& message, Owner& owner) {
  if (message[0] == "fact" && message.size() == 4) apply_fact(message[2], message[3], owner);
  if (message[0] == "step" && message.size() == 8) {
    std::erase_if(owner.steps, [&](const Step& step) {
      return step.name == message[2] && step.library == message[7];
    });
    owner.steps.push_back({message[2], static_cast<Step::Status>(to_int(message[3])), message[4],
                           to_int(message[5]), message[6], message[7]});
  }
}

}  // namespace

void Recorder::record(const Step& step) const {
  channel_.send({"step", gpu_, step.name, std::to_string(static_cast<int>(step.status)), step.call,
                 std::to_string(step.code), step.detail, step.library});
}

bool Recorder::step(const std::string& name, const std::function<std::string()>& work,
                    const std::string& library) const {
  record({name, Step::Status::timed_out, "", 0, "", library});
  try {
    record({name, Step::Status::passed, "", 0, work(), library});
    return true;
  } catch (const CallFailed& failure) {
    record({name, Step::Status::failed, failure.call, failure.code, failure.what(), library});
    return false;
  }
}

void Recorder::skip(const std::string& name, const std::string& reason) const {
  record({name, Step::Status::skipped, "", 0, reason});
}

void Recorder::fact(const std::string& name, const std::string& value) const {
  channel_.send({"fact", gpu_, name, value});
}

void Recorder::progress(const std::string& words) const {
  channel_.send({"progress", gpu_, words});
}

void Recorder::done() const { channel_.send({"done", gpu_}); }

bool apply_message(const Strings& message, Host& host) {
  constexpr int kMostGpus = 1024;
  if (message.size() < 2) return true;
  const int index = to_int(message[1]);
  if (index < 0) {
    apply_to(message, host);
  } else if (index < kMostGpus) {
    while (host.gpus.size() <= static_cast<std::size_t>(index))
      host.gpus.push_back({static_cast<int>(host.gpus.size())});
    apply_to(message, host.gpus[index]);
  }
  return message[0] != "done";
}

}  // namespace imgcheck
