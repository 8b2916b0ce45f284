// Splitting a lane that holds many partitions, so that no worker needs room for each partition.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <type_traits>

#include "../base/attributes.hpp"
#include "../base/function_ref.hpp"
#include "../base/sizes.hpp"
#include "../engine/row_output.hpp"

namespace mapside::detail {

// Calls take(row, partition, rows from this one to the partition's end) by partition, stably.
MAPSIDE_NOINLINE inline void by_partition(const Array<Piece>& pieces, std::size_t row_bytes,
                                          const Layout& layout,
                                          FunctionRef<std::size_t(void*)> partition_of,
                                          FunctionRef<void(void*, std::size_t, std::size_t)> take) {
  struct Placed {
    void* row;
    std::size_t partition;
  };
  const std::size_t mask = (std::size_t{1} << layout.partition_shift) - 1;
  auto ends = Array<std::size_t>::zeroed(mask + 2);
  Array<Placed> placed;
  for (const Piece& piece : pieces) {
    for (std::size_t i = 0; i < piece.count; ++i) {
      void* const row = static_cast<std::byte*>(piece.data) + i * row_bytes;
      ++ends[(placed.push_back({row, partition_of(row)}).partition & mask) + 1];
    }
  }
  for (std::size_t i = 0; i <= mask; ++i) ends[i + 1] += ends[i];
  auto sorted = Array<Placed>::zeroed(placed.size());
  for (const Placed& next : placed) sorted[ends[next.partition & mask]++] = next;
  for (std::size_t i = 0; i < sorted.size(); ++i)
    take(sorted[i].row, sorted[i].partition, ends[sorted[i].partition & mask] - i);
}

template <class Row, class B, class Router, class Reduce>
MAPSIDE_NOINLINE void write_regrouped(B& backend, const Router& router,
                                      RowOutput<RowWriter<Row>>& output, const Reduce& reduce) {
  using K = typename Router::Key;
  const auto key_of = [](void* row) -> K& {
    if constexpr (std::same_as<Row, K>) {
      return *static_cast<K*>(row);
    } else {
      return const_cast<K&>(static_cast<Row*>(row)->first);
    }
  };
  // The list of so many partitions needs the room that idle slabs would take.
  backend.pool().keep_spares(0);
  RowWriter<Row> mixed(backend);
  RowOutput<RowWriter<Row>> mixed_output(mixed, nullptr, output.worker());
  reduce(mixed_output);
  std::size_t current = unbounded;
  detail::by_partition(
      mixed.close().pieces(), sizeof(Row), router.layout(),
      [&](void* row) { return router.partition(key_of(row)); },
      [&](void* row, std::size_t partition, std::size_t rows) {
        if (std::exchange(current, partition) != partition) {
          output.begin(partition);
          output.expect(rows);
        }
        if constexpr (std::same_as<Row, K>) {
          output.emplace(std::move(key_of(row)));
        } else {
          output.emplace(std::move(key_of(row)), std::move(static_cast<Row*>(row)->second));
        }
      });
}

}  // namespace mapside::detail
