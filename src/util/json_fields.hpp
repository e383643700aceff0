// The serialiser's JSON encoding (see fields.hpp). An enum T is written by the name that
// `names_of(T)` gives it, and a member that has its default value is left out.
#pragma once

#include <limits>
#include <map>
#include <memory>
#include <optional>
#include <type_traits>

#include "util/error.hpp"
#include "util/fields.hpp"
#include "util/format.hpp"
#include "util/json.hpp"
#include "util/version.hpp"

namespace imgcheck {

template <typename T>
Json to_json_value(const T& value);
template <typename T>
void from_json_value(const Json& json, T& value);

class FieldWriter {
 public:
  template <typename T>
  void operator()(const char* key, const T& value) {
    static const Json blank = to_json_value(T());
    Json json = to_json_value(value);
    if (std::is_enum_v<T> || json != blank) object[key] = std::move(json);
  }

  Json object = Json::object();
};

class FieldReader {
 public:
  explicit FieldReader(const Json& object) : object_(object) {}

  template <typename T>
  void operator()(const char* key, T& value) const {
    const Json& json = member(object_, key);
    try {
      if (json.is_null()) {
        value = T();
      } else {
        from_json_value(json, value);
      }
    } catch (const Error& error) {
      throw Error(text("{}: {}", key, error.what()));
    }
  }

 private:
  const Json& object_;
};

template <typename T>
Json to_json_value(const T& value) {
  if constexpr (std::is_arithmetic_v<T> || std::is_same_v<T, std::string>) {
    return value;
  } else if constexpr (std::is_same_v<T, Version>) {
    return value.str();
  } else if constexpr (std::is_enum_v<T>) {
    return names_of(value).at(static_cast<std::size_t>(value));
  } else if constexpr (Nullable<T>) {
    return value ? to_json_value(*value) : Json();
  } else if constexpr (Keyed<T>) {
    return array_of(value, [](const auto& pair) {
      return Json::array({to_json_value(pair.first), to_json_value(pair.second)});
    });
  } else if constexpr (Sequence<T>) {
    return array_of(value, to_json_value<typename T::value_type>);
  } else {
    FieldWriter writer;
    fields(writer, const_cast<T&>(value));
    return std::move(writer.object);
  }
}

inline void require_json(bool holds, const char* expected) {
  if (!holds) throw Error(text("expected {}", expected));
}

template <typename T>
void read_scalar(const Json& json, T& value) {
  if constexpr (std::is_same_v<T, bool>) {
    require_json(json.is_boolean(), "true or false");
    value = json.get<bool>();
  } else if constexpr (std::is_integral_v<T>) {
    // The rules do arithmetic on the small ones.
    require_json(
        json.is_number_unsigned() && (sizeof(T) == 8 || json.get<std::uint64_t>() <= 1'000'000),
        "a count");
    value = json.get<T>();
  } else if constexpr (std::is_enum_v<T>) {
    const Strings& names = names_of(value);
    const auto found = std::find(names.begin(), names.end(), string_of(json));
    require_json(found != names.end(), "one of its names");
    value = static_cast<T>(found - names.begin());
  } else {
    require_json(json.is_string(), "text");
    value = json.get<std::string>();
  }
}

template <typename T>
void from_json_value(const Json& json, T& value) {
  if constexpr (std::is_integral_v<T> || std::is_enum_v<T> || std::is_same_v<T, std::string>) {
    read_scalar(json, value);
  } else if constexpr (std::is_same_v<T, Version>) {
    value = Version::parse(string_of(json)).value_or(Version());
    require_json(value.size() > 0, "a version");
  } else if constexpr (Nullable<T>) {
    from_json_value(json, value.emplace());
  } else if constexpr (Keyed<T>) {
    require_json(json.is_array(), "a list");
    for (const Json& item : json) {
      require_json(item.is_array() && item.size() == 2, "a pair");
      std::pair<typename T::key_type, typename T::mapped_type> pair;
      from_json_value(item[0], pair.first);
      from_json_value(item[1], pair.second);
      value.insert(std::move(pair));
    }
  } else if constexpr (Sequence<T>) {
    require_json(json.is_array(), "a list");
    for (const Json& item : json) from_json_value(item, value.emplace_back());
  } else {
    require_json(json.is_object(), "an object");
    const FieldReader reader(json);
    fields(reader, value);
  }
}

}  // namespace imgcheck
