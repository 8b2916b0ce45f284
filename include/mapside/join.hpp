// The two-input operations. Null keys match each other, as in Spark and unlike SQL.
// An input that already has the target partitioner is not shuffled.
#pragma once

#include <utility>

#include "detail/ops/cogroup.hpp"

namespace mapside {

// Marks the right input of join, left_outer_join or subtract_by_key as a table that is held whole
// and looked up, so that the left input is not shuffled. The rows follow the left records, and
// keep their partitioner if they have one. It refers to an lvalue and owns an rvalue.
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
  return detail::combine_two<Groups, detail::OneRow<Groups>, void, Left, Right>(
      left, right, std::move(partitioner), place);
}

template <Input Left, Input Right, Place Where = InMemory>
[[nodiscard]] auto cogroup(Left&& left, Right&& right, const Where& place = {}) {
  return mapside::cogroup(
      std::forward<Left>(left), std::forward<Right>(right),
      detail::default_partitioner_of_two<detail::KeyOf<Left>>(place, left, right), place);
}

// Rows (key, pair<L, R>).
template <Input Left, Input Right, detail::PartitionerArgument P, Place Where = InMemory>
[[nodiscard]] auto join(Left&& left, Right&& right, P partitioner, const Where& place = {}) {
  return detail::join_two<false, false, Left, Right>(left, right, std::move(partitioner), place);
}

template <Input Left, Input Right, Place Where = InMemory>
[[nodiscard]] auto join(Left&& left, Right&& right, const Where& place = {}) {
  return mapside::join(std::forward<Left>(left), std::forward<Right>(right),
                       detail::default_partitioner_of_two<detail::KeyOf<Left>>(place, left, right),
                       place);
}

// Rows (key, pair<L, optional<R>>).
template <Input Left, Input Right, detail::PartitionerArgument P, Place Where = InMemory>
[[nodiscard]] auto left_outer_join(Left&& left, Right&& right, P partitioner,
                                   const Where& place = {}) {
  return detail::join_two<true, false, Left, Right>(left, right, std::move(partitioner), place);
}

template <Input Left, Input Right, Place Where = InMemory>
[[nodiscard]] auto left_outer_join(Left&& left, Right&& right, const Where& place = {}) {
  return mapside::left_outer_join(
      std::forward<Left>(left), std::forward<Right>(right),
      detail::default_partitioner_of_two<detail::KeyOf<Left>>(place, left, right), place);
}

// Rows (key, pair<optional<L>, R>).
template <Input Left, Input Right, detail::PartitionerArgument P, Place Where = InMemory>
[[nodiscard]] auto right_outer_join(Left&& left, Right&& right, P partitioner,
                                    const Where& place = {}) {
  return detail::join_two<false, true, Left, Right>(left, right, std::move(partitioner), place);
}

template <Input Left, Input Right, Place Where = InMemory>
[[nodiscard]] auto right_outer_join(Left&& left, Right&& right, const Where& place = {}) {
  return mapside::right_outer_join(
      std::forward<Left>(left), std::forward<Right>(right),
      detail::default_partitioner_of_two<detail::KeyOf<Left>>(place, left, right), place);
}

// Rows (key, pair<optional<L>, optional<R>>).
template <Input Left, Input Right, detail::PartitionerArgument P, Place Where = InMemory>
[[nodiscard]] auto full_outer_join(Left&& left, Right&& right, P partitioner,
                                   const Where& place = {}) {
  return detail::join_two<true, true, Left, Right>(left, right, std::move(partitioner), place);
}

template <Input Left, Input Right, Place Where = InMemory>
[[nodiscard]] auto full_outer_join(Left&& left, Right&& right, const Where& place = {}) {
  return mapside::full_outer_join(
      std::forward<Left>(left), std::forward<Right>(right),
      detail::default_partitioner_of_two<detail::KeyOf<Left>>(place, left, right), place);
}

// The left records whose key is not on the right. The default partitioner is the left input's.
template <Input Left, Input Right, detail::PartitionerArgument P, Place Where = InMemory>
[[nodiscard]] auto subtract_by_key(Left&& left, Right&& right, P partitioner,
                                   const Where& place = {}) {
  using L = detail::ValueOf<Left>;
  using Groups = std::pair<detail::GroupOf<Where, L>, detail::Presence>;
  return detail::combine_two<Groups, detail::UnmatchedRows<L>, detail::LoneRows<L>, Left, Right>(
      left, right, std::move(partitioner), place);
}

template <Input Left, Input Right, Place Where = InMemory>
[[nodiscard]] auto subtract_by_key(Left&& left, Right&& right, const Where& place = {}) {
  auto partitioner = [&] {
    if constexpr (detail::is_broadcast<Right>) {
      return detail::KeepPartitions{};
    } else {
      return detail::default_partitioner<detail::KeyOf<Left>>(place, left);
    }
  }();
  return mapside::subtract_by_key(std::forward<Left>(left), std::forward<Right>(right),
                                  std::move(partitioner), place);
}

}  // namespace mapside
