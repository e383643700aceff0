#pragma once

#include <map>
#include <string>
#include <string_view>

namespace imgcheck {

/// Environment variables as plain data.
class Environment {
 public:
  static Environment of_this_process();

  /// Null when the variable is not set.
  const std::string* find(std::string_view name) const;
  /// Empty when the variable is not set.
  std::string get(std::string_view name) const;
  void set(std::string name, std::string value) { values_[std::move(name)] = std::move(value); }
  void unset(const std::string& name) { values_.erase(name); }
  /// Sets every variable of `other` here.
  void overlay(const Environment& other);

  auto operator<=>(const Environment&) const = default;
  auto begin() const { return values_.begin(); }
  auto end() const { return values_.end(); }

 private:
  std::map<std::string, std::string, std::less<>> values_;
};

}  // namespace imgcheck
