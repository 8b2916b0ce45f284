// Which types may be stored as their bytes, and which only point at their data.
#pragma once

#include <cstddef>
#include <functional>
#include <ranges>
#include <type_traits>
#include <utility>

#include "../keep/owned.hpp"
#include "../meta/members.hpp"
#include "../meta/parts.hpp"
#include "../meta/shapes.hpp"
#include "../meta/traits.hpp"
#include "../meta/type_name.hpp"
#include "byte_streams.hpp"

namespace mapside::detail {

template <class T>
concept HasSerializer = requires(Writer& out, const T& value) { Serializer<T>::write(out, value); };

template <class T>
consteval bool points_elsewhere();

struct AnyPointing {
  template <class T>
  static constexpr bool accepts = detail::points_elsewhere<T>();
};

template <class T>
consteval bool points_elsewhere() {
  if constexpr (std::is_scalar_v<T> || std::is_reference_v<T>) {
    return std::is_pointer_v<T> || std::is_member_function_pointer_v<T> || std::is_reference_v<T>;
  } else if constexpr (std::ranges::view<T> || is_instance<T, std::reference_wrapper> ||
                       is_instance<T, std::initializer_list> || std::input_iterator<T>) {
    return true;
  } else if constexpr (std::is_class_v<T> || std::is_union_v<T>) {
    if constexpr (std::is_aggregate_v<T> && std::is_trivially_copyable_v<T> && !Struct<T> &&
                  !is_array<T>) {
      // An aggregate that cannot be assigned or default-constructed has a reference member,
      // unless it is an anonymous one, of which GCC says the same.
      return (!std::is_default_constructible_v<T> && !std::is_copy_assignable_v<T> &&
              !detail::is_unnamed<T>()) ||
             Slots<T>::template may_have<AnyPointing>();
    }
  }
  return []<class... Parts>(TypeList<Parts...> /*parts*/) {
    return (detail::points_elsewhere<std::remove_cv_t<Parts>>() || ...);
  }(detail::parts_of<T>());
}

template <class T>
consteval bool involves_serializer() {
  if constexpr (HasSerializer<T>) {
    return true;
  } else {
    return []<class... Parts>(TypeList<Parts...> /*parts*/) {
      return (detail::involves_serializer<std::remove_cv_t<Parts>>() || ...);
    }(detail::parts_of<T>());
  }
}

// In transit, the value is its bytes in memory.
template <class T>
consteval bool is_bitwise() {
  if constexpr (HasSerializer<T> || Optional<T> || Product<T> || Variant<T> ||
                std::same_as<T, bool> || std::same_as<T, Ignored>) {
    return false;
  } else if constexpr (is_array<T>) {
    return detail::is_bitwise<typename T::value_type>();
  } else if constexpr (std::is_trivially_copyable_v<T>) {
    return !detail::points_elsewhere<T>() && !detail::involves_serializer<T>();
  } else {
    return false;
  }
}

template <class T>
concept Long = std::same_as<T, long> || std::same_as<T, unsigned long>;

// It is so in the saved form too, where a long has 64 bits on every platform.
template <class T>
consteval bool is_verbatim() {
  if constexpr (!detail::is_bitwise<T>()) {
    return false;
  } else if constexpr (is_array<T>) {
    return std::tuple_size_v<T> != 0 && detail::is_verbatim<typename T::value_type>();
  } else if constexpr (std::is_enum_v<T>) {
    return detail::is_verbatim<std::underlying_type_t<T>>();
  } else {
    return !std::is_class_v<T> && !std::same_as<T, long double> && (!Long<T> || sizeof(T) == 8);
  }
}

template <class T>
concept WeighsItself = requires(const T& value) { std::size_t{value.heap_bytes()}; };

// True if a T never owns heap memory.
template <class T>
consteval bool is_flat() {
  if constexpr (WeighsItself<T> || requires(const T& value) { Serializer<T>::heap_bytes(value); }) {
    return false;
  } else if constexpr (HasSerializer<T>) {
    return std::is_trivially_destructible_v<T>;
  } else if constexpr (std::is_trivially_destructible_v<T> || Product<T>) {
    return []<class... Parts>(TypeList<Parts...> /*parts*/) {
      return (detail::is_flat<std::remove_cvref_t<Parts>>() && ...);
    }(detail::parts_of<T>());
  } else {
    return false;
  }
}

}  // namespace mapside::detail
