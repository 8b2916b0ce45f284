// A job from end to end: lay out the lanes, map each input, exchange, reduce.
// Every operation in every place runs through run_job.
#pragma once

#include <cstddef>
#include <optional>
#include <type_traits>
#include <utility>

#include "../../partitioned.hpp"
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

template <class B, class P, class Source>
bool already_partitioned([[maybe_unused]] const B& backend, [[maybe_unused]] const P& partitioner,
                         [[maybe_unused]] const Source& source) {
  if constexpr (HasLanes<Source>) {
    return source.partitioned_by(partitioner) &&
           (!B::distributed ||
            (source.layout().rank == backend.rank() && source.layout().ranks == backend.ranks()));
  } else {
    return false;
  }
}

// An earlier result that is still in memory counts against this job's limit.
template <class Source>
std::size_t resident_bytes_of([[maybe_unused]] const Source& source) noexcept {
  if constexpr (requires { source.rows().metered_bytes(); }) {
    return source.rows().metered_bytes();
  } else {
    return 0;
  }
}

// `bytes` is the size of the inputs, or unbounded.
template <class Plan, class B, class P>
Layout plan_layout(B& backend, const P& partitioner, std::size_t bytes) {
  const std::size_t partitions =
      checked_partition_count(static_cast<std::size_t>(partitioner.num_partitions()));
  const std::size_t lanes = backend.lanes_for(bytes, partitions);
  return {partitions, Plan::hashes ? Layout::bits_for(lanes, partitions) : 0,
          backend.control().salt, backend.rank(), backend.ranks()};
}

template <class Plan, class B, class P, class... Inputs>
Layout choose_layout(B& backend, const P& partitioner, const Inputs&... inputs) {
  std::size_t bytes = 0;
  const auto add_size = [&]<class Source, class Fns>(const JobInput<Source, Fns>& input) {
    if (input.source.size() == unbounded || !Source::counts_records || bytes == unbounded) {
      bytes = unbounded;
    } else {
      bytes += input.source.size() * sizeof(Shuffled<typename Plan::Key, typename Fns::Value>);
    }
  };
  (add_size(inputs), ...);
  Layout layout = plan_layout<Plan>(backend, partitioner, bytes);

  // Adopting the lanes of the largest partitioned input lets it be read where it lies.
  if constexpr (!B::distributed && Plan::hashes) {
    const unsigned wanted_bits = layout.bucket_bits;
    std::size_t largest = 0;
    const auto adopt = [&]([[maybe_unused]] const auto& source) {
      if constexpr (HasLanes<decltype(source)>) {
        const Layout& theirs = source.layout();
        if (source.size() > largest && theirs.salt == layout.salt &&
            theirs.bucket_bits + 2 >= wanted_bits &&
            (!B::metered || theirs.bucket_bits <= wanted_bits + 2) &&
            source.partitioned_by(partitioner)) {
          largest = source.size();
          layout.bucket_bits = theirs.bucket_bits;
        }
      }
    };
    (adopt(inputs.source), ...);
  }
  return layout;
}

template <class K, class B, class P, class Router, class Source, class Fns, class WholeTable>
auto map_or_keep(B& backend, const P& partitioner, const Router& router,
                 JobInput<Source, Fns>& input, std::size_t inputs, const WholeTable& whole_table) {
  Side<B, K, Fns, Source> side(input.fns);
  const bool partitioned = already_partitioned(backend, partitioner, input.source);
  if constexpr (HasLanes<Source>) {
    if (partitioned) {
      const Layout& theirs = input.source.layout();
      if (theirs.bucket_bits == router.layout().bucket_bits &&
          (theirs.bucket_bits == 0 || theirs.salt == router.layout().salt)) {
        side.in_place = address_of(input.source);
        side.records = input.source.size();
        return side;
      }
      // The records stay in their partitions, and are only cut into cache-sized buckets.
      input.source.keep_partitions();
    }
  }
  map_input(backend, router, input.source, side, {input.combine && !partitioned, inputs},
            whole_table);
  if (partitioned) side.shuffled = 0;
  return side;
}

