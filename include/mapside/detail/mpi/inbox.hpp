// Inbox: the lanes that this rank owns, as other ranks sent them and as it spilled them itself.
//
// The lanes are dealt out to shards, so that one worker can fill each.
#pragma once

#include <cstddef>
#include <memory>

#include "../disk/spilling_store.hpp"
#include "../engine/router.hpp"

namespace mapside::detail {

template <class Store>
class Inbox : public SpilledLanes<Store> {
 public:
  using SpilledLanes<Store>::SpilledLanes;

  template <class B>
  void open(B& backend, std::size_t first_lane, std::size_t lanes, std::size_t shards) {
    const Layout layout = backend.plain_layout();
    rank_ = layout.rank;
    ranks_ = layout.ranks;
    first_lane_ = first_lane;
    lanes_ = lanes;
    shards_ = Array<SpillingStore<Store>>(shards);
    while (shards_.size() < shards)
      shards_.emplace_back(backend, (lanes / shards + 1) * ranks_,
                           backend.budget().inbox_bytes() / shards);
  }

  [[nodiscard]] std::size_t shards() const noexcept { return shards_.size(); }
  [[nodiscard]] std::size_t shard_of(std::size_t lane) const noexcept {
    return (lane - first_lane_) % shards();
  }
  [[nodiscard]] SpillingStore<Store>& shard(std::size_t index) const noexcept {
    return shards_[index];
  }

  // The lane in its shard for what one source sent.
  [[nodiscard]] std::size_t index_of(std::size_t source, std::size_t lane) const noexcept {
    return (lane - first_lane_) / shards() * ranks_ + source;
  }

  template <class OnValues, class OnCombiners>
  void drain_earlier(std::size_t lane, const OnValues& on_values, const OnCombiners& on_combiners) {
    drain_sources(lane, 0, rank_, on_values, on_combiners);
    SpilledLanes<Store>::drain_earlier(lane, on_values, on_combiners);
  }

  template <class OnValues, class OnCombiners>
  void drain_later(std::size_t lane, const OnValues& on_values, const OnCombiners& on_combiners) {
    drain_sources(lane, rank_ + 1, ranks_, on_values, on_combiners);
  }

  [[nodiscard]] std::size_t weight() const noexcept {
    std::size_t bytes = 0;
    for (auto& store : shards_) bytes += store.resident().bytes();
    return bytes;
  }

  void spill() {
    for (auto& store : shards_) store.spill();
  }

 private:
  template <class OnValues, class OnCombiners>
  void drain_sources(std::size_t lane, std::size_t first, std::size_t last,
                     const OnValues& on_values, const OnCombiners& on_combiners) {
    for (; lane - first_lane_ < lanes_ && first < last; ++first)
      shard(shard_of(lane)).drain(index_of(first, lane), on_values, on_combiners);
  }

  Array<SpillingStore<Store>> shards_;
  std::size_t first_lane_ = 0;
  std::size_t lanes_ = 0;
  std::size_t rank_ = 0;
  std::size_t ranks_ = 0;
};

}  // namespace mapside::detail
