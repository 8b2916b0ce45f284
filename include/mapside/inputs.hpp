// Inputs other than a range of pairs: keyed, emit_from and pushed.
//
// An adaptor refers to an lvalue range and owns an rvalue one.
#pragma once

#include <ranges>
#include <type_traits>
#include <utility>

#include "detail/base/traits.hpp"

namespace mapside {
namespace detail {

template <class Range, class KeyOf, class ValueOf>
struct Keyed {
  Range range;
  KeyOf key_of;
  ValueOf value_of;
};

template <class K, class V, class Range, class F>
struct Emitted {
  Range range;
  F emit_chunk;
};

template <class K, class V>
struct Pushed {};

template <class T>
inline constexpr bool is_adaptor =
    is_instance<T, Keyed> || is_instance<T, Emitted> || is_instance<T, Pushed>;

}  // namespace detail

// What an operation can read. A range's elements must be pair-likes.
template <class T>
concept Input = std::ranges::input_range<T> || detail::is_adaptor<std::remove_cvref_t<T>>;

// Records (key_of(element), value_of(element)). The value defaults to the whole element.
template <std::ranges::input_range Range, std::move_constructible KeyOf,
          std::move_constructible ValueOf = detail::Identity>
[[nodiscard]] auto keyed(Range&& elements, KeyOf key_of, ValueOf value_of = {}) {
  return detail::Keyed<Range, KeyOf, ValueOf>{std::forward<Range>(elements), std::move(key_of),
                                              std::move(value_of)};
}

// The records that f(chunk, emit) passes to emit(key, value). The chunks of a forward range are
// shared among the workers; those of a single-pass range are read on the calling thread.
// A view given to emit need only last until emit returns.
template <class K, class V, std::ranges::input_range Range, std::move_constructible F>
[[nodiscard]] auto emit_from(Range&& chunks, F f) {
  return detail::Emitted<K, V, Range, F>{std::forward<Range>(chunks), std::move(f)};
}

// In place of the records: the operation then returns an object with push(key, value), and with
// finish(), which returns the usual result.
template <class K, class V>
inline constexpr detail::Pushed<K, V> pushed{};

}  // namespace mapside
