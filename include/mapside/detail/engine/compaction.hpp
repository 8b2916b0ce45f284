// Compaction: combining a lane of a wave, to leave one combiner for each key.
//
// It is the start of the fold that the reduce side would make, so when it happens changes no bit.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <utility>

#include "../base/attributes.hpp"
#include "backend.hpp"
#include "combine_table.hpp"
#include "shuffle_store.hpp"

namespace mapside::detail {

// Appends to one lane of a worker's output for a fold.
template <class Store>
class FoldOutput {
 public:
  MAPSIDE_NOINLINE FoldOutput(StoreList& output, SlabPool& pool, std::size_t lanes,
                              std::size_t lane)
      : lane_(lane) {
    if (output.first() == nullptr) output.append(new Store(lanes, pool, StoreForecast{}));
    store_ = static_cast<Store*>(output.first());
    heap_before_ = store_->heap_bytes();
  }

  template <class Q, class Value>
  void pass_value(std::uint64_t /*hash*/, Q&& key, Value&& value) {
    store_->push_value(lane_, std::forward<Q>(key), std::forward<Value>(value));
    store_->weight += sizeof(typename Store::Value);
  }

  template <class K, class C>
  void pass_combiner(std::uint64_t /*hash*/, K&& key, C&& combiner) {
    store_->push_combiner(lane_, std::forward<K>(key), std::forward<C>(combiner));
    store_->weight += sizeof(typename Store::Partial);
  }

  // Moves the table's entries here.
  template <class Table>
  MAPSIDE_NOINLINE void take(Table& table) {
    store_->expect(table.size() * sizeof(typename Store::Partial));
    table.drain([this](auto&& key, auto&& combiner) {
      this->pass_combiner(0, std::forward<decltype(key)>(key),
                          std::forward<decltype(combiner)>(combiner));
    });
  }

  void finish() noexcept { store_->weight += store_->heap_bytes() - heap_before_; }

 private:
  Store* store_;
  std::size_t lane_;
  std::size_t heap_before_;
};

// Returns the bytes of the items that it read.
template <class Store, class Table, class Fns, class Overflow>
std::size_t combine_wave(const StoreList& wave, std::size_t lane, Table& table, const Fns& fns,
                         Overflow& overflow, Worker worker) {
  std::size_t bytes = 0;
  detail::drain_stores<Store>(
      wave, lane,
      [&](typename Store::Value* run, std::size_t count) {
        worker.advance();
        table.add_values(run, count, ShuffledAccess{}, fns, overflow);
        bytes += count * sizeof *run;
      },
      [&](typename Store::Partial* run, std::size_t count) {
        worker.advance();
        table.add_combiners(run, count, fns, overflow);
        bytes += count * sizeof *run;
      });
  return bytes;
}

}  // namespace mapside::detail
