// The one serialiser. A struct T lists its members once:
//
//   template <typename Io> void fields(Io& io, T& value) { io("key", value.member); ... }
//
// That list serves for reading and for writing, in either of two encodings: json_fields.hpp for
// what users keep, and packed_fields.hpp for what only this very build of imgcheck reads again.
// An Io that reads is const. Members may be numbers, enums, strings, versions, optionals, vectors,
// maps and other such structs.
#pragma once

namespace imgcheck {

template <typename T>
concept Nullable = requires(T value) {
  value.reset();
};
template <typename T>
concept Keyed = requires {
  typename T::mapped_type;
};
template <typename T>
concept Sequence = requires(T value) {
  value.emplace_back();
};

}  // namespace imgcheck
