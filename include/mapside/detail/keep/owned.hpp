// Owned<T>: the type that stores a T for good. Views become strings, at any depth.
#pragma once

#include <array>
#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <tuple>
#include <type_traits>
#include <utility>
#include <vector>

#include "../meta/shapes.hpp"
#include "../meta/traits.hpp"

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

}  // namespace detail
}  // namespace mapside
