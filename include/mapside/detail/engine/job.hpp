// A job from end to end: lay out the lanes, map each input, exchange, reduce.
//
// Every operation that shuffles, in every place, is one run_job or its steps.
#pragma once

#include <cstddef>
#include <type_traits>
#include <utility>

#include "../base/sizes.hpp"
#include "../meta/traits.hpp"
#include "held_records.hpp"
#include "many_partitions.hpp"
#include "map_sinks.hpp"
#include "placement.hpp"
#include "plans.hpp"

namespace mapside::detail {

// What the steps share, without the types.
struct Job : Pinned {
  MAPSIDE_NOINLINE Job(Backend& means, const Router& routes, std::size_t inputs) noexcept
      : backend(means),
        router(routes),
        own_shuffle(means.pool, means.spill, {routes.layout().lanes(), inputs}) {}

  // Calls reduce(lane, writer) for each lane that this worker gets.
  MAPSIDE_UNTYPED void claim_lanes(RowWriter& writer, RowMover mover,
                                   FunctionRef<void(Lane, RowWriter&)> reduce) const {
    for (std::size_t lane = 0; writer.worker.claim(lane); writer.worker.advance(1)) {
      if (router.layout().partition_shift != 0) {
        write_by_partition(router, mover, writer,
                           [&](RowWriter& to) { reduce({*shuffle, lane}, to); });
      } else {
        writer.begin(lane);
        reduce({*shuffle, lane}, writer);
      }
    }
  }

  // The map side has kept its table, which is then the only lane.
  MAPSIDE_UNTYPED void skip_shuffle() {
    note(RarePath::kept_table);
    router = Router(backend.plain_layout);
  }

  MAPSIDE_UNTYPED PieceList reduce(const ObjectType& row, bool may_be_costly,
                                   FunctionRef<void(RowWriter&)> work) {
    const std::size_t lanes = router.layout().lanes();
    const std::uint64_t threads =
        (shuffle->unread() + records_in_place) / tuning.records_per_thread;
    PieceList rows = write_rows(backend, row,
                                {lanes, threads < lanes ? static_cast<std::size_t>(threads) : lanes,
                                 may_be_costly, shuffle},
                                work);
    shuffle->check_all_read();
    result_layout = router.layout();
    result_layout.partition_shift = 0;
    return rows;
  }

  Backend& backend;
  Router router;
  Shuffle own_shuffle;
  Shuffle* shuffle = &own_shuffle;  // On a cluster, what has arrived takes its place.
  std::size_t records_in_place = 0;
  Layout result_layout;
  Stats stats;
};

// The table of a job's only task, if that was never flushed. It is then the answer.
template <class B, class K, class C>
struct KeptTable {
  Meter unused;
  CombineTable<B, K, C> table{{unused, 0, nullptr}};
};

// One worker of the map side, for records with these callbacks. With Coded, the source may offer a
// dictionary's codes.
template <class B, class K, bool Hashes, class Fns, bool MayKeepTable, bool Coded = false>
class MapWorker : Pinned {
  using V = typename Fns::Value;
  using C = typename Fns::Combiner;

  static constexpr bool compacts = !keeps_every_value<Fns>;
  static constexpr bool has_table = compacts || MayKeepTable;

  static auto side_type() {
    if constexpr (has_table) {
      constexpr bool dense =
          compacts && (DenseKey<K> || Coded) && !CombineTable<B, K, C>::template charges<V>;
      return std::type_identity<TableMapper<B, K, C, dense>>{};
    } else {
      return std::type_identity<Mapper>{};
    }
  }
  using Side = typename decltype(side_type())::type;

 public:
  static MapInput describe(MapInput input) noexcept {
    input.value_item = ObjectType::of<ItemFor<B, K, ShuffledValue<B, Fns>>>();
    input.compacts = compacts;
    if constexpr (has_table) {
      input.entry_bytes = sizeof(typename Side::Table::Entry);
      input.table_owns_memory = Side::Table::owns_memory;
      input.may_keep_table = MayKeepTable;
    }
    return input;
  }

