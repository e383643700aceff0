// What the probe learnt about this machine. Plain data.
#pragma once

#include "target/target.hpp"

namespace imgcheck {

/// One thing that the probe tried.
struct Step {
  enum class Status {
    passed,
    skipped,
    failed,     ///< A call returned an error, or gave wrong values.
    timed_out,  ///< It was under way at the deadline.
    crashed,    ///< It was under way when the probe died.
  };

  std::string name;
  Status status = Status::passed;
  std::string call;  ///< The function that failed; empty when the values were wrong.
  int code = 0;      ///< What it returned.
  std::string detail;

  bool went_wrong() const { return status != Status::passed && status != Status::skipped; }
};

const char* name_of(Step::Status status);

// The names of the steps.
inline constexpr const char* kLoadStep = "load driver";
inline constexpr const char* kInitStep = "start driver";
inline constexpr const char* kDescribeStep = "describe GPU";
inline constexpr const char* kContextStep = "create context";
inline constexpr const char* kSassStep = "test module from SASS";
inline constexpr const char* kPtxStep = "test module from PTX";

struct HostGpu {
  int index = 0;
  std::string name;
  std::string uuid;
  int sm = 0;
  int clock_mhz = 0;
  std::uint64_t total_memory = 0;
  std::optional<std::uint64_t> free_memory;
  std::vector<Step> steps;
};

struct Host {
  std::optional<Version> kernel_module;
  std::string libcuda_path;
  /// The newest CUDA that the loaded libcuda runs.
  std::optional<Version> cuda;
  /// Whether /dev has the driver's control device.
  bool has_device_files = false;
  /// The steps that come before any one GPU.
  std::vector<Step> steps;
  std::vector<HostGpu> gpus;

  /// From the name of the loaded libcuda.
  std::optional<Version> libcuda_version() const;
  std::optional<Version> driver() const {
    return kernel_module ? kernel_module : libcuda_version();
  }
};

/// GPUs of one model.
struct HostTarget {
  Target target;
  std::vector<const HostGpu*> gpus;
};

std::vector<HostTarget> targets_of(const Host& host, const Matrix& matrix);

}  // namespace imgcheck
