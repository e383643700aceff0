# Sets IMGCHECK_KERNEL_FILES: the test module's PTX and, when nvcc is there, its SASS for every GPU
# that nvcc knows. Without the SASS, the probe has the driver make it from the PTX.
set(IMGCHECK_KERNEL_FILES "${PROJECT_SOURCE_DIR}/kernels/test_module.ptx")

option(IMGCHECK_USE_NVCC "Compile the test module with nvcc when it is found" ON)
if(IMGCHECK_USE_NVCC)
  find_program(IMGCHECK_NVCC nvcc HINTS ENV CUDA_HOME /usr/local/cuda PATH_SUFFIXES bin)
endif()
if(NOT IMGCHECK_USE_NVCC OR NOT IMGCHECK_NVCC)
  return()
endif()

set(source "${PROJECT_SOURCE_DIR}/kernels/test_module.cu")
set(fatbin "${PROJECT_BINARY_DIR}/test_module.fatbin")
# An nvcc that rejects the host compiler must not stop the build, so it is tried here first.
execute_process(COMMAND "${IMGCHECK_NVCC}" -cubin "${source}" -o "${PROJECT_BINARY_DIR}/trial.cubin"
                RESULT_VARIABLE failed OUTPUT_QUIET ERROR_QUIET)
execute_process(COMMAND "${IMGCHECK_NVCC}" --list-gpu-code OUTPUT_VARIABLE codes ERROR_QUIET)
string(REGEX MATCHALL "[0-9]+" targets "${codes}")
if(failed OR NOT targets)
  message(STATUS "nvcc does not work here; the test module is PTX only")
  set(IMGCHECK_NVCC "")
  return()
endif()

list(TRANSFORM targets REPLACE "(.+)" "-gencode=arch=compute_\\1,code=sm_\\1")
add_custom_command(
  OUTPUT "${fatbin}"
  COMMAND "${IMGCHECK_NVCC}" -fatbin -Wno-deprecated-gpu-targets ${targets} "${source}" -o "${fatbin}"
  DEPENDS "${source}"
  VERBATIM)
list(APPEND IMGCHECK_KERNEL_FILES "${fatbin}")
