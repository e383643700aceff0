#include "util/environment.hpp"

#include <unistd.h>

namespace imgcheck {

Environment Environment::of_this_process() {
  Environment result;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string_view pair = *entry;
    const std::size_t equals = pair.find('=');
    if (equals != std::string_view::npos) {
      result.values_.emplace(pair.substr(0, equals), pair.substr(equals + 1));
    }
  }
  return result;
}

const std::string* Environment::find(std::string_view name) const {
  const auto found = values_.find(name);
  return found == values_.end() ? nullptr : &found->second;
}

std::string Environment::get(std::string_view name) const {
  const std::string* value = find(name);
  return value != nullptr ? *value : "";
}

void Environment::overlay(const Environment& other) {
  for (const auto& [name, value] : other) set(name, value);
}

}  // namespace imgcheck
