// combine_by_key: the one algorithm, and partition_by, which is its shuffle alone.
#pragma once

#include <concepts>
#include <type_traits>
#include <utility>

#include "detail/engine/execute.hpp"
#include "detail/engine/trailing.hpp"
#include "detail/input/callbacks.hpp"
#include "detail/meta/shapes.hpp"
#include "detail/meta/traits.hpp"
#include "in_memory.hpp"
#include "inputs.hpp"
#include "partitioned.hpp"
#include "partitioner.hpp"

namespace mapside {

// Converts only from bool, so that `{}` or a partition count cannot set it by accident.
class MapSideCombine {
 public:
  template <std::same_as<bool> Bool>
  constexpr MapSideCombine(Bool enabled) noexcept : enabled_(enabled) {}

  template <class Number>
    requires std::is_arithmetic_v<Number> && (!std::same_as<Number, bool>)
  MapSideCombine(Number) = delete;  // map_side_combine must be true or false

  constexpr explicit operator bool() const noexcept { return enabled_; }

 private:
  bool enabled_;
};

namespace detail {

struct Deduce {};

template <class Given, class Deduced>
using GivenOr = std::conditional_t<std::same_as<Given, Deduce>, Deduced, Given>;

template <class T>
concept CombineFlag = std::same_as<std::remove_cvref_t<T>, bool> ||
                      std::same_as<std::remove_cvref_t<T>, MapSideCombine>;

// Anything else in the partitioner's position gets check_partitioner's message.
template <class P>
concept PartitionerArgument = !Place<P> && !CombineFlag<P>;

template <class K, class In>
using KeyFor = Owned<GivenOr<K, typename InputTraits<In>::Key>>;

template <class C, class V, class Create>
consteval auto combiner_type() {
  if constexpr (!std::same_as<C, Deduce>) {
    return std::type_identity<C>{};
  } else if constexpr (!Accepts<Create, V>) {
    return std::type_identity<V>{};
  } else if constexpr (std::is_void_v<ResultOf<Create, V>>) {
    return std::type_identity<V>{};
  } else {
    return std::type_identity<std::remove_cvref_t<ResultOf<Create, V>>>{};
  }
}

// combine_by_key, with `finish` choosing the rows that each combiner becomes.
template <class K, class V, class C, class In, class Create, class MergeValue, class MergeCombiners,
          class Finish, class P, class Where>
auto combine(In& records, Create create, MergeValue merge_value, MergeCombiners merge_combiners,
             Finish finish, P partitioner, bool map_side_combine, const Where& place) {
  using Fns = Functions<V, C, Create, MergeValue, MergeCombiners>;
  if constexpr (!detail::check_keyed_records<In, K, V>()) {
    return;
  } else if constexpr (Fns::check()) {
    return detail::execute<In>(
        records, place, CombinePlan<K, C, Finish>{std::move(finish)}, std::move(partitioner),
        Fns{std::move(create), std::move(merge_value), std::move(merge_combiners)},
        map_side_combine);
  }
}

}  // namespace detail

// One combiner for each key: create_combiner(first value), then merge_value for the later values
// and merge_combiners for partial results, all in input order.
template <class K = detail::Deduce, class V = detail::Deduce, class C = detail::Deduce, Input In,
          class Create, class MergeValue, class MergeCombiners, detail::PartitionerArgument P,
          Place Where = InMemory>
[[nodiscard]] auto combine_by_key(In&& records, Create create_combiner, MergeValue merge_value,
                                  MergeCombiners merge_combiners, P partitioner,
                                  MapSideCombine map_side_combine, const Where& place = {}) {
  using Value = detail::ValueOf<In, detail::GivenOr<V, typename detail::InputTraits<In>::Value>>;
  using Combiner = typename decltype(detail::combiner_type<C, Value, Create>())::type;
  return detail::combine<detail::KeyFor<K, In>, Value, Combiner, In>(
      records, std::move(create_combiner), std::move(merge_value), std::move(merge_combiners),
      detail::OneRow<Combiner>{}, std::move(partitioner), static_cast<bool>(map_side_combine),
      place);
}

// The flag is not left to Trailing, which would take {false} for a place.
template <class K = detail::Deduce, class V = detail::Deduce, class C = detail::Deduce, Input In,
          class Create, class MergeValue, class MergeCombiners, Place Where = InMemory>
[[nodiscard]] auto combine_by_key(In&& records, Create create_combiner, MergeValue merge_value,
                                  MergeCombiners merge_combiners, MapSideCombine map_side_combine,
                                  const Where& place = {}) {
  return mapside::combine_by_key<K, V, C>(
      std::forward<In>(records), std::move(create_combiner), std::move(merge_value),
      std::move(merge_combiners),
      detail::default_partitioner<detail::KeyFor<K, In>>(place, records), map_side_combine, place);
}

template <class K = detail::Deduce, class V = detail::Deduce, class C = detail::Deduce, Input In,
          class Create, class MergeValue, class MergeCombiners, detail::Argument P = InMemory,
          detail::Argument Where = detail::After<P>>
  requires(!detail::CombineFlag<P> && !detail::CombineFlag<Where> &&
           !std::is_arithmetic_v<std::remove_cvref_t<Where>>)
[[nodiscard]] auto combine_by_key(In&& records, Create create_combiner, MergeValue merge_value,
                                  MergeCombiners merge_combiners, P&& partitioner = {},
                                  Where&& place = {}) {
  auto rest =
      detail::partitioner_and_place(std::forward<P>(partitioner), std::forward<Where>(place));
  return mapside::combine_by_key<K, V, C>(std::forward<In>(records), std::move(create_combiner),
                                          std::move(merge_value), std::move(merge_combiners),
                                          rest.template partitioner<detail::KeyFor<K, In>>(records),
                                          true, rest.place());
}

// A number in the flag's position, which is usually meant as a partition count.
template <class K = detail::Deduce, class V = detail::Deduce, class C = detail::Deduce, Input In,
          class Create, class MergeValue, class MergeCombiners, detail::PartitionerArgument P,
          class Number, Place Where = InMemory>
  requires std::is_arithmetic_v<Number> && (!std::same_as<Number, bool>)
void combine_by_key(In&& /*records*/, Create /*create*/, MergeValue /*merge_value*/,
                    MergeCombiners /*merge_combiners*/, P /*partitioner*/, Number /*flag*/,
                    const Where& /*place*/ = {}) {
  static_assert(
      detail::always_false<Number>,
      "map_side_combine must be true or false; a partition count goes in the partitioner");
}

// Every record, in its key's partition. The records of one key keep their input order.
template <Input In, detail::Argument P = InMemory, detail::Argument Where = detail::After<P>>
[[nodiscard]] auto partition_by(In&& records, P&& partitioner = {}, Where&& place = {}) {
  using K = detail::KeyOf<In>;
  using V = detail::ValueOf<In>;
  auto rest =
      detail::partitioner_and_place(std::forward<P>(partitioner), std::forward<Where>(place));
  return detail::execute<In>(records, rest.place(), detail::CollectPlan<K, V>{},
                             rest.template partitioner<K>(records), detail::NoFunctions<V>{},
                             false);
}

}  // namespace mapside
