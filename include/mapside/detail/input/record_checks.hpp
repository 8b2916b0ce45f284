// What can be wrong with an input's records, found at an operation's entry. Deeper in the engine,
// the compiler would print a page of context before each message.
#pragma once

#include <concepts>
#include <type_traits>

#include "../keys/key_checks.hpp"
#include "input_traits.hpp"

namespace mapside::detail {

// It stands for a value without being one: Ignored, or how a join holds a value that stays.
template <class V>
concept StandsIn = std::same_as<V, Ignored> || requires { typename V::mapside_stands_in; };

template <class Declared, class Kept, class From>
concept Uncopyable =
    std::same_as<Declared, Kept> && From::arrival != Arrival::moved && !Copyable<Kept>;

template <bool Pushes>
consteval bool check_not_pushed() {
  static_assert(!Pushes,
                "joins, sort_by_key and top_by_value cannot take mapside::pushed: push into "
                "partition_by, and pass its result");
  return !Pushes;
}

// Whether the engine can keep the input's keys as Ks and its values as Vs, whole and owned.
template <class In, class K, class V>
consteval bool check_records() {
  if constexpr (Misused<In>) {
    return false;
  } else {
    using Traits = InputTraits<In>;
    using Value = std::conditional_t<StandsIn<V>, V, typename Traits::Value>;
    constexpr bool stuck = Uncopyable<typename Traits::Key, K, typename Traits::Keys> ||
                           Uncopyable<Value, V, typename Traits::Values>;
    static_assert(!stuck,
                  "a move-only key or value cannot be copied from the input: pass the container "
                  "with std::move");
    constexpr Loss borne = ValuesInPlace<In> ? Loss::borrows : Loss::none;
    return !stuck && converts_as_named<typename Traits::Key, K> &&
           converts_as_named<Value, V, borne> && key_outlives<K, typename Traits::Keys::Ending> &&
           outlives<Maker::input, V, typename Traits::Values::Ending>;
  }
}

// The only way to an input's records. V is the type in which the caller will keep the values.
template <class In, class K, class V>
auto source_of(In& input, const ReadTerms& terms) {
  static_assert(detail::check_records<In, K, V>());
  return InputTraits<In>::template source<K>(input, Checked(terms));
}

template <class In, class K, class V>
using SourceOf = decltype(detail::source_of<In, K, V>(std::declval<In&>(), {}));

// The same, for an operation that also hashes the keys, and perhaps compares them.
template <class In, class K, class V, bool Compared = true>
consteval bool check_keyed_records() {
  if constexpr (detail::check_records<In, K, V>()) {
    return detail::check_key<K, Compared>();
  } else {
    return false;
  }
}

}  // namespace mapside::detail
