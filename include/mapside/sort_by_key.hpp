// sort_by_key: every record in key order. Stable, with the null key first under any order.
//
//   sort_by_key(records, [order], [partition count], [place])
//   sort_by_key(records, range_partitioner, [place])
#pragma once

#include <concepts>
#include <cstddef>
#include <functional>
#include <type_traits>
#include <utility>

#include "detail/engine/trailing.hpp"
#include "detail/meta/traits.hpp"
#include "detail/sort/sort_job.hpp"
#include "range_partitioner.hpp"

namespace mapside {
namespace detail {

template <class In, class Order>
consteval bool check_sortable() {
  constexpr bool is_partitioner = requires(const Order& order) { order.num_partitions(); };
  static_assert(!is_partitioner,
                "sort_by_key needs ranges: pass a RangePartitioner, or a partition count");
  static_assert(!std::same_as<Order, bool>,
                "sort_by_key takes an order, not a flag: pass mapside::Descending{} to reverse it");
  static_assert(std::copy_constructible<KeyOf<In>>,
                "sort_by_key copies sampled keys, so the key type must be copyable");
  if constexpr (is_partitioner || std::same_as<Order, bool> ||
                !std::copy_constructible<KeyOf<In>>) {
    return false;
  } else if constexpr (!detail::check_not_pushed<IsPushed<In>>() ||
                       !detail::check_records<In, KeyOf<In>, ValueOf<In>>()) {
    return false;
  } else {
    return detail::check_order<Order, KeyOf<In>>();
  }
}

}  // namespace detail

// Into at most `partitions` ranges, chosen from a sample. The default is as many as the default
// partitioner has. A count is taken by value, since it may be a bit-field or have no address.
template <Input In, detail::Argument Order = InMemory,
          detail::Argument Count = detail::After<Order>,
          detail::Argument Where = detail::After<Count>>
  requires(!detail::is_instance<Order, RangePartitioner>)
[[nodiscard]] auto sort_by_key(In&& records, Order order = {}, Count partitions = {},
                               Where&& place = {}) {
  using K = detail::KeyOf<In>;
  auto rest = detail::trailing<detail::OrderSlot, detail::CountSlot>(
      std::move(order), std::move(partitions), std::forward<Where>(place));
  auto less = rest.template get<detail::OrderSlot>(std::less<>{});
  if constexpr (detail::check_sortable<In, decltype(less)>()) {
    std::size_t count = 0;
    if constexpr (decltype(rest)::template has<detail::CountSlot>) {
      count = static_cast<std::size_t>(rest.template get<detail::CountSlot>());
    } else {
      count = detail::default_partitioner<K>(rest.place(), records).num_partitions();
    }
    return detail::sort<In, K, decltype(less)>(records, less, nullptr, count, rest.place());
  }
}

// Into the partitioner's ranges, in its order.
template <Input In, class K, class Order, Place Where = InMemory>
[[nodiscard]] auto sort_by_key(In&& records, const RangePartitioner<K, Order>& partitioner,
                               const Where& place = {}) {
  static_assert(std::same_as<K, detail::KeyOf<In>>,
                "the RangePartitioner must be for the input's key type");
  if constexpr (std::same_as<K, detail::KeyOf<In>> && detail::check_sortable<In, Order>())
    return detail::sort<In, K, Order>(records, partitioner.order(), &partitioner,
                                      partitioner.num_partitions(), place);
}

}  // namespace mapside
