// The two-input operations. An input that already has the target partitioner is not shuffled.
//
//   join(left, right, [make_row], [NullKeys], [partitioner], [place])
//
// NullKeys is required if the keys of both sides can be null. A key that is optional on one side
// only needs none, and is optional in the rows if a null can reach them.
//
// Each join may be given a make_row, and its rows are then (key, make_row(l, r)). The values come
// as const&, or as a const pointer on a side that may be absent. In memory, make_row sees the
// values of an lvalue range where they lie, but a bare number as a copy unless the row may refer to
// it. A view into any other value is stored as a string.
#pragma once

#include <utility>

#include "detail/join/join_call.hpp"

namespace mapside {

// Marks the right input of join, left_outer_join, semi_join or subtract_by_key as a table that is
// held whole and looked up, so that the left input is not shuffled. The rows follow the left
// records, and keep their partitioner if they have one. It refers to an lvalue and owns an rvalue.
//
// On a cluster, a result of that cluster is gathered to every rank. Any other input must be the
// whole table on every rank, or std::invalid_argument is thrown. A table that needs more than
// half of a memory limit throws std::length_error.
template <Input In>
[[nodiscard]] auto broadcast(In&& table) {
  return detail::Broadcast<In>{std::forward<In>(table)};
}

// Rows (key, pair of groups): the key's left values and its right values, each in input order. Null
// is a key like any other.
template <Input Left, Input Right, detail::Argument P = InMemory,
          detail::Argument Where = detail::After<P>>
[[nodiscard]] auto cogroup(Left&& left, Right&& right, P&& partitioner = {}, Where&& place = {}) {
  if constexpr (detail::check_sides<Left, Right>()) {
    auto rest =
        detail::partitioner_and_place(std::forward<P>(partitioner), std::forward<Where>(place));
    using K = detail::MergedKeyOf<true, detail::KeyOf<Left>, detail::KeyOf<Right>>;
    using Groups = detail::GroupsOf<decltype(rest.place()), Left, Right>;
    return detail::combine_two<K, Groups, Left, Right>(left, right, detail::OneRow<Groups>{},
                                                       rest.template partitioner<K>(left, right),
                                                       rest.place());
  }
}

// Rows (key, pair<L, R>), or (key, make_row(l, r)).
template <Input Left, Input Right, detail::Argument F = InMemory,
          detail::Argument Nulls = detail::After<F>, detail::Argument P = detail::After<Nulls>,
          detail::Argument Where = detail::After<P>>
[[nodiscard]] auto join(Left&& left, Right&& right, F&& make_row = {}, Nulls&& nulls = {},
                        P&& partitioner = {}, Where&& place = {}) {
  return detail::join_two<detail::JoinKind<false, false>, Left, Right>(
      left, right, std::forward<F>(make_row), std::forward<Nulls>(nulls),
      std::forward<P>(partitioner), std::forward<Where>(place));
}

// Rows (key, pair<L, optional<R>>), or (key, make_row(l, &r)).
template <Input Left, Input Right, detail::Argument F = InMemory,
          detail::Argument Nulls = detail::After<F>, detail::Argument P = detail::After<Nulls>,
          detail::Argument Where = detail::After<P>>
[[nodiscard]] auto left_outer_join(Left&& left, Right&& right, F&& make_row = {},
                                   Nulls&& nulls = {}, P&& partitioner = {}, Where&& place = {}) {
  return detail::join_two<detail::JoinKind<true, false>, Left, Right>(
      left, right, std::forward<F>(make_row), std::forward<Nulls>(nulls),
      std::forward<P>(partitioner), std::forward<Where>(place));
}

// Rows (key, pair<optional<L>, R>), or (key, make_row(&l, r)).
template <Input Left, Input Right, detail::Argument F = InMemory,
          detail::Argument Nulls = detail::After<F>, detail::Argument P = detail::After<Nulls>,
          detail::Argument Where = detail::After<P>>
[[nodiscard]] auto right_outer_join(Left&& left, Right&& right, F&& make_row = {},
                                    Nulls&& nulls = {}, P&& partitioner = {}, Where&& place = {}) {
  return detail::join_two<detail::JoinKind<false, true>, Left, Right>(
      left, right, std::forward<F>(make_row), std::forward<Nulls>(nulls),
      std::forward<P>(partitioner), std::forward<Where>(place));
}

// Rows (key, pair<optional<L>, optional<R>>), or (key, make_row(&l, &r)).
template <Input Left, Input Right, detail::Argument F = InMemory,
          detail::Argument Nulls = detail::After<F>, detail::Argument P = detail::After<Nulls>,
          detail::Argument Where = detail::After<P>>
[[nodiscard]] auto full_outer_join(Left&& left, Right&& right, F&& make_row = {},
                                   Nulls&& nulls = {}, P&& partitioner = {}, Where&& place = {}) {
  return detail::join_two<detail::JoinKind<true, true>, Left, Right>(
      left, right, std::forward<F>(make_row), std::forward<Nulls>(nulls),
      std::forward<P>(partitioner), std::forward<Where>(place));
}

// The left records whose key is on the right, once each. Of the right only keys are held.
// It takes no make_row, and the default partitioner is the left input's.
template <Input Left, Input Right, detail::Argument Nulls = InMemory,
          detail::Argument P = detail::After<Nulls>, detail::Argument Where = detail::After<P>>
[[nodiscard]] auto semi_join(Left&& left, Right&& right, Nulls&& nulls = {}, P&& partitioner = {},
                             Where&& place = {}) {
  return detail::join_two<detail::SelectKind<true>, Left, Right>(
      left, right, std::forward<Nulls>(nulls), std::forward<P>(partitioner),
      std::forward<Where>(place));
}

// The left records whose key is not on the right. Otherwise as semi_join.
template <Input Left, Input Right, detail::Argument Nulls = InMemory,
          detail::Argument P = detail::After<Nulls>, detail::Argument Where = detail::After<P>>
[[nodiscard]] auto subtract_by_key(Left&& left, Right&& right, Nulls&& nulls = {},
                                   P&& partitioner = {}, Where&& place = {}) {
  return detail::join_two<detail::SelectKind<false>, Left, Right>(
      left, right, std::forward<Nulls>(nulls), std::forward<P>(partitioner),
      std::forward<Where>(place));
}

}  // namespace mapside
