// MapOutput: one input after the map side, lane by lane.
#pragma once

#include <atomic>
#include <cstddef>

#include "../base/lifetime.hpp"
#include "../base/traits.hpp"
#include "../input/input_traits.hpp"
#include "backend.hpp"
#include "shuffle_store.hpp"

namespace mapside::detail {

template <Backend B, class K, class Fns>
struct MapOutput : Pinned {
  using Functions = Fns;
  using Store = ShuffleStore<K, typename Fns::Value, typename Fns::Combiner, typename B::Weigher>;

  MapOutput(B& backend, const Fns& functions, std::size_t lanes)
      : fns(detail::address_of(functions)), offloaded(backend, lanes) {}

  // Feeds the lane, in input order, to on_values(run, count, access) and on_combiners(run, count).
  template <class OnValues, class OnCombiners>
  void drain(std::size_t lane, const OnValues& on_values, const OnCombiners& on_combiners) {
    const auto on_shuffled = [&](typename Store::Value* run, std::size_t length) {
      on_values(run, length, ShuffledAccess{});
    };
    offloaded.drain_earlier(lane, on_shuffled, on_combiners);
    detail::drain_stores<Store>(stores, lane, on_shuffled, on_combiners);
    offloaded.drain_later(lane, on_shuffled, on_combiners);
  }

  // Shows the values that are in the lane's stores, as (pointer, count) runs.
  template <class Visit>
  void peek_values(std::size_t lane, const Visit& visit) const {
    for (LaneBlocks* store = stores.first(); store != nullptr; store = store->next_store)
      static_cast<Store*>(store)->peek(lane, visit, [](auto* /*run*/, std::size_t /*count*/) {});
  }

  void count(std::size_t records_read, std::size_t records_written) noexcept {
    read.fetch_add(records_read, std::memory_order_relaxed);
    written.fetch_add(records_written, std::memory_order_relaxed);
  }

  const Fns* fns;
  StoreList stores;
  typename B::template Offloaded<Store> offloaded;
  std::atomic<std::size_t> read{0};
  std::atomic<std::size_t> written{0};  // What the reduce side will read, at most.
  std::size_t shuffled = 0;             // How many records may have changed partition.
};

// An earlier result whose lanes are the job's is read where it lies.
template <Backend B, class K, class Fns, class Source>
struct MapOutputOrResult : MapOutput<B, K, Fns> {
  using MapOutput<B, K, Fns>::MapOutput;

  template <class OnValues, class OnCombiners>
  void drain(std::size_t lane, const OnValues& on_values, const OnCombiners& on_combiners) {
    if (in_place != nullptr) {
      in_place->read_lane(lane, on_values);
    } else {
      MapOutput<B, K, Fns>::drain(lane, on_values, on_combiners);
    }
  }

  const Source* in_place = nullptr;
};

}  // namespace mapside::detail
