// The two-input operations. Null keys match each other, as in Spark and unlike SQL.
// An input that already has the target partitioner is not shuffled.
//
// Each join may be given a make_row, and its rows are then (key, make_row(l, r)). The values come
// as const&, or as a const pointer on a side that may be absent. In memory, make_row sees the
// values of an lvalue range where they lie, but a bare number as a copy unless the row may refer to
// it. A view into any other value is stored as a string.
#pragma once

#include <utility>

#include "detail/ops/cogroup.hpp"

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

// Rows (key, pair of groups): the key's left values and its right values, each in input order.
template <Input Left, Input Right, detail::PartitionerArgument P, Place Where = InMemory>
[[nodiscard]] auto cogroup(Left&& left, Right&& right, P partitioner, const Where& place = {}) {
  using Groups = detail::GroupsOf<Where, Left, Right>;
  return detail::combine_two<Groups, Left, Right>(left, right, detail::OneRow<Groups>{},
                                                  std::move(partitioner), place);
}

template <Input Left, Input Right, Place Where = InMemory>
[[nodiscard]] auto cogroup(Left&& left, Right&& right, const Where& place = {}) {
  return mapside::cogroup(
      std::forward<Left>(left), std::forward<Right>(right),
      detail::default_partitioner_of_two<detail::KeyOf<Left>>(place, left, right), place);
}

// Rows (key, pair<L, R>), or (key, make_row(l, r)).
template <Input Left, Input Right, detail::RowMaker F, Place Where = InMemory>
[[nodiscard]] auto join(Left&& left, Right&& right, const F& make_row, const Where& place = {}) {
  return detail::join_two<detail::JoinKind<false, false>, Left, Right>(
      left, right, make_row,
      detail::default_partitioner_of_two<detail::KeyOf<Left>>(place, left, right), place);
}

template <Input Left, Input Right, detail::RowMaker F, detail::PartitionerArgument P,
          Place Where = InMemory>
[[nodiscard]] auto join(Left&& left, Right&& right, const F& make_row, P partitioner,
                        const Where& place = {}) {
  return detail::join_two<detail::JoinKind<false, false>, Left, Right>(
      left, right, make_row, std::move(partitioner), place);
}

template <Input Left, Input Right, Place Where = InMemory>
[[nodiscard]] auto join(Left&& left, Right&& right, const Where& place = {}) {
  return detail::join_two<detail::JoinKind<false, false>, Left, Right>(
      left, right, detail::Paired{},
      detail::default_partitioner_of_two<detail::KeyOf<Left>>(place, left, right), place);
}

template <Input Left, Input Right, detail::JoinPartitioner P, Place Where = InMemory>
[[nodiscard]] auto join(Left&& left, Right&& right, P partitioner, const Where& place = {}) {
  return detail::join_two<detail::JoinKind<false, false>, Left, Right>(
      left, right, detail::Paired{}, std::move(partitioner), place);
}

// Rows (key, pair<L, optional<R>>), or (key, make_row(l, &r)).
template <Input Left, Input Right, detail::RowMaker F, Place Where = InMemory>
[[nodiscard]] auto left_outer_join(Left&& left, Right&& right, const F& make_row,
                                   const Where& place = {}) {
  return detail::join_two<detail::JoinKind<true, false>, Left, Right>(
      left, right, make_row,
      detail::default_partitioner_of_two<detail::KeyOf<Left>>(place, left, right), place);
}

template <Input Left, Input Right, detail::RowMaker F, detail::PartitionerArgument P,
          Place Where = InMemory>
[[nodiscard]] auto left_outer_join(Left&& left, Right&& right, const F& make_row, P partitioner,
                                   const Where& place = {}) {
  return detail::join_two<detail::JoinKind<true, false>, Left, Right>(
      left, right, make_row, std::move(partitioner), place);
}

template <Input Left, Input Right, Place Where = InMemory>
[[nodiscard]] auto left_outer_join(Left&& left, Right&& right, const Where& place = {}) {
  return detail::join_two<detail::JoinKind<true, false>, Left, Right>(
      left, right, detail::Paired{},
      detail::default_partitioner_of_two<detail::KeyOf<Left>>(place, left, right), place);
}

template <Input Left, Input Right, detail::JoinPartitioner P, Place Where = InMemory>
[[nodiscard]] auto left_outer_join(Left&& left, Right&& right, P partitioner,
                                   const Where& place = {}) {
  return detail::join_two<detail::JoinKind<true, false>, Left, Right>(
      left, right, detail::Paired{}, std::move(partitioner), place);
}

