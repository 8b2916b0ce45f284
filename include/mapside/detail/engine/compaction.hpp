// Compaction: combining what a store holds, lane by lane, to make it smaller.
//
// The map side's own table only catches repeats that fit in the cache. Compaction catches the
// rest: it keeps an endless stream's memory in proportion to its keys, keeps data whose result
// fits off the disk, and shrinks what goes over the wire.
#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <utility>

#include "../base/array.hpp"
#include "../base/crew.hpp"
#include "../base/sizes.hpp"
#include "combine_table.hpp"
#include "shuffle_store.hpp"

namespace mapside::detail {

// Whether compaction would at least halve the store, judged by the hashes in a few lanes.
template <class K, class Store>
bool worth_compacting(Store& store, std::uint64_t salt) {
  constexpr std::size_t sampled_bytes = 256 * kibibyte;
  constexpr std::size_t bits = std::size_t{1} << 19;
  auto seen = Array<std::uint64_t>::zeroed(bits / 64);
  std::size_t bytes_before = 0;
  std::size_t keys = 0;
  const auto see = [&](const auto& key) {
    const std::size_t bit = pick(hash_key<K>(key, salt), 1, bits);
    keys += (~seen[bit / 64] >> (bit % 64)) & 1;
    seen[bit / 64] |= std::uint64_t{1} << (bit % 64);
  };
  for (std::size_t lane = 0; lane < store.lanes() && (lane < 4 || bytes_before < sampled_bytes);
       ++lane) {
    store.peek(
        lane,
        [&](auto* values, std::size_t count) {
          for (std::size_t i = 0; i < count; ++i) see(ShuffledAccess::key(values[i]));
          bytes_before += count * sizeof(*values);
        },
        [&](auto* partials, std::size_t count) {
          for (std::size_t i = 0; i < count; ++i) see(partials[i].first);
          bytes_before += count * sizeof(*partials);
        });
  }
  // A crowded bitmap undercounts, so it is not believed.
  return keys < bits / 2 && 2 * keys * sizeof(typename Store::Partial) <= bytes_before;
}

// Moves the resident content of `from` to `to`, combined as far as the table's limits allow.
// A store that can spill does so past `limit` bytes, since combiners may be larger than values.
template <class Store, class Table, class Fns>
void compact(Store& from, Store& to, std::size_t limit, Table& table, const Fns& fns,
             Worker worker) {
  struct Output {
    void pass_value(std::uint64_t /*hash*/,
                    decltype(ShuffledAccess::key(std::declval<typename Store::Value&>())) key,
                    decltype(ShuffledAccess::value(std::declval<typename Store::Value&>())) value) {
      store.push_value(lane, std::move(key), std::move(value));
      watch();
    }
    void pass_combiner(std::uint64_t /*hash*/, typename Store::Partial::first_type&& key,
                       typename Fns::Combiner&& combiner) {
      store.push_combiner(lane, std::move(key), std::move(combiner));
      watch();
    }
    void watch() {
      if constexpr (requires { store.spill(true); }) {
        if (store.bytes() > limit) store.spill(true);
      }
    }
    void relieve() {
      source.drain(
          [&](typename Store::Partial::first_type&& key, typename Fns::Combiner&& combiner) {
            pass_combiner(0, std::move(key), std::move(combiner));
          });
    }

    Store& store;
    Table& source;
    std::size_t limit;
    std::size_t lane;
  };
  for (Output output{to, table, limit, 0}; output.lane < from.lanes(); ++output.lane) {
    worker.poll();
    from.drain_resident(
        output.lane,
        [&](auto* values, std::size_t count) {
          table.add_values(values, count, ShuffledAccess{}, fns, output);
        },
        [&](auto* partials, std::size_t count) {
          table.add_combiners(partials, count, fns, output);
        });
    output.relieve();
  }
}

}  // namespace mapside::detail
