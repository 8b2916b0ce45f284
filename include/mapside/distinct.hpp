// distinct: combine_by_key on items that are all key.
#pragma once

#include <ranges>
#include <type_traits>
#include <utility>

#include "append_only_map.hpp"
#include "combine_by_key.hpp"
#include "detail/meta/traits.hpp"

namespace mapside {
namespace detail {

template <class Items>
using ItemOf = Owned<std::ranges::range_value_t<Items>>;

template <class V>
struct DistinctValueRows {
  using Output = V;
  static constexpr bool one_row_per_key = false;
  static constexpr bool may_be_costly = false;

  template <class Rows, class K>
  void operator()(Rows& out, const K& key, AppendOnlyMap<V, Ignored>&& values) const {
    for (auto& entry : values) out.emplace(key, detail::take_key(entry));
  }
};

// For rows that are equal only if their keys are the same, and so lie in one partition.
template <class In>
auto distinct_rows(In& result, const InMemory& place) {
  using V = ValueOf<In>;
  using Set = AppendOnlyMap<V, Ignored>;
  const auto insert = [](Set& set, V value) { set.try_emplace(std::move(value)); };
  const auto create = [insert](V value) {
    Set set;
    insert(set, std::move(value));
    return set;
  };
  const auto unite = [](Set& set, Set later) {
    for (auto& entry : later) set.try_emplace(detail::take_key(entry));
  };
  return detail::combine<KeyOf<In>, V, Set, In>(
      result, create, insert, unite, DistinctValueRows<V>{}, result.partitioner(), true, place);
}

}  // namespace detail

// The first of each set of equal items. The result is a range of the items themselves.
template <std::ranges::input_range Items, detail::PartitionerArgument P, Place Where = InMemory>
[[nodiscard]] auto distinct(Items&& items, P partitioner, const Where& place = {}) {
  using detail::Ignored;
  auto keys = mapside::keyed(std::forward<Items>(items), detail::Identity{}, detail::NoValue{});
  const auto keep = [](Ignored& /*seen*/, Ignored /*again*/) {};
  return detail::combine<detail::ItemOf<Items>, Ignored, Ignored, decltype(keys)>(
      keys, detail::Identity{}, keep, keep, detail::OneRow<void>{}, std::move(partitioner), true,
      place);
}

template <std::ranges::input_range Items, Place Where = InMemory>
[[nodiscard]] auto distinct(Items&& items, const Where& place = {}) {
  using Plain = std::remove_cvref_t<Items>;
  if constexpr (requires {
                  requires detail::IsResult<Items> && std::same_as<Where, InMemory>;
                  requires !std::is_void_v<typename Plain::mapped_type> &&
                               detail::IsOwned<typename Plain::mapped_type>;
                }) {
    using K = typename Plain::key_type;
    if constexpr (detail::is_exact_key<K>() && !detail::Customised<detail::ItemOf<Items>>) {
      return detail::distinct_rows<Items>(items, place);
    } else {
      auto partitioner = detail::default_partitioner<K>(place, items);
      return mapside::partition_by(
          mapside::distinct(std::forward<Items>(items), HashPartitioner(1), place),
          std::move(partitioner), place);
    }
  } else {
    auto partitioner = detail::default_partitioner<detail::ItemOf<Items>>(place, items);
    return mapside::distinct(std::forward<Items>(items), std::move(partitioner), place);
  }
}

}  // namespace mapside
