cmake_minimum_required(VERSION 3.18)
project(imgcheck VERSION 0.1.0 LANGUAGES C CXX)

option(IMGCHECK_WERROR "Treat compiler warnings as errors" OFF)
option(IMGCHECK_TESTS "Build the tests, which need doctest" OFF)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG")
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

# Plain structs are often initialised in part, on purpose.
add_compile_options(-Wall -Wextra -Wshadow -Wconversion -Wno-sign-conversion
                    -Wno-missing-field-initializers -ffunction-sections -fdata-sections)
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU" AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 13)
  add_compile_options(-Wno-restrict) # GCC bug 105329, inside std::string.
endif()
if(IMGCHECK_WERROR)
  add_compile_options(-Werror)
endif()

include(cmake/Dependencies.cmake)
include(cmake/Embed.cmake)
include(cmake/TestModule.cmake)

file(GLOB fatbin_sources CONFIGURE_DEPENDS fatbin/*.cpp)
add_library(fatbin STATIC ${fatbin_sources})
target_include_directories(fatbin PUBLIC .)
target_link_libraries(fatbin PUBLIC deps::elf deps::zstd deps::lz4)

file(GLOB core_sources CONFIGURE_DEPENDS src/*/*.cpp)
file(GLOB matrices CONFIGURE_DEPENDS matrices/*.toml)
add_library(imgcheck_core STATIC ${core_sources})
target_include_directories(imgcheck_core PUBLIC src)
target_link_libraries(imgcheck_core PUBLIC fatbin deps::fmt deps::json Threads::Threads ${CMAKE_DL_LIBS}
                                    PRIVATE deps::lzma deps::toml deps::cxxopts)
set_source_files_properties(src/cli/run.cpp PROPERTIES COMPILE_DEFINITIONS
                                                       IMGCHECK_VERSION="${PROJECT_VERSION}")
imgcheck_embed(imgcheck_core embedded_matrices ${matrices})
imgcheck_embed(imgcheck_core embedded_kernels ${IMGCHECK_KERNEL_FILES})

add_executable(imgcheck src/main.cpp)
target_link_libraries(imgcheck PRIVATE imgcheck_core)
target_link_options(imgcheck PRIVATE -static-libstdc++ -static-libgcc
                    LINKER:--gc-sections,--exclude-libs,ALL)

add_subdirectory(bench)

if(IMGCHECK_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
