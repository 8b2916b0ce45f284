// Ordering keys: null first whatever the order, and NaN after every number.
#pragma once

#include <functional>
#include <string_view>
#include <type_traits>

#include "../../key_traits.hpp"
#include "../meta/shapes.hpp"
#include "../meta/time_types.hpp"
#include "../meta/traits.hpp"
#include "key_forms.hpp"

namespace mapside::detail {

// operator<, made a strict weak order for keys that hold NaN. Either may be a view of the other's
// type.
template <class A, class B>
constexpr bool natural_less(const A& a, const B& b) {
  if constexpr (OverloadsLess<Owned<A>>) {
    return detail::as_stored<Owned<A>>(a) < detail::as_stored<Owned<A>>(b);
  } else if constexpr (!std::same_as<A, B> && (UserView<A> || UserView<B>)) {
    return detail::natural_less(detail::as_stored<Owned<A>>(a), detail::as_stored<Owned<A>>(b));
  } else if constexpr (std::is_floating_point_v<A>) {
    return a < b || (b != b && a == a);
  } else if constexpr (Ticks<A> && std::same_as<A, B>) {
    return detail::natural_less(detail::ticks_of(a), detail::ticks_of(b));
  } else if constexpr (Optional<A> && Optional<B>) {
    return b && (!a || detail::natural_less(*a, *b));
  } else if constexpr (Product<A> && Product<B>) {
    bool less = false;
    const auto decides = [&](const auto& left, const auto& right) {
      less = detail::natural_less(left, right);
      return less || detail::natural_less(right, left);
    };
    [&]<std::size_t... I>(std::index_sequence<I...>) {
      static_cast<void>((decides(std::get<I>(a), std::get<I>(b)) || ...));
    }(indices_of<A>);
    return less;
  } else if constexpr (Sequence<A> && Sequence<B>) {
    for (std::size_t i = 0; i < a.size() && i < b.size(); ++i) {
      if (detail::natural_less(a[i], b[i])) return true;
      if (detail::natural_less(b[i], a[i])) return false;
    }
    return a.size() < b.size();
  } else if constexpr (requires { a < b; }) {
    return std::less<>{}(a, b);
  } else {
    static_assert(always_false<A>, "this type has no operator<: define it, or pass an order");
    return false;
  }
}

// What natural_less meets at the bottom of a key.
struct Leaves {
  friend constexpr Leaves operator|(Leaves a, Leaves b) noexcept {
    return {a.floating || b.floating, a.foreign || b.foreign, a.unordered || b.unordered};
  }

