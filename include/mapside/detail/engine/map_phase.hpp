// The map phase: runs a MapSide on each worker, over the tasks that a MapSchedule cuts from one
// input.
#pragma once

#include <cstddef>
#include <type_traits>
#include <utility>

#include "../base/sizes.hpp"
#include "buffered_source.hpp"
#include "map_side.hpp"
#include "result_source.hpp"
#include "task_reader.hpp"

namespace mapside::detail {

struct MapRequest {
  bool combine = false;
  std::size_t inputs = 1;  // Of the whole job.
};

template <class Fns, class K>
inline constexpr bool flat_records =
    std::is_trivially_destructible_v<Shuffled<K, typename Fns::Value>> &&
    std::is_trivially_destructible_v<std::pair<K, typename Fns::Combiner>>;

template <class K, class Fns, Backend B>
WaveLimits wave_limits(B& backend, std::size_t workers, std::size_t inputs, std::size_t lanes,
                       Combining mode) {
  WaveLimits limits = backend.begin_map(workers, inputs, lanes, mode, flat_records<Fns, K>);
  limits.compacts = limits.compacts && !keeps_every_value<Fns>;
  if (!limits.folds()) limits.store_bytes = unbounded;
  return limits;
}

// Spares the commonest sources the code that buffers an input.
template <class Source>
inline constexpr bool knows_its_size = HasLanes<Source>;
template <class Range, class Feed>
inline constexpr bool knows_its_size<RangeSource<MultiPassElements<Range>, Feed>> = true;
template <class K, class V, bool CountsRecords>
inline constexpr bool knows_its_size<BufferedSource<K, V, CountsRecords>> = true;

// If the only slice fits in the map side's table, that table is the answer, and it goes to
// `whole_table` instead of the shuffle. Pass nullptr where that cannot be used.
template <Backend B, class Router, class Source, class Fns, class WholeTable>
void map_input(B& backend, const Router& router, Source& source,
               MapOutput<B, typename Router::Key, Fns>& output, MapRequest request,
               [[maybe_unused]] const WholeTable& whole_table) {
  using K = typename Router::Key;
  using Mapper = MapSide<B, Router, Fns>;
  const std::size_t items = source.size();
  if constexpr (B::may_skip_shuffle && !knows_its_size<Source>) {
    if (items == unbounded && backend.slices() > 1) {
      BufferedSource<K, typename Fns::Value, Source::counts_records> buffered(source,
                                                                              backend.control());
      detail::map_input(backend, router, buffered, output, request, whole_table);
      return;
    }
  }
  const std::size_t useful = detail::useful_threads(source);
  const std::size_t threads = backend.control().threads_for(
      backend.slices() == 0 ? useful : detail::smaller(useful, backend.slices()));
  Slicing slicing(backend.slices() == 0 && threads == 1 ? 1 : backend.slices(), items);

  constexpr bool takes_table = !std::is_null_pointer_v<WholeTable>;
  const bool keeps_table = takes_table && slicing.slices == 1 && router.layout().partitions == 1;
  const Combining mode = request.combine ? Combining::on
                         : keeps_table   ? Combining::first_epoch
                                         : Combining::off;
  const std::size_t lanes = router.layout().lanes();
  const WaveLimits limits =
      detail::wave_limits<K, Fns>(backend, threads, request.inputs, lanes, mode);
  constexpr std::size_t record_bytes = sizeof(Shuffled<K, typename Fns::Value>);
  const TaskShape shape{items,
                        Source::counts_records,
                        request.combine,
                        threads,
                        limits.folds() ? limits.store_bytes / record_bytes + 1
                                       : larger(lanes * 4096, records_per_thread),
                        CombinePolicy(mode, Mapper::most_keys(limits)).largest_limit(),
                        slicing.slices == 0 ? 0
                        : threads == 1      ? slicing.slices
                                            : slicing.slices / threads / 8 + 1};

  Crew crew(backend.control(), Progress::Phase::map, items == unbounded ? 0 : items);
  MapSchedule schedule(crew, shape, limits, lanes);
  const typename Mapper::Setup setup{
      backend, router, output, schedule, limits, mode, Source::counts_records};
  crew.run(threads, 0, Source::counts_records, [&](Worker worker) {
    Mapper mapper(setup, worker);
    TaskReader<Source> reader(source, slicing);
    const auto cut = [&](const TaskPlan& plan) { return reader.cut(plan); };
    for (std::size_t task = 0; schedule.begin_task(worker, mapper, task, cut);) {
      mapper.begin_task(task);
      reader.read(mapper);
      mapper.end_slice(keeps_table);
      mapper.end_task(reader.items());
      if constexpr (takes_table) {
        if (mapper.table().size() != 0) whole_table(mapper.table());
      }
    }
  });
  output.stores.append(schedule.stores());
  output.shuffled = request.combine ? output.written : output.read;
}

}  // namespace mapside::detail
