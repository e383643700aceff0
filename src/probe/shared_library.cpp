#include "probe/shared_library.hpp"

#include <dlfcn.h>
#include <link.h>

#include <cstdlib>
#include <memory>

namespace imgcheck {

SharedLibrary::SharedLibrary(const std::string& name)
    : handle_(dlopen(name.c_str(), RTLD_LAZY | RTLD_LOCAL)) {
  if (handle_ == nullptr) throw CallFailed("dlopen", 0, dlerror());
}

std::string SharedLibrary::path() const {
  link_map* map = nullptr;
  if (dlinfo(handle_, RTLD_DI_LINKMAP, static_cast<void*>(&map)) != 0) return "";
  const std::unique_ptr<char, decltype(&std::free)> real(realpath(map->l_name, nullptr), std::free);
  return real ? real.get() : map->l_name;
}

bool SharedLibrary::has(const char* function) const { return dlsym(handle_, function) != nullptr; }

void* SharedLibrary::address_of(const char* function) const {
  void* address = dlsym(handle_, function);
  if (address == nullptr) throw CallFailed("dlsym", 0, path() + " has no function " + function);
  return address;
}

}  // namespace imgcheck
