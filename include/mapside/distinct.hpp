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

struct KeepFirst {
  void operator()(Ignored& /*seen*/, Ignored /*again*/) const noexcept {}
};

template <class Items, class P, class Where>
auto distinct_items(Items& items, P partitioner, const Where& place) {
  auto keys = mapside::keyed(std::forward<Items>(items), Identity{}, NoValue{});
  return detail::combine<ItemOf<Items>, Ignored, Ignored, decltype(keys)>(
      keys, Identity{}, KeepFirst{}, KeepFirst{}, OneRow<void>{}, std::move(partitioner), true,
      place);
}

}  // namespace detail

// The first of each set of equal items. The result is a range of the items themselves. Given no
// partitioner, a result of pairs in memory stays one, and keeps its own.
template <std::ranges::input_range Items, detail::Argument P = InMemory,
          detail::Argument Where = detail::After<P>>
[[nodiscard]] auto distinct(Items&& items, P&& partitioner = {}, Where&& place = {}) {
  auto rest =
      detail::partitioner_and_place(std::forward<P>(partitioner), std::forward<Where>(place));
  using Plain = std::remove_cvref_t<Items>;
  using Item = detail::ItemOf<Items>;
  if constexpr (!requires {
                  requires detail::IsResult<Items> &&
                               std::same_as<std::remove_cvref_t<P>, InMemory>;
                  requires !std::is_void_v<typename Plain::mapped_type> &&
                               detail::IsOwned<typename Plain::mapped_type>;
                }) {
    return detail::distinct_items<Items>(items, rest.template partitioner<Item>(items),
                                         rest.place());
  } else if constexpr (detail::is_exact_key<typename Plain::key_type>() &&
                       !detail::Customised<Item>) {
    return detail::distinct_rows<Items>(items, rest.place());
  } else {
    auto its_own = rest.template partitioner<typename Plain::key_type>(items);
    return mapside::partition_by(
        detail::distinct_items<Items>(items, HashPartitioner(1), rest.place()), std::move(its_own),
        rest.place());
  }
}

}  // namespace mapside
