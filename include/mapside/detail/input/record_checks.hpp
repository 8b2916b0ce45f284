// What can be wrong with an input's records, found at an operation's entry. Deeper in the engine,
// the compiler would print a page of context before each message.
#pragma once

#include <concepts>
#include <type_traits>

#include "../keys/key_checks.hpp"
#include "input_traits.hpp"

namespace mapside::detail {

template <class Declared, class Kept>
concept Uncopyable = std::same_as<Declared, Kept> && !std::is_copy_constructible_v<Kept>;

template <bool Pushes>
consteval bool check_not_pushed() {
  static_assert(!Pushes,
                "joins, sort_by_key and top_by_value cannot take mapside::pushed: push into "
                "partition_by, and pass its result");
  return !Pushes;
}

template <class In, class K, class V>
consteval bool records_dangle() {
  if constexpr (requires { typename InputTraits<In>::Inner; }) {
    return detail::records_dangle<typename InputTraits<In>::Inner, K, V>();
  } else {
    return KeyDangles<In, K> || ValueDangles<In, V>;
  }
}

// Whether the engine can keep the input's keys as Ks and its values as Vs.
template <class In, class K, class V>
consteval bool check_records() {
  if constexpr (Misused<In>) {
    return false;
  } else {
    constexpr bool stuck = (LendsKeys<In> && Uncopyable<typename InputTraits<In>::Key, K>) ||
                           (LendsValues<In> && Uncopyable<typename InputTraits<In>::Value, V>);
    static_assert(!stuck,
                  "a move-only key or value cannot be copied from the input: pass the container "
                  "with std::move");
    constexpr bool dangles = detail::records_dangle<In, K, V>();
    static_assert(!dangles,
                  "a key or value holds a view or pointer into input that will be gone: use types "
                  "that own their data (std::string, std::vector), or keep the input in a named "
                  "container");
    return !stuck && !dangles;
  }
}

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
