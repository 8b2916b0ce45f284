// reversed: a projection that ranks the other way.
#pragma once

#include <concepts>
#include <cstdint>
#include <functional>
#include <type_traits>
#include <utility>

#include "../../inputs.hpp"
#include "../../key_traits.hpp"
#include "../keys/key_order.hpp"

namespace mapside {
namespace detail {

// T may be a view, and compares with the type that owns it.
template <class T>
struct Reversed {
  template <class Stored>
    requires(!std::same_as<Stored, T> && std::same_as<Stored, Owned<T>>)
  explicit operator Reversed<Stored>() const {
    return {detail::own<Stored>(value)};
  }

  template <class Other>
    requires(!detail::leaves_of<Owned<Other>>().unordered)
  friend bool operator<(const Reversed& a, const Reversed<Other>& b) {
    if (detail::is_null_key<Owned<T>>(b.value)) return false;
    return detail::is_null_key<Owned<T>>(a.value) || detail::natural_less(b.value, a.value);
  }

  template <class Other>
  friend bool operator==(const Reversed& a, const Reversed<Other>& b) {
    return detail::keys_equal<Owned<T>>(a.value, b.value);
  }

  // For tables. A sketch stores what KeyTraits gives.
  [[nodiscard]] std::uint64_t mapside_hash(std::uint64_t salt) const {
    return detail::hash_word(KeyHash<T>(Salt{salt})(value), salt);
  }

  T value;
};

template <class T>
struct OwnedType<Reversed<T>> : std::type_identity<Reversed<Owned<T>>> {};

template <class Projection>
struct Reverse {
  template <class Element>
    requires std::is_invocable_v<const Projection&, const Element&>
  auto operator()(const Element& element) const {
    using Rank = MemberForm<std::invoke_result_t<const Projection&, const Element&>>;
    return Reversed<std::conditional_t<CString<Rank>, std::string_view, Rank>>{
        std::invoke(projection, element)};
  }

  Projection projection;
};

}  // namespace detail

template <class T>
struct KeyTraits<detail::Reversed<T>> {
  static std::uint64_t hash(const detail::Reversed<T>& key) { return KeyHash<T>()(key.value); }

  static bool is_null(const detail::Reversed<T>& key)
    requires detail::Nullable<detail::Owned<T>>
  {
    return detail::is_null_key<detail::Owned<T>>(key.value);
  }
};

// A projection that puts the greatest project(element) first, where that one would put it last:
// members(&Row::total, reversed(&Row::day)). Null stays below every value, as under Descending.
// What it returns has the projected value as its member `value`.
template <std::copy_constructible Projection>
[[nodiscard]] constexpr auto reversed(Projection project) {
  return detail::Reverse<Projection>{std::move(project)};
}

}  // namespace mapside
