// The map phase: cuts one input into slices and runs a MapSide on each worker's share of them.
//
// A share is a run of consecutive slices and the stores are kept in share order, so reading a
// lane from each store in turn gives input order, whichever thread filled which.
#pragma once

#include <cstddef>
#include <memory>
#include <utility>
#include <vector>

#include "../base/attributes.hpp"
#include "../base/sizes.hpp"
#include "../base/traits.hpp"
#include "../input/callbacks.hpp"
#include "backend.hpp"
#include "map_side.hpp"
#include "result_source.hpp"

namespace mapside::detail {

// One input after the map phase.
template <class B, class K, class Fns, class Source>
struct Side {
  using Store = typename B::template Store<K, typename Fns::Value, typename Fns::Combiner>;
  using Functions = Fns;

  explicit Side(const Fns& functions) noexcept : fns(address_of(functions)) {}

  // Feeds the lane, in input order, to on_values(run, count, access) and on_combiners(run, count).
  template <class OnValues, class OnCombiners>
  void drain(std::size_t lane, const OnValues& on_values, const OnCombiners& on_combiners) const {
    const auto drain_store = [&](Store& store, std::size_t index) {
      store.drain(
          index, [&](auto* run, std::size_t count) { on_values(run, count, ShuffledAccess{}); },
          on_combiners);
    };
    if constexpr (B::distributed) inbox.for_each_earlier(lane, drain_store);
    if constexpr (HasLanes<Source>) {
      if (in_place != nullptr) in_place->read_lane(lane, on_values);
    }
    for (const auto& store : stores) drain_store(*store, lane);
    if constexpr (B::distributed) inbox.for_each_later(lane, drain_store);
  }

  [[nodiscard]] std::size_t resident_bytes() const noexcept {
    std::size_t bytes = 0;
    for (const auto& store : stores) bytes += store->bytes();
    if constexpr (B::distributed) bytes += inbox.bytes();
    return bytes;
  }

  void spill_all() {
    for (const auto& store : stores) store->spill(false);
    if constexpr (B::distributed) inbox.spill_all();
  }

  const Fns* fns;
  Array<std::unique_ptr<Store>> stores;
  const Source* in_place =
      nullptr;  // Set instead of `stores` when the input's lanes are the job's.
  MAPSIDE_NO_UNIQUE_ADDRESS typename B::template Inbox<Store> inbox;
  std::size_t records = 0;   // What the reduce side will read.
  std::size_t shuffled = 0;  // How many of them may have changed partition.
};

// A single-pass source's records, kept so that they can be cut into slices.
template <class K, class V, bool CountsRecords>
class BufferedSource {
 public:
  static constexpr bool serial = false;
  static constexpr bool counts_records = CountsRecords;
  struct Slice {
    std::size_t first;
    std::size_t items;
  };

  template <class Source>
  BufferedSource(Source& source, Worker worker) : worker_(worker) {
    auto slice = source.take(unbounded);
    source.read(slice, *this);
  }

  template <class Q, class Value>
  void add(Q&& key, Value&& value) {
    K stored = own<K>(std::forward<Q>(key));
    records_.emplace_back(std::move(stored), own<V>(std::forward<Value>(value)));
    if constexpr (CountsRecords) end_items(1);
  }
  void end_items(std::size_t /*items*/) {
    item_ends_.push_back(records_.size());
    worker_.advance(0);
  }

  [[nodiscard]] std::size_t size() const noexcept { return item_ends_.size() - 1; }
  Slice take(std::size_t items) noexcept {
    items = smaller(items, size() - next_);
    return {std::exchange(next_, next_ + items), items};
  }

  template <class Sink>
  void read(Slice& slice, Sink& sink) {
    const auto [at, count] = slice;
    sink.add_run(records_.data() + item_ends_[at], item_ends_[at + count] - item_ends_[at],
                 PairAccess<K, true>{});
  }

 private:
  Worker worker_;
  std::size_t next_ = 0;
  std::vector<std::pair<K, V>> records_;
  std::vector<std::size_t> item_ends_{0};
};

struct MapRequest {
  bool combine = false;
  std::size_t inputs = 1;  // Of the whole job.
};

// If the only slice fits in the map side's table, that table is the answer, and it goes to
// `whole_table` instead of the shuffle. Pass nullptr where that cannot be used.
template <class B, class Router, class Source, class S, class WholeTable>
void map_input(B& backend, const Router& router, Source& source, S& side, MapRequest request,
               [[maybe_unused]] const WholeTable& whole_table) {
  using Fns = typename S::Functions;
  using Mapper = MapSide<B, Router, Fns, Source::serial || !Source::counts_records>;
  const std::size_t items = source.size();
  Crew crew(backend.control(), Progress::Phase::map, Source::serial ? 0 : items);

  std::size_t shares = 1;
  if constexpr (!Source::serial) {
    const std::size_t useful = Source::counts_records ? items / records_per_thread : items;
    if (items != unbounded)
      shares = backend.control().threads_for(
          backend.slices() == 0 ? useful : smaller(useful, backend.slices()));
  } else if constexpr (!B::metered) {
    if (backend.slices() > 1) {
      BufferedSource<typename Router::Key, typename Fns::Value, Source::counts_records> buffered(
          source, Worker(crew, 0));
      map_input(backend, router, buffered, side, request, whole_table);
      return;
    }
  }
  const std::size_t slices = backend.slices() == 0 ? shares : backend.slices();
  const auto slice_start = [&](std::size_t slice) { return cut_point(slice, items, slices); };
  const auto first_slice = [&](std::size_t share) { return cut_point(share, slices, shares); };

  constexpr bool takes_table = !std::is_null_pointer_v<WholeTable>;
  const bool keeps_table = takes_table && slices == 1 && router.layout().partitions == 1;
  const Combining mode = request.combine ? Combining::on
                         : keeps_table   ? Combining::first_epoch
                                         : Combining::off;

  struct Share {
    std::size_t read = 0;
    std::size_t written = 0;
  };
  auto work = Array<Share>::zeroed(shares);
  Array<typename Source::Slice> taken(slices);
  for (std::size_t slice = 0; items != unbounded && slice < slices; ++slice)
    taken.emplace_back(source.take(slice_start(slice + 1) - slice_start(slice)));

  backend.begin_map(shares, request.inputs);
  side.stores = Array<std::unique_ptr<typename S::Store>>::zeroed(shares);
  crew.run(shares, shares, Source::counts_records, [&](Worker worker) {
    for (std::size_t share = 0; worker.claim(share);) {
      Mapper mapper(backend, router, *side.fns, mode, worker, Source::counts_records);
      for (std::size_t slice = first_slice(share); slice < first_slice(share + 1); ++slice) {
        mapper.begin_slice(Source::counts_records && items != unbounded ? taken[slice].items
                                                                        : unbounded);
        if (items != unbounded) source.read(taken[slice], mapper);
        while (items == unbounded) {
          auto next = source.take(4096);
          if (next.items == 0) break;
          source.read(next, mapper);
        }
        mapper.end_slice(keeps_table);
      }
      work[share].read = mapper.records_read();
      work[share].written = mapper.records_written() + mapper.table().size();
      if constexpr (takes_table) {
        if (mapper.table().size() != 0) whole_table(mapper.table());
      }
      side.stores[share] = mapper.finish();
    }
  });
  for (const Share& share : work) {
    side.records += share.written;
    side.shuffled += request.combine ? share.written : share.read;
  }
}

}  // namespace mapside::detail
