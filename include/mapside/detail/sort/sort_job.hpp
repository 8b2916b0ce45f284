// Sorting: the shuffle with key ranges for lanes, and a stable sort for a reducer.
//
// The lanes are the user's partitions cut into finer ranges, so that each is sorted in the cache
// and all threads have work. Equivalent keys share a lane, where they arrive in input order.
#pragma once

#include <algorithm>
#include <cstddef>
#include <iterator>
#include <type_traits>
#include <utility>
#include <vector>

#include "../../partitioned.hpp"
#include "../../range_partitioner.hpp"
#include "../base/sizes.hpp"
#include "../engine/execute.hpp"
#include "../input/rank_share.hpp"
#include "../meta/function_ref.hpp"
#include "../meta/traits.hpp"
#include "sort_buffer.hpp"
#include "sort_lanes.hpp"

namespace mapside::detail {

template <class K, class Order>
RangePartitioner<K, Order> refine(const RangePartitioner<K, Order>& coarse,
                                  const std::vector<K>& extra_bounds) {
  const auto below = [&](const K& a, const K& b) {
    return detail::present_before(detail::ascending_of(coarse.order()), a, b);
  };
  std::vector<K> bounds;
  std::set_union(coarse.bounds().begin(), coarse.bounds().end(), extra_bounds.begin(),
                 extra_bounds.end(), std::back_inserter(bounds), below);
  return RangePartitioner<K, Order>(std::move(bounds), coarse.order());
}

// Sorts into `given`, or if that is null into `partitions` sampled ranges. `sampled` has the
// records of `source`.
template <class K, class V, class B, class Source, class Order>
auto sort_source(B& backend, const Source& sampled, Source source, const Order& order,
                 const RangePartitioner<K, Order>* given, std::size_t partitions) {
  using P = RangePartitioner<K, Order>;
  using Plan = SortPlan<K, V, Order>;
  const NoFunctions<V> fns;
  checked_partition_count(partitions);
  const std::size_t lanes =
      backend.lanes_for(detail::add_bytes<B, K, V>(0, source), partitions, false);

  // The ranks must agree on what they are asked before they sample together.
  if constexpr (B::distributed) {
    Layout asked = backend.plain_layout;
    asked.partitions = partitions;
    backend.template begin_job<Plan, NoFunctions<V>>(
        asked, given != nullptr ? *given : P(std::vector<K>(), order), source);
  }

  const std::size_t sample_size =
      detail::larger(detail::sample_size_for(given == nullptr ? partitions : 1), 16 * lanes);
  const auto take_sample = [&](std::size_t size, FunctionRef<bool(const K&)> too_heavy) {
    return detail::sample_keys<K>(sampled, size, too_heavy);
  };
  WeightedKeys<K> sample;
  if constexpr (B::limited) {
    sample = backend.template sample<K>(take_sample, sample_size, source.size());
  } else {
    sample = take_sample(sample_size, [](const K& /*key*/) { return false; });
  }

  P coarse = given != nullptr ? *given : P(detail::choose_bounds(sample, partitions, order), order);
  const P fine = detail::refine(coarse, detail::choose_bounds(sample, lanes, order));
  WeightedKeys<K>().swap(sample);

  // Every lane but the one past the last bound holds a bound of its own.
  std::vector<std::size_t> partition_of(fine.num_partitions(),
                                        is_reversed<Order> ? 0 : coarse.num_partitions() - 1);
  for (const K& bound : fine.bounds())
    partition_of[fine.partition(bound)] = coarse.partition(bound);
  const auto lane_to_partition = [&](std::size_t lane) { return partition_of[lane]; };
  if constexpr (B::distributed)
    backend.place_lanes(fine.num_partitions(), coarse.num_partitions(), lane_to_partition);

  const bool partitioned = detail::already_partitioned(backend, coarse, source) && given != nullptr;
  auto parts = detail::run_job(backend, Plan{detail::address_of(order)}, SortLanes<K, Order>(fine),
                               JobInput<Source, NoFunctions<V>>{source, fns, false});
  parts.rows.merge_lanes(lane_to_partition);
  parts.layout.partitions = coarse.num_partitions();
  if (partitioned) parts.stats.shuffled_records = 0;
  return typename B::template Result<K, V, P>(std::move(parts), std::move(coarse));
}

// The partitioner of a plain buffer, for keys that need have no hash.
struct OnePartition {
  static std::size_t num_partitions() noexcept { return 1; }
  static std::size_t partition(const auto& /*key*/) noexcept { return 0; }
};

template <class In, class K, class Order, class Where>
auto sort(In& records, const Order& order, const RangePartitioner<K, Order>* given,
          std::size_t partitions, const Where& place) {
  using V = ValueOf<In>;
  using B = BackendOf<Where>;
  B::template require_storable<K, V>();
  return B::session(place, [&](B& backend) {
    backend.gives_share |= detail::is_rank_share(records);
    using Source = SourceOf<In, K, V>;
    // Sampling needs a pass of its own, so what can be read only once is stored first.
    if constexpr (Rereadable<Source> && Source::counts_records) {
      const Source source = detail::source_of<In, K, V>(records, backend.read_terms());
      return detail::sort_source<K, V>(backend, source, source, order, given, partitions);
    } else if constexpr (!B::limited) {
      const SortBuffer<B, K, V> buffer(backend,
                                       detail::source_of<In, K, V>(records, backend.read_terms()));
      using Buffered = typename SortBuffer<B, K, V>::Source;
      return detail::sort_source<K, V>(backend, Buffered{&buffer, false}, Buffered{&buffer, true},
                                       order, given, partitions);
    } else {
      auto buffer_place = backend.local_place();
      buffer_place.cancel = place.cancel;
      buffer_place.progress = place.progress;
      const auto buffer = detail::execute<In>(records, buffer_place, CollectPlan<K, V, false>{},
                                              OnePartition{}, NoFunctions<V>{}, false);
      const ResultSource<std::remove_const_t<decltype(buffer)>, true> source(buffer);
      auto sorted = detail::sort_source<K, V>(backend, source, source, order, given, partitions);
      ResultAccess::parts(sorted).stats.spilled_bytes += buffer.stats().spilled_bytes;
      return sorted;
    }
  });
}

}  // namespace mapside::detail
