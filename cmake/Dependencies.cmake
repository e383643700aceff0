# Libraries are linked statically where a static one is installed: imgcheck then starts several
# milliseconds sooner, and runs in images that lack them. glibc stays dynamic, for dlopen.
# scripts/install-deps installs them all.

find_package(Threads REQUIRED)
find_package(PkgConfig REQUIRED)
set(CMAKE_FIND_LIBRARY_SUFFIXES .a .so)

# Defines the target deps::NAME. The targets after `module` are what its static library needs.
function(imgcheck_find name module)
  pkg_check_modules(${name} REQUIRED "${module}")
  list(GET ${name}_LINK_LIBRARIES 0 file)
  add_library(deps::${name} UNKNOWN IMPORTED)
  set_target_properties(deps::${name} PROPERTIES IMPORTED_LOCATION "${file}")
  target_include_directories(deps::${name} INTERFACE ${${name}_INCLUDE_DIRS})
  target_link_libraries(deps::${name} INTERFACE ${ARGN})
endfunction()

imgcheck_find(zlib zlib>=1.2.11)
imgcheck_find(zstd libzstd>=1.4.8)
imgcheck_find(lz4 liblz4>=1.9.3)
imgcheck_find(lzma liblzma>=5.2.5)
imgcheck_find(isal libisal>=2.30)
imgcheck_find(nettle nettle>=3.7)
imgcheck_find(yaml yaml-0.1>=0.2.2)
imgcheck_find(expat expat>=2.4)
imgcheck_find(crypto libcrypto>=3.0 ${CMAKE_DL_LIBS})
find_package(BZip2 1.0.8 REQUIRED)
set(codecs deps::zlib deps::zstd deps::lz4 deps::lzma)
imgcheck_find(archive libarchive>=3.6 ${codecs} BZip2::BZip2 deps::nettle)
imgcheck_find(squashfs libsquashfs1>=1.1 ${codecs})
imgcheck_find(com_err com_err>=1.46 Threads::Threads)
imgcheck_find(ext2fs ext2fs>=1.46 deps::com_err)

# A distribution's static libcurl needs Kerberos and LDAP, and Debian 13's static libelf lacks some of
# its own functions. So only the release, which brings its own, links them statically.
if(IMGCHECK_SELF_CONTAINED)
  imgcheck_find(ssl libssl>=3.0 deps::crypto)
  imgcheck_find(curl libcurl>=7.81 deps::ssl)
  imgcheck_find(elf libelf>=0.186 deps::zlib deps::zstd)
else()
  set(CMAKE_FIND_LIBRARY_SUFFIXES .so)
  imgcheck_find(curl libcurl>=7.81)
  imgcheck_find(elf libelf>=0.186)
  set(CMAKE_FIND_LIBRARY_SUFFIXES .a .so)
endif()

# These are used as headers alone.
pkg_check_modules(headers REQUIRED fmt>=9.1 tomlplusplus>=3.3 cxxopts>=3.0 nlohmann_json>=3.10)
include_directories(SYSTEM ${headers_INCLUDE_DIRS})

# Debian has no pkg-config file for these two. src/util/csv.cpp checks libcsv's version.
find_library(csv_LIBRARY csv REQUIRED)
find_path(csv_INCLUDE_DIR csv.h REQUIRED)
find_path(utf8_INCLUDE_DIR utf8/cpp17.h PATH_SUFFIXES utf8cpp REQUIRED)
include_directories(SYSTEM ${csv_INCLUDE_DIR} ${utf8_INCLUDE_DIR})
