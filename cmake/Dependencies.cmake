# Libraries are linked statically where a static one is installed: imgcheck then starts several
# milliseconds sooner, and runs in images that lack them. glibc stays dynamic, for dlopen.

function(imgcheck_require variable what)
  if(NOT ${variable})
    message(FATAL_ERROR "${what} was not found. On Debian or Ubuntu, scripts/install-deps installs it.")
  endif()
endfunction()

# Defines the target deps::NAME for a header, and for the library that follows it, if any.
function(imgcheck_find name header)
  add_library(deps::${name} INTERFACE IMPORTED)
  find_path(${name}_INCLUDE_DIR "${header}")
  imgcheck_require(${name}_INCLUDE_DIR "${header}")
  target_include_directories(deps::${name} INTERFACE "${${name}_INCLUDE_DIR}")
  if(ARGN)
    find_library(${name}_LIBRARY NAMES "lib${ARGN}.a" "${ARGN}")
    imgcheck_require(${name}_LIBRARY "lib${ARGN}")
    target_link_libraries(deps::${name} INTERFACE "${${name}_LIBRARY}")
  endif()
endfunction()

find_package(Threads REQUIRED)
imgcheck_find(zlib zlib.h z)
imgcheck_find(zstd zstd.h zstd)
imgcheck_find(lz4 lz4.h lz4)
imgcheck_find(lzma lzma.h lzma)
imgcheck_find(elf gelf.h elf)
target_link_libraries(deps::elf INTERFACE deps::zlib deps::zstd)
imgcheck_find(fmt fmt/core.h)
imgcheck_find(toml toml++/toml.h)
imgcheck_find(cxxopts cxxopts.hpp)
imgcheck_find(json nlohmann/json.hpp)
