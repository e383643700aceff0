// libcurl and ISA-L are opened when they are first needed, unless the build is self-contained.
// imgcheck then starts as fast without them, and in an image that lacks them.
#pragma once

#include <dlfcn.h>

namespace imgcheck {

/// Null when the library or the function is not there.
inline void* find_late_function(const char* library, const char* name) {
  void* handle = dlopen(library, RTLD_NOW | RTLD_LOCAL);
  return handle != nullptr ? dlsym(handle, name) : nullptr;
}

#ifdef IMGCHECK_SELF_CONTAINED
#define LATE_FUNCTION(library, name) (&::name)
#else
#define LATE_FUNCTION(library, name) \
  reinterpret_cast<decltype(&::name)>(find_late_function(library, #name))
#endif

}  // namespace imgcheck