template <class B, class Plan>
using PartsOf =
    ResultParts<typename B::template Storage<RowOf<typename Plan::Key, typename Plan::Output>>,
                typename B::LocalPlace>;

template <class B, class Plan, class Router, class... Sides>
PartsOf<B, Plan> reduce_sides(B& backend, const Plan& plan, const Router& router, Sides&... sides) {
  if constexpr (B::distributed) backend.exchange(router, sides...);
  if constexpr (B::metered) backend.settle(sides...);
  using Row = RowOf<typename Plan::Key, typename Plan::Output>;
  auto rows = write_lanes<Row>(backend, router.layout().lanes(), (sides.records + ...),
                               (sides.resident_bytes() + ...), [&](Worker worker, auto& out) {
                                 typename Plan::template Reducer<B> reducer(backend, plan, worker);
                                 for (std::size_t lane = 0; worker.claim(lane); worker.advance(1)) {
                                   out.begin_lane(lane);
                                   reducer.reduce(lane, out, sides...);
                                 }
                               });
  Stats stats{.shuffled_records = (sides.shuffled + ...)};
  backend.report(stats);
  return {std::move(rows), router.layout(), stats, backend.local_place()};
}

// The result of a job whose only table never overflowed.
template <class B, class Plan, class Router, class Table>
auto write_whole_table(B& backend, const Plan& plan, const Router& router, Table& table) {
  // Even with one partition, a user's partitioner is asked, so that a wrong one is reported.
  if (!router.knows_partition()) {
    for (const auto* entry : table.entries()) static_cast<void>(router.lane(0, entry->first));
  }
  return write_lanes<RowOf<typename Plan::Key, typename Plan::Output>>(
      backend, 1, 0, 0, [&](Worker worker, auto& out) {
        plan.write(table, out);
        worker.advance(1);
      });
}

template <class B, class Plan, class P, class First, class... Second>
PartsOf<B, Plan> run_job(B& backend, const Plan& plan, const P& partitioner, First first,
                         Second... second) {
  using K = typename Plan::Key;
  if constexpr (B::metered)
    backend.set_aside((resident_bytes_of(first.source) + ... + resident_bytes_of(second.source)));
  const Layout layout = choose_layout<Plan>(backend, partitioner, first, second...);
  const Router<K, P, Plan::hashes> router(partitioner, layout);
  if constexpr (B::distributed)
    backend.template agree_on_job<Plan, typename First::Functions, typename Second::Functions...>(
        layout);

  if constexpr (sizeof...(Second) != 0) {
    auto left = map_or_keep<K>(backend, partitioner, router, first, 2, nullptr);
    auto right = map_or_keep<K>(backend, partitioner, router, second..., 2, nullptr);
    return reduce_sides(backend, plan, router, left, right);
  } else if constexpr (Plan::combines && !B::metered) {
    std::optional<CombineTable<K, typename Plan::Combiner>> whole;
    auto side = map_or_keep<K>(backend, partitioner, router, first, 1,
                               [&](auto& table) { whole.emplace(std::move(table)); });
    if (!whole) return reduce_sides(backend, plan, router, side);
    return {write_whole_table(backend, plan, router, *whole), Layout{.salt = layout.salt},
            Stats{.shuffled_records = side.shuffled}, backend.local_place()};
  } else {
    auto side = map_or_keep<K>(backend, partitioner, router, first, 1, nullptr);
    return reduce_sides(backend, plan, router, side);
  }
}

// The partitioner of an operation that was given none: its input's, or else one partition a rank.
template <class K, class Where, class In>
auto default_partitioner(const Where& place, const In& input) {
  const std::size_t ranks = Backend<Where>::ranks_of(place);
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
