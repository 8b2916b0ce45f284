// Ordering keys: null first whatever the order, and NaN after every number.
#pragma once

#include <functional>
#include <type_traits>

#include "../../key_traits.hpp"
#include "../base/shapes.hpp"
#include "../base/traits.hpp"

namespace mapside::detail {

// operator<, made a strict weak order for keys that hold NaN.
template <class A, class B>
constexpr bool natural_less(const A& a, const B& b) {
  if constexpr (std::is_floating_point_v<A>) {
    return a < b || (b != b && a == a);
  } else if constexpr (Optional<A> && Optional<B>) {
    return b && (!a || natural_less(*a, *b));
  } else if constexpr (Product<A> && Product<B>) {
    bool less = false;
    const auto decides = [&](const auto& left, const auto& right) {
      less = natural_less(left, right);
      return less || natural_less(right, left);
    };
    [&]<std::size_t... I>(std::index_sequence<I...>) {
      static_cast<void>((decides(std::get<I>(a), std::get<I>(b)) || ...));
    }(indices_of<A>);
    return less;
  } else if constexpr (Sequence<A> && Sequence<B>) {
    for (std::size_t i = 0; i < a.size() && i < b.size(); ++i) {
      if (natural_less(a[i], b[i])) return true;
      if (natural_less(b[i], a[i])) return false;
    }
    return a.size() < b.size();
  } else if constexpr (requires { a < b; }) {
    return std::less<>{}(a, b);
  } else {
    static_assert(always_false<A>, "this type has no operator<: define it, or pass an order");
    return false;
  }
}

// `order(a, b)` for two keys that are not null. An order on T also serves optional<T>.
template <class Order, class K>
bool present_before(const Order& order, const K& a, const K& b) {
  constexpr bool by_content = std::is_arithmetic_v<K> || Optional<K> || Product<K> || Sequence<K>;
  if constexpr (std::same_as<Order, std::less<>> || (is_instance<Order, std::less> && by_content)) {
    return natural_less(a, b);
  } else if constexpr (is_instance<Order, std::greater> && by_content) {
    return natural_less(b, a);
  } else if constexpr (requires { typename Order::Reversed; }) {
    return present_before(order.ascending, b, a);
  } else if constexpr (std::is_invocable_r_v<bool, const Order&, const K&, const K&>) {
    return std::invoke(order, a, b);
  } else if constexpr (Optional<K>) {
    return present_before(order, *a, *b);
  } else {
    static_assert(always_false<Order>,
                  "an order must be const-callable with two keys and return bool, like std::less");
    return false;
  }
}

template <class Order, class K>
bool key_before(const Order& order, const K& a, const K& b) {
  if (is_null_key<K>(b)) return false;
  return is_null_key<K>(a) || present_before(order, a, b);
}

}  // namespace mapside::detail
