// SpillingStore: one writer's lanes, which begin on disk and end in memory.
#pragma once

#include <cstddef>

#include "../base/attributes.hpp"
#include "../base/lifetime.hpp"
#include "spilled_lanes.hpp"

namespace mapside::detail {

template <class Store>
class SpillingStore : Pinned {
 public:
  template <class B>
  SpillingStore(B& backend, std::size_t lanes, std::size_t limit)
      : resident_(lanes, backend.pool(), StoreForecast{}),
        spilled_(backend, lanes),
        writer_(backend.scratch_files(), backend.budget().block_bytes()),
        limit_(limit) {}

  [[nodiscard]] Store& resident() noexcept { return resident_; }

  void keep_to_limit() {
    if (resident_.bytes() > limit_) spill();
  }

  MAPSIDE_NOINLINE void spill() {
    for (std::size_t lane = 0; lane < resident_.lanes(); ++lane) {
      spilled_.append(lane, writer_, [&](const auto& on_values, const auto& on_combiners) {
        resident_.drain(lane, on_values, on_combiners);
      });
    }
    resident_.release();
  }

  template <class OnValues, class OnCombiners>
  void drain(std::size_t lane, const OnValues& on_values, const OnCombiners& on_combiners) {
    spilled_.drain_earlier(lane, on_values, on_combiners);
    resident_.drain(lane, on_values, on_combiners);
  }

 private:
  Store resident_;
  SpilledLanes<Store> spilled_;
  ChainWriter writer_;
  std::size_t limit_;
};

}  // namespace mapside::detail
