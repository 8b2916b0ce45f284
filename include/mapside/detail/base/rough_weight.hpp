// RoughWeight: about how much heap memory a value owns, for any type and in constant time.
//
// It sizes batches where there is no limit to keep. A type may tell with a member heap_bytes().
#pragma once

#include <cstddef>
#include <tuple>
#include <type_traits>

#include "shapes.hpp"

namespace mapside::detail {

struct RoughWeight {
  template <class T>
  static constexpr bool weightless = std::is_trivially_destructible_v<T>;

  template <class T>
  static std::size_t of([[maybe_unused]] const T& value, [[maybe_unused]] int depth = 3) {
    if constexpr (weightless<T>) {
      return 0;
    } else if constexpr (requires { std::size_t{value.heap_bytes()}; }) {
      return value.heap_bytes();
    } else if constexpr (is_string<T>) {
      return value.size() < 16 ? 0 : value.size() * sizeof(typename T::value_type) + 16;
    } else if constexpr (Optional<T>) {
      return value ? of(*value, depth) : 0;
    } else if constexpr (Product<T>) {
      return std::apply([&](const auto&... parts) { return (of(parts, depth) + ... + 0); }, value);
    } else if constexpr (requires {
                           value.begin() == value.end();
                           std::size_t{value.size()};
                           typename T::value_type;
                         }) {
      // The first element stands for all.
      if (depth == 0 || value.begin() == value.end()) return 0;
      if constexpr (requires { T::inline_capacity; }) {
        if (value.capacity() == T::inline_capacity)
          return value.size() * of(*value.begin(), depth - 1);
      }
      const std::size_t node = requires { value.capacity(); } ? 0 : 32;
      return value.size() * (sizeof(typename T::value_type) + node + of(*value.begin(), depth - 1));
    } else {
      return 4 * sizeof(T);
    }
  }
};

}  // namespace mapside::detail
