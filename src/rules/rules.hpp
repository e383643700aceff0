// The families of rules, one to a file. Each is a pure function. judge.cpp lists them.
#pragma once

#include "rules/context.hpp"
#include "target/host.hpp"

namespace imgcheck {

// These hold for any target.
void check_readable(const SourceContext& source, Findings& findings);
void check_gpu_code_exists(const SourceContext& source, Findings& findings);

void check_target(const Context& context, Findings& findings);
void check_cpu(const Context& context, Findings& findings);
void check_driver(const Context& context, Findings& findings);
void check_kernel_images(const Context& context, Findings& findings);
void check_jit(const Context& context, Findings& findings);
void check_vendor_libraries(const Context& context, Findings& findings);
void check_driver_copies(const Context& context, Findings& findings);
void check_container_variables(const Context& context, Findings& findings);
void check_machine_image(const Context& context, Findings& findings);
void check_missing_libraries(const Context& context, Findings& findings);
void check_missing_symbols(const Context& context, Findings& findings);
void check_mixed_libraries(const Context& context, Findings& findings);
void check_compilers(const Context& context, Findings& findings);

/// What went wrong before any one GPU, or with one of `gpus`.
void check_host(const Host& host, const std::vector<const HostGpu*>& gpus, const Matrix& matrix,
                Findings& findings);
/// What came of trying the image's own code on a GPU.
void check_trials(const HostGpu& gpu, const Context& context, Findings& findings);
/// The steps on a GPU as a report shows them, with what came of the trials and what was skipped.
std::vector<Step> account_of(const HostGpu& gpu);

}  // namespace imgcheck
