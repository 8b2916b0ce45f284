// The Backend of OnDisk, on which the cluster's is built.
#pragma once

#include <cstddef>
#include <memory>
#include <mutex>
#include <stdexcept>
#include <string>
#include <utility>

#include "../../streamed_group.hpp"
#include "../base/sizes.hpp"
#include "../engine/single_process.hpp"
#include "disk_settings.hpp"
#include "memory_budget.hpp"
#include "spilling_combiner.hpp"
#include "spilling_folder.hpp"
#include "spilling_rows.hpp"
#include "spilling_sorter.hpp"

namespace mapside {

template <class K, class C, class P>
class Streamed;

namespace detail {

class DiskBackend : public SingleProcess {
 public:
  static constexpr bool may_skip_shuffle = false;

  using LocalPlace = DiskSettings;
  using Weigher = ExactWeight;
  template <class K, class V, class C>
  using Meter = MeterFor<K, V, C>;
  template <class Store>
  using Offloaded = SpilledLanes<Store>;
  template <class Store, class Fns>
  using LaneFolder = SpillingFolder<DiskBackend, Store, Fns>;
  template <class Plan>
  using CombineReducer = SpillingCombiner<Plan, DiskBackend>;
  template <class Plan>
  using SortReducer = SpillingSorter<Plan, DiskBackend>;
  template <class V>
  using Group = StreamedGroup<V>;
  template <class Row>
  using RowSink = SpillingRowWriter<Row>;
  template <class Row>
  using Storage = SpilledRows<Row>;
  template <class K, class C, class P>
  using Result = Streamed<K, C, P>;

  template <class Where>
  explicit DiskBackend(const Where& place)
      : place_(DiskSettings::of(place)),
        control_(place_),
        budget_(place_.memory_limit),
        pool_(budget_.slab_bytes()),
        scratch_files_(place_.directory, control_.threads_for(SpillFiles::max_files)),
        result_files_(std::make_shared<SpillFiles>(place_.directory, control_.threads_for(2))),
        group_files_(std::make_shared<SpillFiles>(place_.directory, 1)) {
    control_.threads = control_.threads_for(budget_.max_workers());
  }

  template <class Where, class Job>
  static auto session(const Where& place, const Job& job) {
    const MemoryScope scope(place.memory);
    DiskBackend backend(place);
    return job(backend);
  }

  static constexpr std::size_t slices() noexcept { return 0; }
  static constexpr std::size_t most_lanes() noexcept { return unbounded; }
  [[nodiscard]] const Control& control() const noexcept { return control_; }
  [[nodiscard]] SlabPool& pool() noexcept { return pool_; }
  [[nodiscard]] Layout plain_layout() const noexcept { return {.seed = place_.seed}; }
  [[nodiscard]] const MemoryBudget& budget() const noexcept { return budget_; }
  [[nodiscard]] std::size_t cached_keys() const noexcept { return cached_keys_; }
  [[nodiscard]] RowAllowance& row_allowance() noexcept { return rows_; }
  [[nodiscard]] SpillFiles& scratch_files() noexcept { return scratch_files_; }
  [[nodiscard]] const std::shared_ptr<SpillFiles>& result_files() const noexcept {
    return result_files_;
  }
  [[nodiscard]] const std::shared_ptr<SpillFiles>& group_files() const noexcept {
    return group_files_;
  }
  [[nodiscard]] std::mutex& oversize_mutex() noexcept { return oversize_mutex_; }

  [[nodiscard]] DiskSettings local_place() const {
    return {.memory_limit = place_.memory_limit,
            .directory = place_.directory,
            .threads = place_.threads,
            .executor = place_.executor,
            .memory = place_.memory};
  }

  // Records may own far more than `bytes`, so even a small input gets several lanes.
  std::size_t lanes_for(std::size_t bytes, std::size_t partitions, bool /*compacts*/) {
    limit_threads_for(partitions);
    const std::size_t wanted =
        bounded(bytes == unbounded ? 512 : cache_sized_lanes(bytes, false), 32, 1024);
    return smaller(wanted, budget_.max_lanes(control_.threads));
  }

  static bool can_adopt(unsigned theirs, unsigned wanted) noexcept {
    return theirs + 2 >= wanted && theirs <= wanted + 2;
  }

  // The codec refuses a type when it is first instantiated for it. Naming it at an operation's
  // entry makes that happen near the user's line, where the compiler's report is short.
  template <class... Ts>
  static void require_storable() noexcept {
    (static_cast<void>(&Codec::encode<std::conditional_t<std::is_void_v<Ts>, Ignored, Ts>>), ...);
  }

  // An earlier result that is still in memory counts against this job's limit.
  template <class Plan, class... Fns>
  void begin_job(const Layout& /*layout*/, const auto&... sources) noexcept {
    budget_.set_aside((resident_bytes_of(sources) + ... + 0));
  }

