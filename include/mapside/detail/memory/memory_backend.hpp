// The Backend of InMemory.
#pragma once

#include <cstddef>
#include <stdexcept>

#include "../../compact_buffer.hpp"
#include "../../in_memory.hpp"
#include "../base/attributes.hpp"
#include "../base/errors.hpp"
#include "../base/function_ref.hpp"
#include "../base/rough_weight.hpp"
#include "../base/sizes.hpp"
#include "../engine/compaction.hpp"
#include "../engine/single_process.hpp"
#include "../input/callbacks.hpp"
#include "hash_reducer.hpp"
#include "lane_sorter.hpp"
#include "regroup.hpp"

namespace mapside {

template <class K, class C, class P>
class Partitioned;

namespace detail {

class MemoryBackend : public SingleProcess {
 public:
  template <class... Ts>
  static void require_storable() noexcept {}

  static constexpr bool may_skip_shuffle = true;

  using LocalPlace = InMemory;
  using Weigher = RoughWeight;
  template <class K, class V, class C>
  using Meter = Unmetered;
  template <class Plan>
  using CombineReducer = HashReducer<Plan, MemoryBackend>;
  template <class Plan>
  using SortReducer = LaneSorter<Plan, MemoryBackend>;
  template <class V>
  using Group = CompactBuffer<V>;
  template <class Row>
  using RowSink = RowWriter<Row>;
  template <class Row>
  using Storage = Rows<Row>;
  template <class K, class C, class P>
  using Result = Partitioned<K, C, P>;

  template <class Store>
  struct Offloaded {
    Offloaded(const MemoryBackend& /*backend*/, std::size_t /*lanes*/) noexcept {}
    static void drain_earlier(std::size_t /*lane*/, const auto&... /*visit*/) noexcept {}
    static void drain_later(std::size_t /*lane*/, const auto&... /*visit*/) noexcept {}
    static std::size_t weight() noexcept { return 0; }
  };

  template <class Store, class Fns>
  class LaneFolder {
   public:
    LaneFolder(MemoryBackend& backend, const Offloaded<Store>& /*offloaded*/, const Fns& fns,
               Worker worker) noexcept
        : backend_(backend), fns_(fns), worker_(worker), table_(backend.place_.seed, {}) {}

    std::size_t fold(FoldKind /*kind*/, [[maybe_unused]] std::size_t lane,
                     [[maybe_unused]] const StoreList& wave, [[maybe_unused]] StoreList& output) {
      std::size_t bytes = 0;
      if constexpr (!keeps_every_value<Fns>) {
        NoOverflow unlimited;
        bytes = detail::combine_wave<Store>(wave, lane, table_, fns_, unlimited, worker_);
        FoldOutput<Store> out(output, backend_.pool(), wave.first()->lanes(), lane);
        out.take(table_);
        out.finish();
      }
      return bytes;
    }

   private:
    MemoryBackend& backend_;
    const Fns& fns_;
    Worker worker_;
    CombineTable<typename Store::Partial::first_type, typename Fns::Combiner> table_;
  };

  MAPSIDE_NOINLINE explicit MemoryBackend(const InMemory& place) : place_(place), control_(place_) {
    if (place.slices > max_slices)
      fail<std::invalid_argument>("mapside: {} slices were asked for; the most is {}",
                                  {place.slices, max_slices});
  }
  MAPSIDE_NOINLINE ~MemoryBackend() = default;

  template <class Job>
  static auto session(const InMemory& place, const Job& job) {
    const MemoryScope scope(place.memory);
    MemoryBackend backend(place);
    return job(backend);
  }

  [[nodiscard]] const Control& control() const noexcept { return control_; }
  [[nodiscard]] SlabPool& pool() noexcept { return pool_; }
  [[nodiscard]] std::size_t slices() const noexcept { return place_.slices; }
  [[nodiscard]] Layout plain_layout() const noexcept { return {.seed = place_.seed}; }
  [[nodiscard]] MAPSIDE_NOINLINE InMemory local_place() const {
    return {.threads = place_.threads, .executor = place_.executor, .memory = place_.memory};
  }

  static std::size_t lanes_for(std::size_t bytes, std::size_t /*partitions*/,
                               bool compacts) noexcept {
    return cache_sized_lanes(bytes, compacts);
  }
  static std::size_t most_lanes() noexcept { return 2048; }
  static bool can_adopt(unsigned theirs, unsigned wanted) noexcept { return theirs + 2 >= wanted; }

  template <class Plan, class... Fns>
  static void begin_job(const Layout& /*layout*/, const auto&... /*sources*/) noexcept {}

  WaveLimits begin_map(std::size_t workers, std::size_t /*inputs*/, std::size_t /*lanes*/,
                       Combining /*mode*/, bool /*flat*/) const noexcept {
    // A table's size shapes the result, which with `slices` must not depend on the workers.
    const std::size_t sharing = place_.slices == 0 ? workers : bounded(place_.slices, 1, 16);
    return {.store_bytes = WaveLimits::store_bytes_for(workers),
            .table_bytes = WaveLimits::table_bytes_for(sharing),
            .compacts = true,
            .returns_heap = workers > 2};
  }

  template <class M>
  static M make_meter() noexcept {
    return {};
  }

  static void exchange(const auto&... /*router_and_inputs*/) noexcept {}

  void begin_reduce(const ReduceLoad& load) noexcept {
    if (load.rows_own_memory) pool_.keep_spares(load.resident_bytes / 16);
  }

  template <class Router, class Output, class Reduce>
  void write_lane(const Router& router, std::size_t lane, Output& output, const Reduce& reduce) {
    const FunctionRef<void(Output&)> once_compiled(reduce);
    if (router.layout().partition_shift != 0)
      return detail::write_regrouped(*this, router, output, once_compiled);
    output.begin(lane);
    once_compiled(output);
  }

  // take(size, too_heavy) samples the input.
  template <class K, class Take>
  static auto sample(const Take& take, std::size_t size, std::size_t /*records*/) {
    return take(size, [](const K& /*key*/) { return false; });
  }

  static void stores_released(std::size_t /*bytes*/) noexcept {}
  static void hold(std::size_t /*bytes*/, const char* /*what*/) noexcept {}
  static void report(Stats& /*stats*/) noexcept {}

 private:
  static constexpr std::size_t max_slices = std::size_t{1} << 24;

  InMemory place_;
  Control control_;
  SlabPool pool_;
};

template <>
struct BackendFor<InMemory> : std::type_identity<MemoryBackend> {};

}  // namespace detail
}  // namespace mapside
