// Backend: everything in which the places differ. The engine is written once against it.
#pragma once

#include <concepts>
#include <cstddef>
#include <type_traits>

#include "../base/crew.hpp"
#include "../base/function_ref.hpp"
#include "../base/sizes.hpp"
#include "../base/slab_pool.hpp"
#include "combine_policy.hpp"
#include "router.hpp"
#include "wave_policy.hpp"

namespace mapside::detail {

// Each place's header specialises this with `type`, its backend.
template <class Where>
struct BackendFor;

template <class Where>
using BackendOf = typename BackendFor<Where>::type;

// What the reduce side is about to face.
struct ReduceLoad {
  std::size_t workers = 1;
  std::size_t resident_bytes = 0;  // Still in stores.
  bool rows_own_memory = false;    // Then the stores' memory cannot be used again for them.
};

// One object serves one operation. Beside what is checked below, it has these templates:
//
//   session(place, job)        static; makes a backend and returns job(backend)
//   ranks_of(place)            static; the processes that share an operation
//   require_storable<Ts...>()  static; does nothing, but refuses to compile for unsuitable types
//   Meter<K, V, C>             keeps a map-side table within bounds; made by make_meter<M>()
//   Offloaded<Store>           an input's records that are not in its stores: drain_earlier,
//                              drain_later and weight; made from the backend and the lane count
//   LaneFolder<Store, Fns>     one worker's compact and spill, for MapSchedule's folds
//   CombineReducer<Plan>,
//   SortReducer<Plan>          one worker's reduce(lane, output, inputs...)
//   Group<V>, Result<K, C, P>  the public types
//   RowSink<Row>, Storage<Row> one worker's rows, and all of them
//   begin_job<Plan, Fns...>(layout, sources...)   before any record is read
//   exchange(router, inputs...)                   between the map side and the reduce side
//   write_lane(router, lane, output, reduce)      calls reduce(an output) for a lane
//   sample<K>(take, size, records)                the same sample of keys in every process
//   gather_all(vector)         gives every process the elements of all, in rank order
//   require_same_rows(vector)  throws unless every process has the same
template <class B>
concept Backend = requires(B& backend, const Layout& layout, std::size_t count, Combining mode,
                           Stats& stats, FunctionRef<std::size_t(std::size_t)> partition_of) {
  typename B::Weigher;  // As for ShuffleStore.
  // Whether a job's only table may be its answer, with no shuffle.
  { B::may_skip_shuffle } -> std::convertible_to<bool>;
  { backend.control() } -> std::same_as<const Control&>;
  { backend.pool() } -> std::same_as<SlabPool&>;
  { backend.slices() } -> std::same_as<std::size_t>;
  // The place in which a result is rewritten by map_values and filter.
  { backend.local_place() } -> std::same_as<typename B::LocalPlace>;
  // From the inputs' bytes (or unbounded), the partitions, and whether waves will be compacted.
  { backend.lanes_for(count, count, true) } -> std::same_as<std::size_t>;
  // One lane of one partition, with this job's seed and rank.
  { backend.plain_layout() } -> std::same_as<Layout>;
  { backend.most_lanes() } -> std::same_as<std::size_t>;
  // Whether a result with this layout has all records of its keys here.
  { backend.holds_whole_keys(layout) } -> std::same_as<bool>;
  // Whether the job may use an input's bucket bits in place of those that it wanted.
  { backend.can_adopt(1U, 1U) } -> std::same_as<bool>;
  // For lanes that are not a partition's buckets: their number, and that of the partitions.
  backend.place_lanes(count, count, partition_of);
  // From the workers, the inputs that share the memory, the lanes, the mode, and whether the
  // records own no memory.
  { backend.begin_map(count, count, count, mode, true) } -> std::same_as<WaveLimits>;
  backend.begin_reduce(ReduceLoad{});
  backend.stores_released(count);
  // Throws if so many bytes cannot be held whole.
  backend.hold(count, "what");
  backend.report(stats);
};

// Starting a thread costs about as much as combining this many records.
inline constexpr std::size_t records_per_thread = 16384;

// Few enough lanes that scattering stays in the cache, and enough that each lane's table does.
// Where waves are compacted, a lane has fewer keys than records. It must not depend on the thread
// count.
inline std::size_t cache_sized_lanes(std::size_t bytes, bool compacts) noexcept {
  if (bytes == unbounded) return 256;
  if (bytes <= 512 * kibibyte) return 1;
  return larger(
      smaller(bytes / (64 * kibibyte), 256),
      compacts ? smaller(bytes / (2 * mebibyte), 512) : smaller(bytes / (512 * kibibyte), 2048));
}

}  // namespace mapside::detail
