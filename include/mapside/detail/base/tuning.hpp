// Tuning: every size that steers the engine, in one value.
//
// No size can change an answer. Tests shrink them all, so that a few thousand records take the
// paths that otherwise need millions, and learn through `on_path` that they did.
#pragma once

#include <cstddef>
#include <cstdint>

#include "sizes.hpp"

namespace mapside::detail {

enum class RarePath : std::uint8_t {
  bypass,       // The map side stops combining,
  resume,       // and starts again.
  flush,        // Its table is emptied in the middle of a task.
  dense,        // Its keys move to an array,
  leave_dense,  // and back.
  batches,      // A table is too large for the cache.
  crowded,      // Its keys collide.
  kept_table,   // The map side's table is the answer.
  hand_in,      // A task hands blocks to the shuffle before its end.
  compact,
  spill,
  overflow,  // A lane's keys do not fit in the reducer's table.
  shed,      // Their combiners do not.
  oversize,  // Not even one does.
  regroup,
  in_place,
  sorted_runs,
  probe,                // A join finds one side small enough to look it up.
  numbered_by_shuffle,  // A column has too many keys to number its parts apart.
  shared_merge,         // Two large sets of values are merged shard by shard.
  shared_disposal,      // A result will be destroyed on several threads.
  whole_file,           // One worker decompresses a file, beside the others.
  shared_sort,          // All workers sort one large key.
  count,
};

struct Tuning {
  // Records between two looks at the table, the clock and the cancel flag.
  std::size_t window = 4096;
  // Starting and joining a thread costs about as much as shuffling this many records.
  std::size_t records_per_thread = 16384;
  // So many small entries stay in any core's L2 cache. It is 7/8 of a power of two: a full table.
  std::size_t cached_keys = 14336;
  // Measured: in a smaller array, or a hash table of twice this, prefetching costs more than it
  // saves.
  std::size_t cached_table_bytes = 256 * kibibyte;

  // The map side's table, and the blocks that a task holds before it hands them in. Each worker has
  // the first size and its part of the second, which keeps the sum within the documented peak.
  std::size_t table_bytes = 768 * kibibyte;
  std::size_t shared_table_bytes = 22 * mebibyte;
  std::size_t task_bytes = 1280 * kibibyte;
  std::size_t shared_task_bytes = 6 * mebibyte;

  // A smaller shuffle is never folded.
  std::size_t fold_bytes = 24 * mebibyte;

  // The input for each lane, until there are `cached_lanes`. Writing to more lanes than that misses
  // the cache, so they are added only as their tables would outgrow it.
  std::size_t lane_bytes = 64 * kibibyte;
  std::size_t cached_lanes = 256;
  std::size_t most_lanes = 2048;

  // A smaller block is mostly header. A larger one saves nothing, and its unused end wastes more.
  std::size_t smallest_block = 256;
  std::size_t largest_block = 32 * kibibyte;

  // A join looks a side up if that has at most an eighth of the other's records. The table must
  // stay near the cache and be quick to build on one thread, and enough records must pass to repay
  // it.
  std::size_t most_held_records = 262144;
  std::size_t fewest_passing_records = 65536;

  // Each worker numbers its own part of a column while its table has no more keys than this.
  std::size_t numbered_keys = 200'000;

  // The least memory limit. A worker needs half of it.
  std::size_t smallest_limit = mebibyte;

  void (*on_path)(RarePath) = nullptr;
};

// Must not change while an operation runs.
inline constinit Tuning tuning;

inline void note(RarePath path) {
  if (tuning.on_path != nullptr) tuning.on_path(path);
}

}  // namespace mapside::detail
