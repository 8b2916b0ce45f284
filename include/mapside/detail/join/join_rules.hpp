// What each kind of join makes of its two sides. A Rule has
//
//   Left, Right, Output     how each side's values are held, and a row's value
//   pairs                   a row for each pairing of a key's values; or else
//   keeps_matched_left      a row for each left value whose key is on the right
//   keeps_lone_left, keeps_lone_right   a row for each value whose key is not on the other side
//   nulls_differ            a key that is null, or has a null part, matches nothing
//   row(left, right)        either may be Absent, a view, or a part of the input
//   pass(value, last_use)   a held value, as an argument for row
#pragma once

#include <concepts>
#include <functional>
#include <optional>
#include <type_traits>
#include <utility>

#include "../base/attributes.hpp"
#include "../input/input_traits.hpp"
#include "../keep/views.hpp"
#include "../meta/invoke.hpp"
#include "../meta/traits.hpp"
#include "held_values.hpp"

namespace mapside::detail {

struct Absent {};

template <class T>
concept IsAbsent = std::same_as<std::remove_cvref_t<T>, Absent>;

// semi_join, and without Matched subtract_by_key.
template <bool Matched>
struct SelectKind {
  static constexpr bool pairs = false;
  static constexpr bool keeps_matched_left = Matched;
  static constexpr bool keeps_lone_left = !Matched;
  static constexpr bool keeps_lone_right = false;

  bool nulls_differ;
};

template <class Kind, class In, bool InMemory>
struct LeftRule : Kind {
  using Left = HeldValue<In, InMemory>;
  using Right = Ignored;
  using Output = ValueOf<In>;

  template <class Value>
  MAPSIDE_ALWAYS_INLINE static Output row(Value&& left, Absent /*right*/) {
    return detail::own<Output>(detail::value_in<Output>(std::forward<Value>(left)));
  }
};

template <bool KeepsLoneLeft, bool KeepsLoneRight>
struct JoinKind {
  static constexpr bool pairs = true;
  static constexpr bool keeps_matched_left = false;
  static constexpr bool keeps_lone_left = KeepsLoneLeft;
  static constexpr bool keeps_lone_right = KeepsLoneRight;

  bool nulls_differ;
};

template <class Kind, class LeftIn, class RightIn, bool InMemory>
struct PairRule : Kind {
  using L = ValueOf<LeftIn>;
  using R = ValueOf<RightIn>;
  static_assert(std::is_copy_constructible_v<L> && std::is_copy_constructible_v<R>,
                "a join copies each value into every row that it matches: use cogroup for "
                "move-only values, or pass a make_row");

  using Left = HeldValue<LeftIn, InMemory>;
  using Right = HeldValue<RightIn, InMemory>;
  using Output = std::pair<std::conditional_t<Kind::keeps_lone_right, std::optional<L>, L>,
                           std::conditional_t<Kind::keeps_lone_left, std::optional<R>, R>>;

  template <class A, class B>
  MAPSIDE_ALWAYS_INLINE static Output row(A&& left, B&& right) {
    return Output(column<L, Kind::keeps_lone_right>(detail::value_in<L>(std::forward<A>(left))),
                  column<R, Kind::keeps_lone_left>(detail::value_in<R>(std::forward<B>(right))));
  }

  template <class Value, class V = std::remove_const_t<Value>>
  static V pass(Value& value, bool last_use) {
    return last_use ? V(std::move(value)) : V(std::as_const(value));
  }

 private:
  template <class V, bool MayBeAbsent, class Value>
  MAPSIDE_ALWAYS_INLINE static decltype(auto) column([[maybe_unused]] Value&& value) {
    if constexpr (IsAbsent<Value>) {
      return std::optional<V>();
    } else if constexpr (MayBeAbsent) {
      return std::optional<V>(std::in_place, column<V, false>(std::forward<Value>(value)));
    } else if constexpr (std::same_as<std::remove_cvref_t<Value>, V>) {
      return std::forward<Value>(value);
    } else {
      return detail::own<V>(std::forward<Value>(value));
    }
  }
};

// One input, as make_row gets it.
template <class In, bool MayBeAbsent>
using RowArgument = std::conditional_t<MayBeAbsent, const ValueOf<In>*, const ValueOf<In>&>;

// Even a number is lent, if the row may refer to it.
template <class In, class Made, bool InMemory, class V = ValueOf<In>>
concept LendsToRow =
    InMemory && ValuesInPlace<In> && (!std::is_scalar_v<V> || leads_into<Made, TypeList<V>>);

template <class Kind, class LeftIn, class RightIn, class F, bool InMemory>
struct MadeRule : Kind {
  using L = ValueOf<LeftIn>;
  using R = ValueOf<RightIn>;
  using Made = std::remove_cvref_t<
      std::invoke_result_t<const F&, RowArgument<LeftIn, Kind::keeps_lone_right>,
                           RowArgument<RightIn, Kind::keeps_lone_left>>>;
  static constexpr bool lends_left = LendsToRow<LeftIn, Made, InMemory>;
  static constexpr bool lends_right = LendsToRow<RightIn, Made, InMemory>;

  using Left = std::conditional_t<lends_left, Lent, L>;
  using Right = std::conditional_t<lends_right, Lent, R>;
  using Ending = AllOf<std::conditional_t<lends_left, NothingEnds, TypeList<L>>,
                       std::conditional_t<lends_right, NothingEnds, TypeList<R>>, EndingWith<F>>;
  using Output =
      KeptResult<Maker::make_row, std::conditional_t<InMemory, Made, Owned<Made>>, Ending>;

  // What make_row returns may refer to a converted argument, which lasts as long as the expression.
  template <class A, class B>
  MAPSIDE_ALWAYS_INLINE Output row(const A& left, const B& right) const {
    return detail::own<Output>(detail::invoke(make_row,
                                              argument<L, Kind::keeps_lone_right>(whole<L>(left)),
                                              argument<R, Kind::keeps_lone_left>(whole<R>(right))));
  }

  template <class Value>
  static const Value& pass(const Value& value, bool /*last_use*/) noexcept {
    return value;  // NOLINT(bugprone-return-const-ref-from-parameter): the join holds it.
  }

  const F& make_row;

 private:
  template <class V, class Value>
  MAPSIDE_ALWAYS_INLINE static decltype(auto) whole(const Value& value) {
    if constexpr (IsAbsent<Value>) {
      return Absent{};
    } else {
      return detail::as_stored<V>(detail::value_in<V>(value));
    }
  }

  template <class V, bool MayBeAbsent, class Value>
  MAPSIDE_ALWAYS_INLINE static std::conditional_t<MayBeAbsent, const V*, const V&> argument(
      [[maybe_unused]] const Value& value) noexcept {
    if constexpr (IsAbsent<Value>) {
      return nullptr;
    } else if constexpr (MayBeAbsent) {
      return detail::address_of(value);
    } else {
      return value;  // NOLINT(bugprone-return-const-ref-from-parameter): used within row().
    }
  }
};

}  // namespace mapside::detail
