// Backend: one operation's means, and what the engine's untyped part needs to know of its place.
//
// As it stands it is the place InMemory. A derived class B adds what depends on types:
//
//   limited, distributed       whether it may spill, and whether it has other ranks
//   Local                      B without its ranks. Loops are compiled for that
//   Cell<T>                    how a value lies in a block (see items.hpp)
//   Group<V>, Result<K, C, P>  the public types
//   Storage<Row>, write_row    a result's rows
//   session(place, job)        static; makes a B and returns job(it)
//   local_place()              the place in which map_values and filter rewrite a result
//   require_storable<Ts...>()  static; refuses to compile for types that do not suit the place
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <type_traits>

#include "../alloc/slab_pool.hpp"
#include "../base/lifetime.hpp"
#include "../base/sizes.hpp"
#include "../base/tuning.hpp"
#include "../input/elements.hpp"
#include "../rows/row_writer.hpp"
#include "../shuffle/lane_writer.hpp"
#include "../shuffle/router.hpp"
#include "../shuffle/shuffle.hpp"
#include "../workers/control.hpp"

namespace mapside::detail {

// Each place's header specialises this with `type`, its backend.
template <class Where>
struct BackendFor;

template <class Where>
using BackendOf = typename BackendFor<std::remove_cvref_t<Where>>::type;

// The terms of one map phase.
struct MapLimits {
  std::size_t task_bytes = 0;   // A task hands its blocks in at this weight.
  std::size_t table_bytes = 0;  // One worker's table: its slots, and again what its entries own.
  std::size_t ceiling = unbounded;  // The shuffle's.
};

class Backend : Pinned {
 public:
  // Few enough that scattering stays in the cache, and enough that each lane's table does. `bytes`
  // is the input's, or unbounded. Where lanes are compacted, they have fewer keys than records. It
  // must not depend on the thread count.
  MAPSIDE_UNTYPED static std::size_t cache_sized_lanes(std::size_t bytes, bool compacts) noexcept {
    if (bytes == unbounded) return tuning.cached_lanes;
    if (bytes <= 8 * tuning.lane_bytes) return 1;
    const std::size_t lanes = bytes / tuning.lane_bytes;
    return larger(smaller(lanes, tuning.cached_lanes),
                  compacts ? smaller(lanes / 32, 2 * tuning.cached_lanes)
                           : smaller(lanes / 8, tuning.most_lanes));
  }

  // With about so many lanes, or else one for each partition.
  [[nodiscard]] MAPSIDE_UNTYPED Layout layout_for(std::size_t partitions,
                                                  std::size_t lanes) const noexcept {
    Layout layout = plain_layout;
    layout.partitions = partitions;
    layout.bucket_bits = Layout::bits_for(lanes, partitions);
    // Under a limit, too many partitions are refused instead.
    while (spill == nullptr && layout.lanes() > tuning.most_lanes) ++layout.partition_shift;
    return layout;
  }

  static MapLimits unlimited(std::size_t workers, std::size_t tables) noexcept {
    return {.task_bytes = tuning.task_bytes + tuning.shared_task_bytes / larger(workers, 2),
            .table_bytes = tuning.table_bytes + tuning.shared_table_bytes / larger(tables, 2)};
  }

  [[nodiscard]] virtual ReadTerms read_terms() const noexcept { return {.cancel = control.cancel}; }

  virtual MapLimits begin_map(std::size_t workers, std::size_t /*lanes*/,
                              bool /*tables_own_memory*/) {
    // A table's size shapes the result, which with `slices` must not depend on the workers.
    return unlimited(workers, slices == 0 ? workers : smaller(slices, 16));
  }

  // `shuffle` is what the rows are made from, or null.
  virtual void begin_rows(std::size_t /*workers*/, const Shuffle* shuffle, const ObjectType& row) {
    // What such rows own is on the heap, which cannot use the slabs that the shuffle has emptied.
    if (row.destroy != nullptr && shuffle != nullptr && shuffle->weight() > mebibyte)
      pool.keep_spares(shuffle->weight() / 16);
  }

  virtual std::unique_ptr<RowWriter> new_row_writer(Worker worker, const ObjectType& row) {
    return std::make_unique<RowWriter>(worker, pool, row);
  }

  Control control;
  SlabPool pool;
  Layout plain_layout;       // One lane of one partition.
  bool gives_share = false;  // The job runs on several ranks, or reads one rank's share.
  std::size_t slices = 0;
  Spill* spill = nullptr;
  CodecContext* context = nullptr;  // For encoded items that stay in this process.

 protected:
  template <class Where>
  Backend(const Where& place, std::size_t slab_bytes) noexcept
      : control(place), pool(slab_bytes, place.memory), plain_layout{.seed = place.seed} {}

  ~Backend() = default;
};

}  // namespace mapside::detail