  WaveLimits begin_map(std::size_t workers, std::size_t inputs, std::size_t lanes, Combining mode,
                       bool flat) noexcept {
    budget_.share_among(workers);
    budget_.set_inputs(inputs);
    // Idle slabs would come on top of heap memory if later records owned more of it.
    if (!flat) pool_.keep_spares(budget_.limit() / 8);
    const std::size_t store_bytes =
        smaller(budget_.store_bytes(), WaveLimits::store_bytes_for(workers));
    return {.store_bytes = larger(store_bytes, lanes * LaneBlocks::smallest_block),
            .table_bytes = smaller(budget_.table_bytes() / 2, WaveLimits::table_bytes_for(workers)),
            .ceiling = budget_.is_limited() ? budget_.wave_bytes(flat) : unbounded,
            .compacts = true,
            .compacts_after_spill = mode == Combining::on,
            .returns_heap = workers > (budget_.is_limited() ? 1 : 2)};
  }

  // The map side and the folds each have a table.
  template <class M>
  [[nodiscard]] M make_meter() const noexcept {
    return M(budget_.table_bytes() / 2);
  }

  // Once anything is on disk the result will be too, and the reduce side gets all the memory.
  template <class Router, class... Mapped>
  void exchange(const Router& router, Mapped&... inputs) {
    if (has_spilled()) (spill_all(inputs, router.layout().lanes()), ...);
  }

  void begin_reduce(const ReduceLoad& load) noexcept {
    budget_.share_among(load.workers);
    if (has_spilled() || load.rows_own_memory) pool_.keep_spares(0);
    still_held_ = load.resident_bytes;
    rows_.limit = has_spilled() ? 0 : budget_.row_bytes(load.resident_bytes);
  }

  void stores_released(std::size_t bytes) noexcept {
    if (rows_.limit != 0) rows_.limit = budget_.row_bytes(still_held_ -= bytes);
  }

  template <class Router, class Output, class Reduce>
  static void write_lane(const Router& /*router*/, std::size_t lane, Output& output,
                         const Reduce& reduce) {
    output.begin(lane);
    reduce(output);
  }

  void hold(std::size_t bytes, const char* what) {
    if (bytes > budget_.limit() / 2) {
      throw std::length_error(
          std::string("mapside: ") + what +
          format(" does not fit: it needs more than half of the memory limit of {} bytes",
                 {budget_.limit()}));
    }
    budget_.set_aside(bytes);
  }

  // `share` is the local part of the whole job's input.
  template <class K, class Take>
  auto sample(const Take& take, std::size_t size, std::size_t /*records*/, double share = 1) const {
    const auto part_of = [&](std::size_t whole) {
      return static_cast<std::size_t>(static_cast<double>(whole) * share);
    };
    const std::size_t limit = part_of(budget_.limit() / 16) + 4 * kibibyte;
    std::size_t bytes = 0;
    return take(part_of(size) + 1, [&](const K& key) {
      bytes += 2 * sizeof(K) + 32 + Codec::heap_bytes(key);
      if (bytes <= limit) return false;
      bytes /= 2;
      return true;
    });
  }

  void report(Stats& stats) const noexcept {
    stats.spilled_bytes = scratch_files_.bytes_written() + result_files_->bytes_written() +
                          group_files_->bytes_written();
  }

 protected:
  void limit_threads_for(std::size_t partitions) {
    control_.threads = smaller(control_.threads, budget_.max_workers_for(partitions));
  }

  // A lane with more keys is split again, although its table would fit.
  void split_lanes_above(std::size_t keys) noexcept { cached_keys_ = keys; }

 private:
  [[nodiscard]] bool has_spilled() const noexcept { return scratch_files_.bytes_written() != 0; }

  template <class Source>
  static std::size_t resident_bytes_of([[maybe_unused]] const Source& source) noexcept {
    if constexpr (requires { source.rows().metered_bytes(); }) {
      return source.rows().metered_bytes();
    } else {
      return 0;
    }
  }

  template <class Mapped>
  void spill_all(Mapped& input, std::size_t lanes) {
    ChainWriter writer(scratch_files_, budget_.block_bytes());
    for (std::size_t lane = 0; lane < lanes && input.stores.first() != nullptr; ++lane) {
      control_.check_cancelled();
      input.offloaded.append(lane, writer, input.stores);
    }
    input.stores.clear();
    input.offloaded.spill();
  }

  DiskSettings place_;
  Control control_;
  MemoryBudget budget_;
  SlabPool pool_;
  SpillFiles scratch_files_;                  // Shuffle, overflow and sort runs.
  std::shared_ptr<SpillFiles> result_files_;  // Rows.
  std::shared_ptr<SpillFiles> group_files_;   // The values of huge groups, to which rows refer.
  std::mutex oversize_mutex_;
  RowAllowance rows_;
  std::atomic<std::size_t> still_held_{0};
  std::size_t cached_keys_ = unbounded;
};

template <>
struct BackendFor<DiskSettings> : std::type_identity<DiskBackend> {};

}  // namespace detail
}  // namespace mapside
