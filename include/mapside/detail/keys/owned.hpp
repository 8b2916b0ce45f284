// Owned<T>: the type that stores a T for good. Views become strings, at any depth.
#pragma once

#include <array>
#include <cstddef>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <tuple>
#include <type_traits>
#include <utility>
#include <vector>

#include "../base/errors.hpp"
#include "../base/shapes.hpp"
#include "../base/traits.hpp"

namespace mapside {

template <class K>
struct KeyTraits;

namespace detail {

template <class T>
struct OwnedType : std::type_identity<T> {};

template <class T>
using Owned = typename OwnedType<std::decay_t<T>>::type;

template <class T>
concept IsOwned = std::same_as<Owned<T>, std::remove_cvref_t<T>>;

template <class T>
concept UserView = requires { typename KeyTraits<T>::Owned; };

template <UserView T>
struct OwnedType<T> : std::type_identity<typename KeyTraits<T>::Owned> {
  static_assert(
      !requires(const T& view) { KeyTraits<T>::hash(view); } &&
          !requires(const T& view) { KeyTraits<T>::equal(view, view); },
      "a KeyTraits that names an Owned type holds nothing else: put hash and equal in the "
      "KeyTraits of the owned type");
};
template <>
struct OwnedType<const char*> : std::type_identity<std::string> {};
template <>
struct OwnedType<char*> : std::type_identity<std::string> {};
template <class Char, class Traits>
struct OwnedType<std::basic_string_view<Char, Traits>>
    : std::type_identity<std::basic_string<Char, Traits>> {};
template <class T>
struct OwnedType<std::optional<T>> : std::type_identity<std::optional<Owned<T>>> {};
template <class A, class B>
struct OwnedType<std::pair<A, B>> : std::type_identity<std::pair<Owned<A>, Owned<B>>> {};
template <class... Ts>
struct OwnedType<std::tuple<Ts...>> : std::type_identity<std::tuple<Owned<Ts>...>> {};
template <class T, std::size_t N>
struct OwnedType<std::array<T, N>> : std::type_identity<std::array<Owned<T>, N>> {};
template <class T>
  requires(!IsOwned<T>)
struct OwnedType<std::vector<T>> : std::type_identity<std::vector<Owned<T>>> {};

inline std::string_view view_of_c_string(const char* text) {
  if (text == nullptr) {
    fail<std::invalid_argument>(
        "mapside: a const char* is null; use std::optional<std::string_view> for text that may "
        "be absent");
  }
  return text;
}

// Copies, moves or converts `value` into a Target.
template <class Target, class T>
Target own(T&& value) {
  using Source = std::remove_cvref_t<T>;
  if constexpr (std::same_as<Source, Target>) {
    static_assert(std::is_constructible_v<Target, T>,
                  "a move-only key or value cannot be copied from the input: pass the container "
                  "with std::move");
    return std::forward<T>(value);
  } else if constexpr (CString<T> && is_string<Target>) {
    return Target(detail::view_of_c_string(value));
  } else if constexpr (Optional<Source> && Optional<Target>) {
    if (!value) return std::nullopt;
    return Target(std::in_place, detail::own<typename Target::value_type>(*std::forward<T>(value)));
  } else if constexpr ((Product<Source> && Product<Target>) ||
                       (is_array<Source> && is_array<Target>)) {
    return [&]<std::size_t... I>(std::index_sequence<I...>) {
      return Target{
          // NOLINTNEXTLINE(bugprone-use-after-move): each element is forwarded once.
          detail::own<std::tuple_element_t<I, Target>>(std::get<I>(std::forward<T>(value)))...};
    }(indices_of<Target>);
  } else if constexpr (Sequence<Source> && is_instance<Target, std::vector>) {
    Target result;
    result.reserve(value.size());
    for (const auto& element : value)
      result.push_back(detail::own<typename Target::value_type>(element));
    return result;
  } else {
    return static_cast<Target>(std::forward<T>(value));
  }
}

}  // namespace detail
}  // namespace mapside
