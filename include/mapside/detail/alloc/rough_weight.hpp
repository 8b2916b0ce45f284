// RoughWeight: about how much heap memory a value owns, for any type.
//
// It knows strings, containers and the standard wrappers. Another type may tell with a member
// heap_bytes().
#pragma once

#include <cstddef>
#include <tuple>
#include <type_traits>

#include "../meta/shapes.hpp"

namespace mapside::detail {

struct RoughWeight {
  template <class T>
  static constexpr bool weightless = std::is_trivially_destructible_v<T>;

  // A type may be its own element, as a path is, so only `depth` containers are opened.
  template <class T>
  static std::size_t of([[maybe_unused]] const T& value, [[maybe_unused]] int depth = 8) {
    if constexpr (weightless<T>) {
      return 0;
    } else if constexpr (requires { std::size_t{value.heap_bytes()}; }) {
      return value.heap_bytes();
    } else if constexpr (is_string<T>) {
      return value.capacity() < 16 ? 0 : value.capacity() * sizeof(typename T::value_type) + 16;
    } else if constexpr (Optional<T>) {
      return value ? of(*value, depth) : 0;
    } else if constexpr (Product<T>) {
      return std::apply([&](const auto&... parts) { return (of(parts, depth) + ... + 0); }, value);
    } else if constexpr (requires {
                           value.begin() == value.end();
                           std::size_t{value.size()};
                           typename T::value_type;
                         }) {
      using Element = typename T::value_type;
      std::size_t bytes =
          value.size() * (sizeof(Element) + (requires { value.capacity(); } ? 0 : 32));
      if constexpr (requires { T::inline_capacity; }) {
        if (value.capacity() == T::inline_capacity) bytes = 0;
      }
      if constexpr (!weightless<Element>) {
        for (auto at = value.begin(); depth != 0 && !(at == value.end()); ++at)
          bytes += of(*at, depth - 1);
      }
      return bytes;
    } else {
      return 4 * sizeof(T);
    }
  }
};

}  // namespace mapside::detail
