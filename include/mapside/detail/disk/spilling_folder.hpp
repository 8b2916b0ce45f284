// SpillingFolder: one worker's part in folding a wave under a limit.
#pragma once

#include <cstddef>
#include <utility>

#include "../base/sizes.hpp"
#include "../engine/compaction.hpp"
#include "../input/callbacks.hpp"
#include "spilled_lanes.hpp"
#include "table_meter.hpp"

namespace mapside::detail {

template <class B, class Store, class Fns>
class SpillingFolder {
  using K = typename Store::Partial::first_type;
  using C = typename Fns::Combiner;
  using Meter = LimitedMeter<K, C, TableMeter<K, C>::has_heap>;

 public:
  SpillingFolder(B& backend, SpilledLanes<Store>& spilled, const Fns& fns, Worker worker)
      : backend_(backend),
        spilled_(spilled),
        fns_(fns),
        worker_(worker),
        writer_(backend.scratch_files(), backend.budget().block_bytes()),
        table_(backend.plain_layout().seed, backend.template make_meter<Meter>()) {}

  std::size_t fold(FoldKind kind, std::size_t lane, const StoreList& wave,
                   [[maybe_unused]] StoreList& output) {
    std::size_t bytes = 0;
    if (kind == FoldKind::spill) {
      worker_.advance();
      spilled_.append(lane, writer_, wave);
    } else if constexpr (!keeps_every_value<Fns>) {
      Overflow out{{output, backend_.pool(), wave.first()->lanes(), lane}, table_};
      table_.set_key_limit(unbounded);
      bytes = detail::combine_wave<Store>(wave, lane, table_, fns_, out, worker_);
      out.take(table_);
      out.finish();
    }
    return bytes;
  }

 private:
  struct Overflow : FoldOutput<Store> {
    // The rest passes as it is: a second combiner for a key would change the order of merges.
    void relieve() {
      this->take(table);
      table.set_key_limit(0);
    }

    CombineTable<K, C, Meter>& table;
  };

  B& backend_;
  SpilledLanes<Store>& spilled_;
  const Fns& fns_;
  Worker worker_;
  ChainWriter writer_;
  CombineTable<K, C, Meter> table_;
};

}  // namespace mapside::detail
