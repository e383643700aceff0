imgcheck_find(doctest doctest/doctest.h)

# For what a healthy GPU cannot show: several GPUs, hangs, crashes and wrong values.
function(imgcheck_fake name soversion)
  add_library(fake_${name} SHARED fakes/lib${name}.cpp)
  target_include_directories(fake_${name} PRIVATE .)
  target_compile_options(fake_${name} PRIVATE -fno-sanitize=all)
  set_target_properties(fake_${name} PROPERTIES OUTPUT_NAME ${name} SOVERSION ${soversion} ${ARGN}
                        CXX_VISIBILITY_PRESET default LIBRARY_OUTPUT_DIRECTORY fake)
endfunction()
imgcheck_fake(cuda 1 VERSION 580.65.06)
imgcheck_fake(nvidia-ml 1)
imgcheck_fake(cudnn 9)

file(GLOB support CONFIGURE_DEPENDS support/*.cpp)
file(GLOB suites CONFIGURE_DEPENDS unit/*.cpp cli/*.cpp)
add_executable(imgcheck_tests ${support} ${suites})
target_include_directories(imgcheck_tests PRIVATE .)
target_link_libraries(imgcheck_tests PRIVATE imgcheck_core deps::doctest)
target_link_options(imgcheck_tests PRIVATE ${static_runtime})
imgcheck_unite(imgcheck_tests)
# The tests spend their time in other programs, so they are built for the speed of building.
target_compile_options(imgcheck_tests PRIVATE -O0)
target_compile_definitions(imgcheck_tests PRIVATE DOCTEST_CONFIG_SUPER_FAST_ASSERTS
                                                  DOCTEST_CONFIG_USE_STD_HEADERS)
target_compile_definitions(imgcheck_tests PRIVATE SOURCE_DIR="${PROJECT_SOURCE_DIR}")
set_source_files_properties(support/main.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
add_dependencies(imgcheck_tests imgcheck fake_cuda fake_nvidia-ml fake_cudnn)

foreach(file IN LISTS suites)
  file(RELATIVE_PATH name "${CMAKE_CURRENT_SOURCE_DIR}" "${file}")
  string(REGEX REPLACE "\\.cpp$" "" test "${name}")
  add_test(NAME "${test}" COMMAND imgcheck_tests "--source-file=*tests/${name}")
  set_tests_properties("${test}" PROPERTIES SKIP_RETURN_CODE 77 TIMEOUT 600
                       FAIL_REGULAR_EXPRESSION "test cases: +0 ")
endforeach()
