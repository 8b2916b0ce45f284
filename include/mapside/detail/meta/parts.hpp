// What a type is made of, as far as the compiler shows it.
#pragma once

#include <concepts>
#include <ranges>
#include <type_traits>

#include "members.hpp"
#include "shapes.hpp"
#include "type_name.hpp"

namespace mapside::detail {

template <class T>
concept Variant = requires(const T& value) { value.valueless_by_exception(); } &&
                  detail::is_standard<T>("variant");

template <class T>
struct TypeArguments : std::type_identity<TypeList<>> {};
template <template <class...> class Template, class... Ts>
struct TypeArguments<Template<Ts...>> : std::type_identity<TypeList<Ts...>> {};

// A TypeList of what a T holds in itself, as far as that can be seen.
template <class T>
consteval auto parts_of() {
  if constexpr (std::is_array_v<T>) {
    return TypeList<std::remove_all_extents_t<T>>{};
  } else if constexpr (is_array<T>) {
    return TypeList<typename T::value_type>{};
  } else if constexpr (Optional<T> || Product<T> || Variant<T>) {
    return typename TypeArguments<T>::type{};
  } else if constexpr (Struct<T>) {
    return MemberTypes<T>{};
  } else {
    return TypeList<>{};
  }
}

// Whether Test::holds<P> for T, or for a part or an element P of it at any depth. What a reference
// or a view leads to is no part. Skipped types are not searched, so that a type may contain itself,
// and nor are those with Test::skips<P>.
template <class Test, class Qualified, class... Skipped>
consteval bool any_part() {
  using T = std::remove_cv_t<Qualified>;
  if constexpr ((std::same_as<T, Skipped> || ...) ||
                requires { requires Test::template skips<T>; }) {
    return false;
  } else if constexpr (Test::template holds<T>) {
    return true;
  } else if constexpr (std::is_array_v<T>) {
    return detail::any_part<Test, std::remove_all_extents_t<T>, Skipped...>();
  } else if constexpr (!std::is_class_v<T> || (std::ranges::view<T> && !Optional<T>)) {
    return false;
  } else if constexpr (std::ranges::range<T> && !Struct<T>) {
    return detail::any_part<Test, std::ranges::range_value_t<T>, T, Skipped...>();
  } else if constexpr (requires { typename T::container_type; }) {
    return detail::any_part<Test, typename T::container_type, T, Skipped...>();
  } else {
    return []<class... Parts>(TypeList<Parts...> /*parts*/) {
      return (detail::any_part<Test, Parts, T, Skipped...>() || ...);
    }(detail::parts_of<T>());
  }
}

struct AnyUncopyable {
  template <class T>
  static constexpr bool holds = !std::is_array_v<T> && !std::is_copy_constructible_v<T>;
};

// A container claims to be copyable whatever it holds.
template <class T>
concept Copyable = !detail::any_part<AnyUncopyable, T>();

}  // namespace mapside::detail
