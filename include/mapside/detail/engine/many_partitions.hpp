// Parting the rows of a lane that holds many partitions.
//
// In memory there may be millions of partitions, and no worker can have a block open for each.
#pragma once

#include <cstddef>
#include <utility>

#include "../alloc/array.hpp"
#include "../base/attributes.hpp"
#include "../base/tuning.hpp"
#include "../meta/function_ref.hpp"
#include "../rows/row_writer.hpp"
#include "../shuffle/router.hpp"

namespace mapside::detail {

// What that needs of a row's type.
struct RowMover {
  template <class K, class C>
  static constexpr RowMover of() noexcept {
    using Row = RowOf<K, C>;
    return {[](void* row) -> const void* {
              return detail::address_of(RowAccess<false, K, C>::key(*static_cast<Row*>(row)));
            },
            [](void* from, RowWriter& to) {
              Row& row = *static_cast<Row*>(from);
              if constexpr (std::is_void_v<C>) {
                to.emplace<Row>(std::move(row));
              } else {
                to.emplace<Row>(detail::take_key(row), std::move(row.second));
              }
            }};
  }

  const void* (*key_of)(void* row);
  void (*move)(void* row, RowWriter& to);
};

// Has the rows that write(writer) makes written to `out` by partition, stably.
MAPSIDE_UNTYPED void write_by_partition(const Router& router, RowMover mover, RowWriter& out,
                                        FunctionRef<void(RowWriter&)> write) {
  note(RarePath::regroup);
  // The list of so many partitions needs the room that idle slabs would take.
  out.pool.keep_spares(0);
  RowWriter mixed(out.worker, out.pool, out.row_type);
  write(mixed);

  struct Placed {
    void* row;
    std::size_t partition;
  };
  const std::size_t mask = (std::size_t{1} << router.layout().partition_shift) - 1;
  auto ends = Array<std::size_t>::zeroed(mask + 2);
  Array<Placed> placed;
  for (const Piece& piece : mixed.close().pieces()) {
    for (std::size_t i = 0; i < piece.count; ++i) {
      void* const row = static_cast<std::byte*>(piece.data) + i * out.row_type.size;
      ++ends[(placed.push_back({row, router.partition(mover.key_of(row))}).partition & mask) + 1];
    }
  }
  for (std::size_t i = 0; i <= mask; ++i) ends[i + 1] += ends[i];
  auto sorted = Array<Placed>::zeroed(placed.size());
  for (const Placed& next : placed) sorted[ends[next.partition & mask]++] = next;

  std::size_t current = unbounded;
  for (const Placed& next : sorted) {
    if (std::exchange(current, next.partition) != next.partition) out.begin(next.partition);
    mover.move(next.row, out);
  }
}

}  // namespace mapside::detail