// Rows (key, pair<optional<L>, R>), or (key, make_row(&l, r)).
template <Input Left, Input Right, detail::RowMaker F, Place Where = InMemory>
[[nodiscard]] auto right_outer_join(Left&& left, Right&& right, const F& make_row,
                                    const Where& place = {}) {
  return detail::join_two<detail::JoinKind<false, true>, Left, Right>(
      left, right, make_row,
      detail::default_partitioner_of_two<detail::KeyOf<Left>>(place, left, right), place);
}

template <Input Left, Input Right, detail::RowMaker F, detail::PartitionerArgument P,
          Place Where = InMemory>
[[nodiscard]] auto right_outer_join(Left&& left, Right&& right, const F& make_row, P partitioner,
                                    const Where& place = {}) {
  return detail::join_two<detail::JoinKind<false, true>, Left, Right>(
      left, right, make_row, std::move(partitioner), place);
}

template <Input Left, Input Right, Place Where = InMemory>
[[nodiscard]] auto right_outer_join(Left&& left, Right&& right, const Where& place = {}) {
  return detail::join_two<detail::JoinKind<false, true>, Left, Right>(
      left, right, detail::Paired{},
      detail::default_partitioner_of_two<detail::KeyOf<Left>>(place, left, right), place);
}

template <Input Left, Input Right, detail::JoinPartitioner P, Place Where = InMemory>
[[nodiscard]] auto right_outer_join(Left&& left, Right&& right, P partitioner,
                                    const Where& place = {}) {
  return detail::join_two<detail::JoinKind<false, true>, Left, Right>(
      left, right, detail::Paired{}, std::move(partitioner), place);
}

// Rows (key, pair<optional<L>, optional<R>>), or (key, make_row(&l, &r)).
template <Input Left, Input Right, detail::RowMaker F, Place Where = InMemory>
[[nodiscard]] auto full_outer_join(Left&& left, Right&& right, const F& make_row,
                                   const Where& place = {}) {
  return detail::join_two<detail::JoinKind<true, true>, Left, Right>(
      left, right, make_row,
      detail::default_partitioner_of_two<detail::KeyOf<Left>>(place, left, right), place);
}

template <Input Left, Input Right, detail::RowMaker F, detail::PartitionerArgument P,
          Place Where = InMemory>
[[nodiscard]] auto full_outer_join(Left&& left, Right&& right, const F& make_row, P partitioner,
                                   const Where& place = {}) {
  return detail::join_two<detail::JoinKind<true, true>, Left, Right>(left, right, make_row,
                                                                     std::move(partitioner), place);
}

template <Input Left, Input Right, Place Where = InMemory>
[[nodiscard]] auto full_outer_join(Left&& left, Right&& right, const Where& place = {}) {
  return detail::join_two<detail::JoinKind<true, true>, Left, Right>(
      left, right, detail::Paired{},
      detail::default_partitioner_of_two<detail::KeyOf<Left>>(place, left, right), place);
}

template <Input Left, Input Right, detail::JoinPartitioner P, Place Where = InMemory>
[[nodiscard]] auto full_outer_join(Left&& left, Right&& right, P partitioner,
                                   const Where& place = {}) {
  return detail::join_two<detail::JoinKind<true, true>, Left, Right>(left, right, detail::Paired{},
                                                                     std::move(partitioner), place);
}

// The left records whose key is on the right, once each. Of the right only keys are held.
// The default partitioner is the left input's.
template <Input Left, Input Right, detail::PartitionerArgument P, Place Where = InMemory>
[[nodiscard]] auto semi_join(Left&& left, Right&& right, P partitioner, const Where& place = {}) {
  return detail::select_left<true, Left, Right>(left, right, std::move(partitioner), place);
}

template <Input Left, Input Right, Place Where = InMemory>
[[nodiscard]] auto semi_join(Left&& left, Right&& right, const Where& place = {}) {
  return mapside::semi_join(
      std::forward<Left>(left), std::forward<Right>(right),
      detail::default_partitioner_of_left<detail::KeyOf<Left>, Right>(place, left), place);
}

// The left records whose key is not on the right. The default partitioner is the left input's.
template <Input Left, Input Right, detail::PartitionerArgument P, Place Where = InMemory>
[[nodiscard]] auto subtract_by_key(Left&& left, Right&& right, P partitioner,
                                   const Where& place = {}) {
  return detail::select_left<false, Left, Right>(left, right, std::move(partitioner), place);
}

template <Input Left, Input Right, Place Where = InMemory>
[[nodiscard]] auto subtract_by_key(Left&& left, Right&& right, const Where& place = {}) {
  return mapside::subtract_by_key(
      std::forward<Left>(left), std::forward<Right>(right),
      detail::default_partitioner_of_left<detail::KeyOf<Left>, Right>(place, left), place);
}

}  // namespace mapside
