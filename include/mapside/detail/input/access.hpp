// How keys and values are taken from the elements of a range, and when they may be moved.
#pragma once

#include <concepts>
#include <cstddef>
#include <functional>
#include <ranges>
#include <tuple>
#include <type_traits>
#include <utility>

#include "../../compact_buffer.hpp"
#include "../../key_traits.hpp"
#include "../base/attributes.hpp"
#include "../meta/invoke.hpp"
#include "../meta/shapes.hpp"
#include "../meta/traits.hpp"

namespace mapside::detail {

// A range that is not marked as a view may still be one, so ownership has to be evident.
template <class Range>
concept OwningRvalue =
    !std::is_reference_v<Range> && !std::is_const_v<Range> && !std::ranges::view<Range> &&
    (requires { typename Range::allocator_type; } || is_array<Range> || is_instance<Range, CompactBuffer> ||
     requires { typename Range::mapside_result; }) &&
    std::is_const_v<std::remove_reference_t<std::ranges::range_reference_t<const Range>>>;

template <class Range>
concept MovesElements =
    !std::is_lvalue_reference_v<std::ranges::range_reference_t<Range>> || OwningRvalue<Range>;

template <bool Moves, class T>
MAPSIDE_ALWAYS_INLINE constexpr decltype(auto) move_if(T& value) noexcept {
  return static_cast<std::conditional_t<Moves, T&&, T&>>(value);
}

template <class T>
concept HasFirstAndSecond = requires(T& pair) {
  pair.first;
  pair.second;
};

template <class T>
concept PairLike = HasFirstAndSecond<T> || requires { requires std::tuple_size<T>::value == 2; };

// A member that is itself a reference stays an lvalue, so nothing is moved through a proxy.
template <std::size_t I, class Pair>
MAPSIDE_ALWAYS_INLINE inline decltype(auto) member(Pair&& pair) {
  if constexpr (HasFirstAndSecond<Pair> && I == 0) {
    return static_cast<
        std::conditional_t<std::is_lvalue_reference_v<decltype(pair.first)>, decltype(pair.first),
                           decltype((std::forward<Pair>(pair).first))>>(pair.first);
  } else if constexpr (HasFirstAndSecond<Pair>) {
    return static_cast<
        std::conditional_t<std::is_lvalue_reference_v<decltype(pair.second)>, decltype(pair.second),
                           decltype((std::forward<Pair>(pair).second))>>(pair.second);
  } else if constexpr (requires { pair.template get<I>(); }) {
    return std::forward<Pair>(pair).template get<I>();
  } else {
    using std::get;
    return get<I>(std::forward<Pair>(pair));
  }
}

// The lookup form of what `produce` returns, which never refers to a temporary.
template <class K, class Produce>
MAPSIDE_ALWAYS_INLINE inline decltype(auto) key_from(const Produce& produce) {
  using Key = decltype(produce());
  if constexpr (std::is_reference_v<Key> || CString<Key>) {
    return detail::lookup_form<K>(produce());
  } else if constexpr (StandsFor<Key, K>) {
    return produce();
  } else {
    return detail::own<K>(produce());
  }
}

template <class K, bool Moves>
struct PairAccess {
  // Whether reading a key twice is cheap and has no side effects.
  static constexpr bool rereadable = !Moves || Copyable<K>;
  static constexpr bool values_rereadable = !Moves;

  // A get() of the user's that returns an object may have moved it out, which is the last resort.
  template <class Element>
  MAPSIDE_ALWAYS_INLINE static decltype(auto) key(Element& element) {
    constexpr bool moves =
        Moves &&
        (!rereadable ||
         std::is_reference_v<decltype(detail::member<0>(detail::move_if<Moves>(element)))>);
    return detail::key_from<K>(
        [&]() -> decltype(auto) { return detail::member<0>(detail::move_if<moves>(element)); });
  }

  template <class Element>
  MAPSIDE_ALWAYS_INLINE static decltype(auto) value(Element& element) {
    return detail::member<1>(detail::move_if<Moves>(element));
  }
};

struct NoValue {
  Ignored operator()(const auto& /*element*/) const noexcept { return {}; }
};

template <class F>
concept SelectsPart = std::is_member_object_pointer_v<F> || std::same_as<F, Identity> ||
                      std::same_as<F, std::identity>;

// It runs no code of the user's, and gives one or more parts.
template <class F>
concept OnlySelects = SelectsPart<F> || requires { requires F::mapside_only_selects; };

template <class K, bool Moves, class KeyOf, class ValueOf>
struct ProjectedAccess {
  static constexpr bool rereadable = OnlySelects<KeyOf>;
  static constexpr bool values_rereadable = SelectsPart<ValueOf>;

  // The key may be part of the value, so it is moved only if there is no value or no other way.
  template <class Element>
  MAPSIDE_ALWAYS_INLINE decltype(auto) key(Element& element) const {
    constexpr bool moves = std::same_as<ValueOf, NoValue> || !std::is_copy_constructible_v<K>;
    return detail::key_from<K>(
        [&]() -> decltype(auto) { return project<moves>(*key_of, element); });
  }

  template <class Element>
  MAPSIDE_ALWAYS_INLINE decltype(auto) value(Element& element) const {
    return project<true>(*value_of, element);
  }

  template <bool MayMove, class F, class Element>
  MAPSIDE_ALWAYS_INLINE static decltype(auto) project(const F& f, Element& element) {
    if constexpr (Moves && MayMove && SelectsPart<F>) {
      return detail::invoke(f, std::move(element));
    } else {
      return detail::invoke(f, std::as_const(element));
    }
  }

  const KeyOf* key_of;
  const ValueOf* value_of;
};

}  // namespace mapside::detail
