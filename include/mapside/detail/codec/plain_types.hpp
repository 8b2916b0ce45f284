// Which types may be stored as their bytes, and which only point at their data.
#pragma once

#include <cstddef>
#include <functional>
#include <ranges>
#include <type_traits>
#include <utility>

#include "../../byte_streams.hpp"
#include "../base/shapes.hpp"
#include "../base/traits.hpp"
#include "../keys/owned.hpp"

namespace mapside::detail {

template <class T>
concept HasSerializer = requires(Writer& out, const T& value) { Serializer<T>::write(out, value); };

template <class T>
consteval bool points_elsewhere();

// Stand-ins for the initialisers of an aggregate's members. They are never called.
struct AnyMember {
  template <class T>
  operator T() const;
};

struct PointingMember {
  template <class T>
    requires(points_elsewhere<T>())
  operator T() const;
};

// Tries each member in turn, as far as a limit that keeps long arrays quick to compile.
template <class T, class... Earlier>
consteval bool has_pointing_member() {
  if constexpr (sizeof...(Earlier) > 300 || !requires { T{Earlier{}..., AnyMember{}}; }) {
    return false;
  } else if constexpr (requires { T{Earlier{}..., PointingMember{}}; }) {
    return true;
  } else {
    return has_pointing_member<T, Earlier..., AnyMember>();
  }
}

template <class T>
consteval bool points_elsewhere() {
  if constexpr (std::is_scalar_v<T>) {
    return std::is_pointer_v<T> || std::is_member_function_pointer_v<T>;
  } else if constexpr (Optional<T> || is_array<T>) {
    return points_elsewhere<typename T::value_type>();
  } else if constexpr (Product<T>) {
    return []<std::size_t... I>(std::index_sequence<I...>) {
      return ((std::is_reference_v<std::tuple_element_t<I, T>> ||
               points_elsewhere<std::remove_cvref_t<std::tuple_element_t<I, T>>>()) ||
              ...);
    }(indices_of<T>);
  } else if constexpr (std::ranges::view<T> || is_instance<T, std::reference_wrapper> ||
                       is_instance<T, std::initializer_list> || std::input_iterator<T>) {
    return true;
  } else if constexpr (std::is_aggregate_v<T> && std::is_trivially_copyable_v<T>) {
    // An aggregate that cannot be assigned or default-constructed has a reference member.
    return (!std::is_default_constructible_v<T> && !std::is_copy_assignable_v<T>) ||
           has_pointing_member<T>();
  } else {
    return false;
  }
}

template <class T>
consteval bool is_bitwise() {
  if constexpr (HasSerializer<T> || Optional<T> || Product<T> || std::same_as<T, bool> ||
                std::same_as<T, Ignored>) {
    return false;
  } else if constexpr (is_array<T>) {
    return is_bitwise<typename T::value_type>();
  } else if constexpr (std::is_trivially_copyable_v<T>) {
    return !points_elsewhere<T>();
  } else {
    return false;
  }
}

// True if a T never owns heap memory.
template <class T>
consteval bool is_flat() {
  if constexpr (requires(const T& value) { Serializer<T>::heap_bytes(value); }) {
    return false;
  } else if constexpr (Product<T>) {
    return []<std::size_t... I>(std::index_sequence<I...>) {
      return (is_flat<std::remove_cvref_t<std::tuple_element_t<I, T>>>() && ...);
    }(indices_of<T>);
  } else {
    return std::is_trivially_destructible_v<T>;
  }
}

}  // namespace mapside::detail
