// Inputs other than a range of pairs: keyed, filtered, emit_from, pushed and concat.
//
// An adaptor refers to an lvalue range and owns an rvalue one.
#pragma once

#include <functional>
#include <ranges>
#include <string>
#include <string_view>
#include <tuple>
#include <type_traits>
#include <utility>

#include "detail/base/attributes.hpp"
#include "detail/input/filtered_range.hpp"
#include "detail/input/rank_share.hpp"
#include "detail/meta/traits.hpp"

namespace mapside {
namespace detail {

template <class Range, class KeyOf, class ValueOf>
struct Keyed {
  [[nodiscard]] bool mapside_is_share() const noexcept { return detail::is_rank_share(range); }

  Range range;
  KeyOf key_of;
  ValueOf value_of;
};

template <class K, class V, class Range, class F>
struct Emitted {
  [[nodiscard]] bool mapside_is_share() const noexcept { return detail::is_rank_share(range); }

  Range range;
  F emit_chunk;
};

template <class K, class V>
struct Pushed {};

template <class... Parts>
struct Concatenated {
  [[nodiscard]] bool mapside_is_share() const noexcept {
    return std::apply([](const auto&... each) { return (detail::is_rank_share(each) || ...); },
                      parts);
  }

  std::tuple<Parts...> parts;
};

// How members() holds what one projection returns. Nothing large is copied to look a key up.
template <class Result, class Plain = std::remove_cvref_t<Result>>
using MemberForm = std::conditional_t<
    !std::is_reference_v<Result> || std::is_scalar_v<Plain> || std::is_array_v<Plain> ||
        (std::is_trivially_copyable_v<Plain> && std::is_copy_constructible_v<Plain>),
    std::decay_t<Result>,
    std::conditional_t<std::same_as<Plain, std::string>, std::string_view, const Plain&>>;

template <class... Projections>
struct SelectMembers {
  static constexpr bool mapside_only_selects =
      (std::is_member_object_pointer_v<Projections> && ...);

  template <class Element>
    requires(std::is_invocable_v<const Projections&, const Element&> && ...)
  MAPSIDE_ALWAYS_INLINE auto operator()(const Element& element) const {
    return select(element, std::index_sequence_for<Projections...>{});
  }

  template <class Element, std::size_t... I>
  [[nodiscard]] MAPSIDE_ALWAYS_INLINE auto select(const Element& element,
                                                  std::index_sequence<I...> /*all*/) const {
    return std::tuple<MemberForm<std::invoke_result_t<const Projections&, const Element&>>...>{
        std::invoke(std::get<I>(projections), element)...};
  }

  std::tuple<Projections...> projections;
};

template <class T>
inline constexpr bool is_adaptor = is_instance<T, Keyed> || is_instance<T, Emitted> ||
                                   is_instance<T, Pushed> || is_instance<T, Concatenated>;

// Such as a const std::views::filter. It is let in, to be refused with one short message.
template <class T>
concept RangeOnlyIfMutable =
    !std::ranges::input_range<T> && std::ranges::input_range<std::remove_cvref_t<T>>;

template <class T>
concept RangeArgument = std::ranges::input_range<T> || RangeOnlyIfMutable<T>;

template <class Range>
consteval bool check_readable() {
  static_assert(!RangeOnlyIfMutable<Range>,
                "this range cannot be read when it is const: drop the const, or use "
                "mapside::filtered(range, keep) in place of std::views::filter");
  return !RangeOnlyIfMutable<Range>;
}

}  // namespace detail

// What an operation can read. A range's elements must be pair-likes.
template <class T>
concept Input = detail::RangeArgument<T> || detail::is_adaptor<std::remove_cvref_t<T>>;

// Records (key_of(element), value_of(element)). The value defaults to the whole element.
template <detail::RangeArgument Range, std::move_constructible KeyOf,
          std::move_constructible ValueOf = detail::Identity>
[[nodiscard]] auto keyed(Range&& elements, KeyOf key_of, ValueOf value_of = {}) {
  return detail::Keyed<Range, KeyOf, ValueOf>{std::forward<Range>(elements), std::move(key_of),
                                              std::move(value_of)};
}

// The elements with keep(element), which runs once for each in a pass. An operation reads it with
// as many workers as it would the range, and so calls keep concurrently, as const.
template <detail::RangeArgument Range, std::move_constructible Keep>
[[nodiscard]] auto filtered(Range&& elements, Keep keep) {
  if constexpr (detail::check_readable<Range>()) {
    using Element = std::remove_reference_t<std::ranges::range_reference_t<Range>>;
    constexpr bool tests = requires(const Element& element) {
      static_cast<bool>(std::invoke(std::as_const(keep), element));
    };
    static_assert(tests,
                  "filtered needs a const-callable (not mutable) function that takes an element as "
                  "const& and returns bool");
    return detail::Filtered<Range, Keep>{std::forward<Range>(elements), std::move(keep)};
  }
}

// A projection that gives a std::tuple of several members, for a composite key. The tuple refers
// to the element's strings and containers, which are copied only for a key that is new.
template <std::copy_constructible... Projections>
  requires(sizeof...(Projections) > 0)
[[nodiscard]] constexpr auto members(Projections... projections) {
  return detail::SelectMembers<Projections...>{{std::move(projections)...}};
}

// The records that f(chunk, emit) passes to emit(key, value). The chunks of a forward range are
// shared among the workers; those of a single-pass range are read on the calling thread.
// A view given to emit need only last until emit returns.
template <class K, class V, std::ranges::input_range Range, std::move_constructible F>
[[nodiscard]] auto emit_from(Range&& chunks, F f) {
  return detail::Emitted<K, V, Range, F>{std::forward<Range>(chunks), std::move(f)};
}

// The records of each input in turn. They must have one key type and one value type, where a view
// counts as the string that it is stored as.
template <Input... Parts>
  requires(sizeof...(Parts) > 0)
[[nodiscard]] auto concat(Parts&&... parts) {
  return detail::Concatenated<Parts...>{std::tuple<Parts...>(std::forward<Parts>(parts)...)};
}

// In place of the records: the operation then returns an object with push(key, value), and with
// finish(), which returns the usual result.
template <class K, class V>
inline constexpr detail::Pushed<K, V> pushed{};

}  // namespace mapside
