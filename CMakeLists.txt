cmake_minimum_required(VERSION 3.18)
project(imgcheck VERSION 0.3.0 LANGUAGES C CXX)

option(IMGCHECK_WERROR "Treat compiler warnings as errors" OFF)
option(IMGCHECK_TESTS "Build the tests, which need doctest" OFF)
option(IMGCHECK_UNITY "Compile each directory as one file, which is several times faster" ON)
option(IMGCHECK_SELF_CONTAINED "Link libcurl and libelf statically, as the release does" OFF)
set(IMGCHECK_SANITIZE "" CACHE STRING "Sanitizers to build with, as for -fsanitize=")

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
# Only scripts/release optimises fully, so that a first build is done sooner.
if(IMGCHECK_SELF_CONTAINED)
  set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG")
else()
  set(CMAKE_CXX_FLAGS_RELEASE "-O1 -DNDEBUG")
endif()
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_OPTIMIZE_DEPENDENCIES ON) # No library waits for another to be compiled.

# Plain structs are often initialised in part, on purpose.
add_compile_options(-Wall -Wextra -Wshadow -Wconversion -Wno-sign-conversion
                    -Wno-missing-field-initializers -ffunction-sections -fdata-sections)
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU" AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 13)
  add_compile_options(-Wno-restrict) # GCC bug 105329, inside std::string.
endif()
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
  add_compile_options($<$<COMPILE_LANGUAGE:CXX>:-Wno-subobject-linkage>) # Takes a unity for headers.
  add_compile_options(--param=ggc-min-heapsize=400000) # Collects the compiler's garbage less often.
endif()
if(IMGCHECK_WERROR)
  add_compile_options(-Werror)
endif()
if(IMGCHECK_SANITIZE)
  add_compile_options(-fsanitize=${IMGCHECK_SANITIZE} -fno-sanitize-recover=all -D_GLIBCXX_ASSERTIONS)
  add_link_options(-fsanitize=${IMGCHECK_SANITIZE})
else()
  # A sanitizer's runtime must stay visible, to replace malloc for the shared libraries too.
  set(static_runtime -static-libstdc++ -static-libgcc LINKER:--exclude-libs,ALL)
endif()

include(cmake/Dependencies.cmake)
include(cmake/Embed.cmake)
include(cmake/TestModule.cmake)
include(cmake/Unity.cmake)

file(GLOB fatbin_sources CONFIGURE_DEPENDS fatbin/*.cpp src/bytes/*.cpp)
add_library(fatbin STATIC ${fatbin_sources})
target_include_directories(fatbin PUBLIC . src)
imgcheck_unite(fatbin)
target_link_libraries(fatbin PUBLIC deps::elf deps::zstd deps::lz4)

# What the matrix's packer needs is a library of its own, since the rest embeds the packer's output.
file(GLOB text_sources CONFIGURE_DEPENDS src/util/*.cpp src/toml/*.cpp)
add_library(imgcheck_text STATIC ${text_sources})
target_link_libraries(imgcheck_text PUBLIC fatbin Threads::Threads ${CMAKE_DL_LIBS}
                                    PRIVATE deps::yaml deps::expat ${csv_LIBRARY})
imgcheck_unite(imgcheck_text)
include(cmake/Matrix.cmake)
target_compile_definitions(imgcheck_text PRIVATE IMGCHECK_VERSION="${PROJECT_VERSION}"
                                                 IMGCHECK_MATRIX_DATE="${IMGCHECK_MATRIX_DATE}")

# The hot sources handle every byte or every file. The cold ones take little of a check's time.
file(GLOB_RECURSE hot_sources CONFIGURE_DEPENDS src/elf/*.cpp src/python/*.cpp src/scan/*.cpp
     src/source/*.cpp src/stream/*.cpp)
file(GLOB cold_sources CONFIGURE_DEPENDS src/*/*.cpp src/*/*/*.cpp)
list(REMOVE_ITEM cold_sources ${fatbin_sources} ${text_sources} ${hot_sources})
add_library(imgcheck_cold OBJECT ${cold_sources})
add_library(imgcheck_hot OBJECT ${hot_sources})
if(NOT IMGCHECK_SELF_CONTAINED)
  target_compile_options(imgcheck_cold PRIVATE $<$<CONFIG:Release>:-Og>)
endif()
# clang-tidy, which runs on a build with tests, cannot read another compiler's precompiled headers.
if(NOT IMGCHECK_TESTS)
  target_precompile_headers(imgcheck_cold PRIVATE <algorithm> <chrono> <filesystem> <functional>
                            <future> <map> <mutex> <set> src/util/format.hpp src/util/json.hpp)
endif()

add_library(imgcheck_data OBJECT)
add_library(imgcheck_core STATIC $<TARGET_OBJECTS:imgcheck_data> $<TARGET_OBJECTS:imgcheck_cold>
                                 $<TARGET_OBJECTS:imgcheck_hot>)
foreach(target imgcheck_cold imgcheck_hot imgcheck_data imgcheck_core)
  target_link_libraries(${target} PUBLIC imgcheck_text
                                  PRIVATE deps::archive deps::squashfs deps::ext2fs deps::curl
                                          deps::isal deps::crypto)
endforeach()
imgcheck_unite(imgcheck_cold)
imgcheck_unite(imgcheck_hot)
imgcheck_embed(imgcheck_data embedded_matrices ${IMGCHECK_PACKED_MATRIX})
imgcheck_embed(imgcheck_data embedded_kernels ${IMGCHECK_KERNEL_FILES})

add_executable(imgcheck src/main.cpp)
target_link_libraries(imgcheck PRIVATE imgcheck_core)
target_link_options(imgcheck PRIVATE ${static_runtime} LINKER:--gc-sections,--build-id)

include(cmake/Install.cmake)
add_subdirectory(bench)

if(IMGCHECK_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