  bool floating = false;
  bool foreign = false;  // A type for which users may define an order, or specialise std::less.
  bool unordered = false;
};

template <class K>
concept LessThanComparable = requires(const K& key) { key < key; };

template <class K>
consteval Leaves leaves_of() {
  if constexpr (OverloadsLess<K>) {
    return {.foreign = true};
  } else if constexpr (Ticks<K>) {
    return detail::leaves_of<typename K::rep>();
  } else if constexpr (Optional<K> || Sequence<K>) {
    return detail::leaves_of<std::remove_cv_t<typename K::value_type>>();
  } else if constexpr (Product<K>) {
    return []<std::size_t... I>(std::index_sequence<I...>) {
      return (Leaves{} | ... |
              detail::leaves_of<std::remove_cvref_t<std::tuple_element_t<I, K>>>());
    }(indices_of<K>);
  } else {
    return {.floating = std::is_floating_point_v<K>,
            .foreign = !std::is_arithmetic_v<K> && !WideInteger<K> && !is_string<K> &&
                       !std::same_as<K, std::string_view>,
            .unordered = !LessThanComparable<K>};
  }
}

// For the standard orders: their direction, and the type that they compare, or void for any.
template <class Order>
struct StandardOrder {
  static constexpr int direction = 0;
  using Operand = void;
};
template <class T>
struct StandardOrder<std::less<T>> {
  static constexpr int direction = 1;
  using Operand = std::remove_cvref_t<T>;
};
template <class T>
struct StandardOrder<std::greater<T>> {
  static constexpr int direction = -1;
  using Operand = std::remove_cvref_t<T>;
};
template <>
struct StandardOrder<std::ranges::less> : StandardOrder<std::less<>> {};
template <>
struct StandardOrder<std::ranges::greater> : StandardOrder<std::greater<>> {};

template <class Order, class K>
consteval int direction_of() {
  using Operand = typename StandardOrder<Order>::Operand;
  if constexpr (requires { typename Order::Reversed; }) {
    return -detail::direction_of<typename Order::Reversed, K>();
  } else if constexpr (std::same_as<Order, std::less<>>) {
    return 1;
  } else if constexpr (std::is_void_v<Operand> || std::same_as<Operand, K> ||
                       (std::same_as<Operand, std::string_view> && std::same_as<K, std::string>)) {
    constexpr Leaves leaves = detail::leaves_of<K>();
    return leaves.floating || !leaves.foreign ? StandardOrder<Order>::direction : 0;
  } else if constexpr (Optional<K>) {
    return detail::direction_of<Order, typename K::value_type>();
  } else {
    return 0;
  }
}

// 1 if Order puts keys that are not null as natural_less does, -1 if in reverse, and otherwise 0.
// For an enum or a class, natural_less calls the user's operator<.
template <class Order, class K>
inline constexpr int natural_direction = detail::direction_of<std::remove_cvref_t<Order>, K>();

// Whether a partitioner is known to put equal keys together. Ranges do so only if their order
// cannot tell such keys apart.
template <class P, class K>
concept KeepsEqualKeysTogether =
    !requires { typename P::mapside_order; } || detail::is_exact_key<K>() ||
    (detail::is_exact_key<K, true>() && natural_direction<typename P::mapside_order, K> != 0);

// `order(a, b)` for two keys that are not null. An order on T also serves optional<T>.
template <class Order, class K>
bool present_before(const Order& order, const K& a, const K& b) {
  using Operand = typename StandardOrder<Order>::Operand;
  if constexpr (natural_direction<Order, K> == 1) {
    return detail::natural_less(a, b);
  } else if constexpr (natural_direction<Order, K> == -1) {
    return detail::natural_less(b, a);
  } else if constexpr (requires { typename Order::Reversed; }) {
    return detail::present_before(order.ascending, b, a);
  } else if constexpr (!std::same_as<Operand, K> && std::is_convertible_v<const K&, Operand> &&
                       detail::leaves_of<Operand>().floating) {
    return detail::present_before(order, static_cast<Operand>(a), static_cast<Operand>(b));
  } else if constexpr (std::is_invocable_r_v<bool, const Order&, const K&, const K&>) {
    return std::invoke(order, a, b);
  } else if constexpr (Optional<K>) {
    return detail::present_before(order, *a, *b);
  } else if constexpr (StandardOrder<Order>::direction != 0 && std::is_void_v<Operand>) {
    return StandardOrder<Order>::direction == 1 ? detail::natural_less(a, b)
                                                : detail::natural_less(b, a);
  } else {
    static_assert(always_false<Order>,
                  "an order must be const-callable with two keys and return bool, like std::less");
    return false;
  }
}

// Follows present_before, for an operation's entry, where the compiler's report is short.
template <class Order, class K>
consteval bool check_order() {
  constexpr bool standard = StandardOrder<Order>::direction != 0;
  if constexpr (requires { typename Order::Reversed; }) {
    return detail::check_order<typename Order::Reversed, K>();
  } else if constexpr (natural_direction<Order, K> != 0) {
    constexpr bool ordered = !detail::leaves_of<K>().unordered;
    static_assert(ordered,
                  "this type, or a part of it, has no operator<: define it, or pass an order");
    return ordered;
  } else if constexpr (std::is_invocable_r_v<bool, const Order&, const K&, const K&>) {
    return true;
  } else if constexpr (Optional<K>) {
    return detail::check_order<Order, typename K::value_type>();
  } else if constexpr (standard && std::is_void_v<typename StandardOrder<Order>::Operand>) {
    return detail::check_order<std::less<>, K>();
  } else {
    static_assert(always_false<Order>,
                  "an order must be const-callable with two keys and return bool, like std::less");
    return false;
  }
}

template <class Order, class K>
bool key_before(const Order& order, const K& a, const K& b) {
  if (detail::is_null_key<K>(b)) return false;
  return detail::is_null_key<K>(a) || detail::present_before(order, a, b);
}

}  // namespace mapside::detail
