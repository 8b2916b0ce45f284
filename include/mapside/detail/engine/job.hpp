// A job from end to end: lay out the lanes, map each input, exchange, reduce.
// Every operation in every place runs through run_job.
#pragma once

#include <cstddef>
#include <tuple>
#include <type_traits>
#include <utility>

#include "../../partitioner.hpp"
#include "../base/sizes.hpp"
#include "../base/traits.hpp"
#include "map_phase.hpp"
#include "reducers.hpp"
#include "router.hpp"

namespace mapside::detail {

template <class Source, class Fns>
struct JobInput {
  using Functions = Fns;

  Source source;
  const Fns& fns;
  bool combine;
};

template <class K, class In, class Fns>
auto job_input(In& input, const Fns& fns, bool combine) {
  using Source = decltype(InputTraits<In>::template source<K>(input));
  return JobInput<Source, Fns>{InputTraits<In>::template source<K>(input), fns, combine};
}

template <class P, class K>
consteval bool check_partitioner() {
  static_assert(PartitionerFor<P, K>,
                "a partitioner needs const members num_partitions() and partition(key), each "
                "returning std::size_t; for a count, pass mapside::HashPartitioner{count}");
  return PartitionerFor<P, K>;
}

template <Backend B, class P, class Source>
bool already_partitioned([[maybe_unused]] const B& backend, [[maybe_unused]] const P& partitioner,
                         [[maybe_unused]] const Source& source) {
  if constexpr (HasLanes<Source>) {
    return source.partitioned_by(partitioner) && backend.holds_whole_keys(source.layout());
  } else {
    return false;
  }
}

// `bytes` is the size of the inputs, or unbounded.
template <class Plan, Backend B, class P>
Layout plan_layout(B& backend, const P& partitioner, std::size_t bytes, bool compacts) {
  Layout layout = backend.plain_layout();
  layout.partitions =
      checked_partition_count(static_cast<std::size_t>(partitioner.num_partitions()));
  const std::size_t lanes = backend.lanes_for(bytes, layout.partitions, compacts);
  layout.bucket_bits = Plan::hashes ? Layout::bits_for(lanes, layout.partitions) : 0;
  while (layout.lanes() > backend.most_lanes()) ++layout.partition_shift;
  return layout;
}

template <class Plan, Backend B, class P, class... Inputs>
Layout choose_layout(B& backend, const P& partitioner, const Inputs&... inputs) {
  std::size_t bytes = 0;
  const auto add_size = [&]<class Source, class Fns>(const JobInput<Source, Fns>& input) {
    constexpr std::size_t each = sizeof(Shuffled<typename Plan::Key, typename Fns::Value>);
    const bool known =
        Source::counts_records && input.source.size() != unbounded && bytes != unbounded;
    bytes = known ? bytes + detail::smaller(input.source.size(), unbounded / 4 / each) * each
                  : unbounded;
  };
  (add_size(inputs), ...);
  Layout layout = detail::plan_layout<Plan>(
      backend, partitioner, bytes, (!keeps_every_value<typename Inputs::Functions> && ...));

  // Adopting the lanes of the largest partitioned input lets it be read where it lies.
  const unsigned wanted_bits = layout.bucket_bits;
  std::size_t largest = 0;
  const auto adopt = [&]([[maybe_unused]] const auto& source) {
    if constexpr (Plan::hashes && HasLanes<decltype(source)>) {
      const Layout& theirs = source.layout();
      if (source.size() > largest && theirs.seed == layout.seed && layout.partition_shift == 0 &&
          backend.can_adopt(theirs.bucket_bits, wanted_bits) &&
          source.partitioned_by(partitioner)) {
        largest = source.size();
        layout.bucket_bits = theirs.bucket_bits;
      }
    }
  };
  (adopt(inputs.source), ...);
  return layout;
}

template <Backend B, class K, class In, class Source = decltype(In::source)>
using OutputFor =
    std::conditional_t<HasLanes<Source>, MapOutputOrResult<B, K, typename In::Functions, Source>,
                       MapOutput<B, K, typename In::Functions>>;

template <Backend B, class P, class Router, class Source, class Fns, class Output, class WholeTable>
void map_or_keep(B& backend, const P& partitioner, const Router& router,
                 JobInput<Source, Fns>& input, Output& output, std::size_t inputs,
                 const WholeTable& whole_table) {
  const bool partitioned = detail::already_partitioned(backend, partitioner, input.source);
  if constexpr (HasLanes<Source>) {
    if (partitioned) {
      const Layout& ours = router.layout();
      const Layout& theirs = input.source.layout();
      if (theirs.bucket_bits == ours.bucket_bits && ours.partition_shift == 0 &&
          (theirs.bucket_bits == 0 || theirs.seed == ours.seed)) {
        output.in_place = detail::address_of(input.source);
        output.written = input.source.size();
        return;
      }
      // The records stay in their partitions, and are only cut into cache-sized buckets.
      input.source.keep_partitions();
    }
  }
  detail::map_input(backend, router, input.source, output, {input.combine && !partitioned, inputs},
                    whole_table);
  if (partitioned) output.shuffled = 0;
}

template <class B, class Plan>
using PartsOf =
    ResultParts<typename B::template Storage<RowOf<typename Plan::Key, typename Plan::Output>>,
                typename B::LocalPlace>;

template <Backend B, class Plan, class Router, class... Mapped>
PartsOf<B, Plan> reduce_lanes(B& backend, const Plan& plan, const Router& router,
                              Mapped&... inputs) {
  backend.exchange(router, inputs...);
  Layout layout = router.layout();
  const std::size_t lanes = layout.lanes();
  const std::size_t stored = (inputs.stores.weight() + ...);
  const RowWork work{lanes,
                     detail::smaller(lanes, (inputs.written.load() + ...) / records_per_thread),
                     Plan::may_be_costly, stored + (inputs.offloaded.weight() + ...)};
  BandCounter bands;
  bands.reset(lanes);
  auto rows = detail::write_rows<RowOf<typename Plan::Key, typename Plan::Output>>(
      backend, work, [&](auto& output) {
        const Worker worker = output.worker();
        typename Plan::template Reducer<B> reducer(backend, plan, worker);
        for (std::size_t lane = 0; worker.claim(lane); worker.advance(1)) {
          backend.write_lane(router, lane, output,
                             [&](auto& out) { reducer.reduce(lane, out, inputs...); });
          if (std::size_t band = 0; bands.finish(lane, band)) {
            (inputs.stores.release_band(band), ...);
            backend.stores_released(stored / LaneBlocks::bands);
          }
        }
      });
  Stats stats{.shuffled_records = (inputs.shuffled + ...)};
  backend.report(stats);
  layout.partition_shift = 0;
  return {std::move(rows), layout, stats, backend.local_place()};
}

// The rows of a job whose only table never overflowed.
template <Backend B, class Plan, class Router, class Table>
auto write_whole_table(B& backend, const Plan& plan, const Router& router, Table& table) {
  // Even with one partition, a user's partitioner is asked, so that a wrong one is reported.
  if (!router.knows_partition()) {
    for (const auto* entry : table.entries()) static_cast<void>(router.partition(entry->first));
  }
  return detail::write_rows<RowOf<typename Plan::Key, typename Plan::Output>>(
      backend, {1, 1, Plan::may_be_costly && table.size() > 1}, [&](auto& output) {
        for (std::size_t task = 0; output.worker().claim(task); output.worker().advance(1))
          plan.write(table, output);
      });
}

template <Backend B, class Plan, class P, class First, class... Second>
PartsOf<B, Plan> run_job(B& backend, const Plan& plan, const P& partitioner, First first,
                         Second... second) {
  using K = typename Plan::Key;
  const Layout layout = detail::choose_layout<Plan>(backend, partitioner, first, second...);
  const Router<K, P, Plan::hashes> router(partitioner, layout);
  backend.template begin_job<Plan, typename First::Functions, typename Second::Functions...>(
      layout, first.source, second.source...);

  OutputFor<B, K, First> output(backend, first.fns, layout.lanes());
  if constexpr (sizeof...(Second) != 0) {
    OutputFor<B, K, std::tuple_element_t<0, std::tuple<Second...>>> other(backend, second.fns...,
                                                                          layout.lanes());
    detail::map_or_keep(backend, partitioner, router, first, output, 2, nullptr);
    detail::map_or_keep(backend, partitioner, router, second..., other, 2, nullptr);
    return detail::reduce_lanes(backend, plan, router, output, other);
  } else if constexpr (Plan::combines && B::may_skip_shuffle) {
    CombineTable<K, typename Plan::Combiner> whole(layout.seed, {});
    detail::map_or_keep(backend, partitioner, router, first, output, 1,
                        [&](auto& table) { whole.take_over(table); });
    if (whole.size() == 0) return detail::reduce_lanes(backend, plan, router, output);
    return {detail::write_whole_table(backend, plan, router, whole), backend.plain_layout(),
            Stats{.shuffled_records = output.shuffled}, backend.local_place()};
  } else {
    detail::map_or_keep(backend, partitioner, router, first, output, 1, nullptr);
    return detail::reduce_lanes(backend, plan, router, output);
  }
}

// The partitioner of an operation that was given none: its input's, or else one partition a rank.
template <class K, class Where, class In>
auto default_partitioner(const Where& place, const In& input) {
  const std::size_t ranks = BackendOf<Where>::ranks_of(place);
  if constexpr (!requires { requires IsResult<In> && std::same_as<typename In::key_type, K>; }) {
    return HashPartitioner(ranks);
  } else if constexpr (std::same_as<typename In::partitioner_type, HashPartitioner>) {
    // A local result's partition count says nothing about the cluster.
    const bool fits = ranks == 1 || ResultAccess::parts(input).layout.ranks == ranks;
    return fits ? input.partitioner() : HashPartitioner(ranks);
  } else {
    return input.partitioner();
  }
}

}  // namespace mapside::detail
