// The one-input operations, each a choice of three functions for combine_by_key.
#pragma once

#include <concepts>
#include <cstddef>
#include <functional>
#include <ranges>
#include <type_traits>
#include <utility>

#include "combine_by_key.hpp"
#include "compact_buffer.hpp"
#include "detail/aggregates/own_aggregate.hpp"
#include "detail/meta/traits.hpp"

namespace mapside {
namespace detail {

template <class Where, class V>
using GroupOf = typename BackendOf<Where>::template Group<V>;

// One callback in two roles. A move-only one stays with the caller, which outlives the job.
template <class In, class F>
auto twin(const F& f) {
  if constexpr (std::is_copy_constructible_v<F>) {
    return f;
  } else {
    static_assert(
        !IsPushed<In>,
        "with mapside::pushed the callback must be copyable: hold its state in a shared_ptr");
    return std::cref(f);
  }
}

struct AppendValue : GroupGrowth {
  template <class Group, class Value>
  MAPSIDE_ALWAYS_INLINE void operator()(Group& group, Value&& value) const {
    push(group, std::forward<Value>(value));
  }
};

struct AppendGroup : GroupGrowth {
  template <class Group>
  void operator()(Group& group, std::type_identity_t<Group>&& later) const {
    append(group, std::move(later));
  }
};

template <class Group>
struct StartGroup {
  template <class Value>
  Group operator()(Value&& value) const {
    Group group;
    group.push_back(detail::own<typename Group::value_type>(std::forward<Value>(value)));
    return group;
  }
};

template <class V, class Group>
inline constexpr bool
    keeps_every_value<Functions<V, Group, StartGroup<Group>, AppendValue, AppendGroup>> = true;

template <class V, class C, class MergeValue>
struct StartFromZero {
  template <class Value>
  C operator()(Value&& value) const {
    C combiner(zero);
    if constexpr (detail::check_merge<MergeValue, V, C>())
      detail::merge_into<V>(merge_value, combiner, std::forward<Value>(value));
    return combiner;
  }

  C zero;
  MergeValue merge_value;
};

// Folding doubles from 0, or ints from 0LL, uses the wider of the two types.
template <class Zero, class V>
using FoldType =
    typename std::conditional_t<std::is_arithmetic_v<Zero> && std::is_arithmetic_v<V>,
                                std::common_type<Zero, V>, std::type_identity<V>>::type;

struct CountOne {
  std::size_t operator()(Ignored /*value*/) const noexcept { return 1; }
  void operator()(std::size_t& count, Ignored /*value*/) const noexcept { ++count; }
};

}  // namespace detail

// merge(merge(first, second), third)... for each key. `merge` must be associative.
template <Input In, class Merge, detail::Argument P = InMemory,
          detail::Argument Where = detail::After<P>>
[[nodiscard]] auto reduce_by_key(In&& records, Merge merge, P&& partitioner = {},
                                 Where&& place = {}) {
  auto rest =
      detail::partitioner_and_place(std::forward<P>(partitioner), std::forward<Where>(place));
  return mapside::combine_by_key(std::forward<In>(records), detail::Identity{},
                                 detail::twin<In>(merge), detail::twin<In>(merge),
                                 rest.template partitioner<detail::KeyOf<In>>(records), true,
                                 rest.place());
}

// Each key's values in input order: a CompactBuffer in memory, a StreamedGroup elsewhere.
template <Input In, detail::Argument P = InMemory, detail::Argument Where = detail::After<P>>
[[nodiscard]] auto group_by_key(In&& records, P&& partitioner = {}, Where&& place = {}) {
  auto rest =
      detail::partitioner_and_place(std::forward<P>(partitioner), std::forward<Where>(place));
  using Group = detail::GroupOf<decltype(rest.place()), detail::ValueOf<In>>;
  const detail::GroupGrowth growth{rest.place().memory};
  return mapside::combine_by_key(std::forward<In>(records), detail::StartGroup<Group>{},
                                 detail::AppendValue{growth}, detail::AppendGroup{growth},
                                 rest.template partitioner<detail::KeyOf<In>>(records), false,
                                 rest.place());
}

// Each combiner starts as a copy of `zero`. A key may have several, so `zero` must be neutral.
template <Input In, std::copy_constructible C, class MergeValue, class MergeCombiners,
          detail::Argument P = InMemory, detail::Argument Where = detail::After<P>>
  requires(!Place<MergeCombiners> && !detail::IsAggregate<C>)
[[nodiscard]] auto aggregate_by_key(In&& records, C zero, MergeValue merge_value,
                                    MergeCombiners merge_combiners, P&& partitioner = {},
                                    Where&& place = {}) {
  auto rest =
      detail::partitioner_and_place(std::forward<P>(partitioner), std::forward<Where>(place));
  auto merge = detail::twin<In>(merge_value);
  detail::StartFromZero<detail::ValueOf<In>, detail::Owned<C>, decltype(merge)> create{
      detail::own<detail::Owned<C>>(std::move(zero)), merge};
  return mapside::combine_by_key(
      std::forward<In>(records), std::move(create), std::move(merge), std::move(merge_combiners),
      rest.template partitioner<detail::KeyOf<In>>(records), true, rest.place());
}

// aggregate_by_key with one function for both merges.
template <Input In, class Zero, class Merge, detail::Argument P = InMemory,
          detail::Argument Where = detail::After<P>>
[[nodiscard]] auto fold_by_key(In&& records, Zero zero, Merge merge, P&& partitioner = {},
                               Where&& place = {}) {
  using C = detail::FoldType<Zero, detail::Owned<detail::ValueOf<In>>>;
  static_assert(
      detail::Related<Zero, C>,
      "fold_by_key's zero must convert to the value type; for another type use aggregate_by_key");
  if constexpr (requires {
                  requires detail::Related<Zero, C>;
                  requires detail::converts_whole<Zero, C, detail::Loss::fraction>;
                }) {
    return mapside::aggregate_by_key(std::forward<In>(records), detail::own<C>(std::move(zero)),
                                     detail::twin<In>(merge), detail::twin<In>(merge),
                                     std::forward<P>(partitioner), std::forward<Where>(place));
  }
}

// The number of records of each key. The values are neither copied nor shuffled.
template <Input In, detail::Argument P = InMemory, detail::Argument Where = detail::After<P>>
[[nodiscard]] auto count_by_key(In&& records, P&& partitioner = {}, Where&& place = {}) {
  auto rest =
      detail::partitioner_and_place(std::forward<P>(partitioner), std::forward<Where>(place));
  return mapside::combine_by_key<detail::Deduce, detail::Ignored>(
      std::forward<In>(records), detail::CountOne{}, detail::CountOne{}, std::plus<>{},
      rest.template partitioner<detail::KeyOf<In>>(records), true, rest.place());
}

}  // namespace mapside