  MapWorker(B& backend, MapSchedule& schedule, const Router& router, const Fns& fns, Worker worker)
      : folder_{backend, schedule, fns, worker},
        side(backend, schedule, router, worker, folder_),
        sink(side, fns) {}

 private:
  struct Folder {
    void operator()([[maybe_unused]] std::size_t lane, [[maybe_unused]] LaneWriter& out) const {
      if constexpr (compacts) {
        if (!combiner) combiner = std::make_unique<LaneCombiner<B, K, C>>(backend, worker);
        combiner->fold(schedule.shuffle, lane, schedule.input.index, out,
                       [this](Block& block) { combiner->add_block(block, fns); });
      }
    }

    B& backend;
    MapSchedule& schedule;
    const Fns& fns;
    Worker worker;
    mutable std::conditional_t<compacts, std::unique_ptr<LaneCombiner<B, K, C>>, Ignored>
        combiner{};
  } folder_;

 public:
  Side side;
  MapSink<B, K, Fns, Hashes, Side> sink;
};

// Spares the commonest sources the code that holds an input.
template <class Range, class Feed>
void has_a_size(const RangeSource<MultiPassElements<Range>, Feed>* source);
template <class K, class V, bool CountsRecords>
void has_a_size(const HeldRecords<K, V, CountsRecords>* source);
template <class Source>
concept KnowsItsSize = HasLanes<Source> || requires(Source* source) { detail::has_a_size(source); };

// `kept` is a KeptTable, or nullptr where that cannot be used. Returns what left the map side.
template <class K, bool Hashes, class B, class Source, class Fns, class Kept>
std::size_t map_source(B& backend, Job& job, Source& source, const Fns& fns, MapInput input,
                       [[maybe_unused]] Kept kept) {
  if constexpr (!B::limited && !KnowsItsSize<Source>) {
    // Slices are cut by count.
    if (source.size() == unbounded && backend.slices > 1) {
      HeldRecords<K, typename Fns::Value, Source::counts_records> held(source, backend.control);
      input.lent = {};
      return detail::map_source<K, Hashes>(backend, job, held, fns, input, kept);
    }
  }

  constexpr bool may_keep = !std::is_null_pointer_v<Kept>;
  using Typed = MapWorker<B, K, Hashes, Fns, may_keep, requires { requires Source::coded; }>;
  input.size = SourceSize::of(source);
  MapSchedule schedule(backend, job.own_shuffle, Typed::describe(input));
  schedule.crew.run(schedule.threads, 0, Source::counts_records, [&](Worker worker) {
    Typed typed(backend, schedule, job.router, fns, worker);
    typed.side.run(detail::slice_reader(source, typed.sink));
    if constexpr (may_keep) {
      if (typed.side.table.size() != 0) kept->table.take_over(typed.side.table);
    }
  });
  return schedule.finish();
}

// A map side with no table calls no function, so all that only scatter their values share its code.
template <class Kept, class Fns>
decltype(auto) for_mapping([[maybe_unused]] const Fns& fns) noexcept {
  if constexpr (keeps_every_value<Fns> && std::is_null_pointer_v<Kept>) {
    return NoFunctions<typename Fns::Value>{};
  } else {
    return fns;
  }
}

template <class Plan, class B, class P, class Input, class Kept>
void map_input(B& backend, Job& job, const P& partitioner, Input& input, std::size_t index,
               Kept kept) {
  const bool partitioned = detail::already_partitioned(backend, partitioner, input.source);
  if constexpr (HasLanes<decltype(input.source)>) {
    if (partitioned) {
      const Layout& ours = job.router.layout();
      const Layout& theirs = input.source.layout();
      input.in_place = theirs.bucket_bits == ours.bucket_bits && ours.partition_shift == 0 &&
                       (theirs.bucket_bits == 0 || theirs.seed == ours.seed);
      if (input.in_place) {
        note(RarePath::in_place);
        job.records_in_place += input.source.size();
        return;
      }
      // The records stay in their partitions, and are only cut into cache-sized buckets.
      input.source.announce_lanes();
    }
  }
  const std::size_t shuffled =
      detail::map_source<typename Plan::Key, Plan::hashes, typename B::Local>(
          backend, job, input.source, detail::for_mapping<Kept>(input.fns),
          {.index = index, .combine = input.combine && !partitioned, .lent = input.lent}, kept);
  if (!partitioned) job.stats.shuffled_records += shuffled;
}

template <class B, class Plan>
using PartsOf =
    ResultParts<typename B::template Storage<RowOf<typename Plan::Key, typename Plan::Output>>,
                typename B::LocalPlace>;

template <class B, class Plan, class Kept, class... Inputs>
PartsOf<B, Plan> reduce_job(B& backend, Job& job, const Plan& plan, [[maybe_unused]] Kept kept,
                            const Inputs&... inputs) {
  using K = typename Plan::Key;
  using Row = RowOf<K, typename Plan::Output>;
  using Local = typename B::Local;
  if constexpr (B::distributed)
    job.shuffle = &backend.template exchange<K, Plan::hashes>(job.own_shuffle, job.router);
  if constexpr (B::limited) backend.end_map(*job.shuffle);

  bool may_be_costly = Plan::may_be_costly;
  if constexpr (!std::is_null_pointer_v<Kept>) {
    if (kept->table.size() != 0) job.skip_shuffle();
    may_be_costly = may_be_costly && kept->table.size() != 1;
  }

  RowMover mover{};
  if constexpr (!B::limited) mover = RowMover::of<K, typename Plan::Output>();
  PieceList rows = job.reduce(ObjectType::of<Row>(), may_be_costly, [&](RowWriter& writer) {
    typename Plan::template Reducer<Local> reducer(backend, plan, writer.worker);
    job.claim_lanes(writer, mover, [&](Lane lane, RowWriter& to) {
      if constexpr (!std::is_null_pointer_v<Kept>) {
        if (kept->table.size() != 0) reducer.table.take_over(kept->table);
      }
      RowOutput<Local, Row> out{to};
      reducer.reduce(lane, out, inputs...);
    });
  });

  if constexpr (B::limited) backend.report(job.stats);
  return {std::move(rows), job.result_layout, job.stats, backend};
}

template <class Plan, class B, class P, class... Inputs>
Router begin_job(B& backend, const P& partitioner, const Inputs&... inputs) {
  const Layout layout = detail::choose_layout<Plan>(backend, partitioner, inputs...);
  if constexpr (B::limited)
    backend.template begin_job<Plan, typename Inputs::Functions...>(layout, partitioner,
                                                                    inputs.source...);
  return Router::of<typename Plan::Key>(partitioner, layout);
}

template <class B, class Plan, class P, class... Inputs>
PartsOf<B, Plan> run_job(B& backend, const Plan& plan, const P& partitioner, Inputs... inputs) {
  using K = typename Plan::Key;
  Job job(backend, detail::begin_job<Plan>(backend, partitioner, inputs...), sizeof...(Inputs));

  std::size_t index = 0;
  if constexpr (!std::is_void_v<typename Plan::Combiner> && !B::limited && sizeof...(Inputs) == 1) {
    KeptTable<B, K, typename Plan::Combiner> kept;
    (detail::map_input<Plan>(backend, job, partitioner, inputs, index, &kept), ...);
    return detail::reduce_job(backend, job, plan, &kept, detail::for_reducing(inputs)...);
  } else {
    (detail::map_input<Plan>(backend, job, partitioner, inputs, index++, nullptr), ...);
    return detail::reduce_job(backend, job, plan, nullptr, detail::for_reducing(inputs)...);
  }
}

}  // namespace mapside::detail
