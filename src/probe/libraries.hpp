// One small operation through cuBLAS and cuDNN, with its values checked. A context must be current.
// Each throws CallFailed.
#pragma once

#include "probe/driver.hpp"
#include "util/version.hpp"

#include <functional>

namespace imgcheck {

Version cublas_version(const SharedLibrary& cublas);
/// Does only the work of a process's first handle.
void start_cublas(const SharedLibrary& cublas);
void multiply_matrices(const Driver& driver, const SharedLibrary& cublas);

Version cudnn_version(const SharedLibrary& cudnn);
void convolve_once(const Driver& driver, const SharedLibrary& cudnn);
/// Forward and backward, by every algorithm, many times. Says how many that came to.
std::string convolve_every_way(const Driver& driver, const SharedLibrary& cudnn,
                               const std::function<void()>& on_progress);

}  // namespace imgcheck
