// The backend of OnDisk, on which the cluster's is built. backend.hpp describes the members.
#pragma once

#include <cstddef>
#include <memory>
#include <mutex>
#include <utility>

#include "../../streamed_group.hpp"
#include "../base/lifetime.hpp"
#include "../base/sizes.hpp"
#include "../base/traits.hpp"
#include "../engine/backend.hpp"
#include "disk_place.hpp"
#include "memory_budget.hpp"
#include "spilling_combiner.hpp"
#include "spilling_rows.hpp"
#include "spilling_sorter.hpp"
#include "spilling_store.hpp"
#include "table_meter.hpp"

namespace mapside {

template <class K, class C, class P>
class Streamed;

namespace detail {

template <>
inline constexpr bool is_place<OnDisk> = true;

template <>
class Backend<OnDisk> : Pinned {
 public:
  static constexpr bool metered = true;
  static constexpr bool distributed = false;

  template <class K, class V, class C>
  using Store = SpillingStore<K, V, C>;
  template <class K, class V, class C>
  using Meter = MeterFor<K, V, C>;
  template <class Plan>
  using Combiner = SpillingCombiner<Plan, Backend>;
  template <class Plan>
  using Sorter = SpillingSorter<Plan, Backend>;
  template <class S>
  using Inbox = Ignored;
  template <class V>
  using Group = StreamedGroup<V>;
  template <class Row>
  using Writer = SpillingRowWriter<Row>;
  template <class Row>
  using Storage = SpilledRows<Row>;
  template <class K, class C, class P>
  using Result = Streamed<K, C, P>;
  using LocalPlace = OnDisk;

  explicit Backend(OnDisk place)
      : place_(std::move(place)),
        control_(place_),
        budget_(place_.memory_limit),
        scratch_files_(place_.directory.string(), control_.threads_for(SpillFiles::max_files)),
        result_files_(
            std::make_shared<SpillFiles>(place_.directory.string(), control_.threads_for(2))),
        group_files_(std::make_shared<SpillFiles>(place_.directory.string(), 1)) {
    control_.threads = control_.threads_for(budget_.max_workers());
  }

  template <class Job>
  static auto session(const OnDisk& place, const Job& job) {
    Backend backend(place);
    return job(backend);
  }

  static std::size_t ranks_of(const OnDisk& /*place*/) noexcept { return 1; }
  static constexpr std::size_t rank() noexcept { return 0; }
  static constexpr std::size_t ranks() noexcept { return 1; }
  static constexpr std::size_t slices() noexcept { return 0; }

  [[nodiscard]] const Control& control() const noexcept { return control_; }
  [[nodiscard]] const MemoryBudget& budget() const noexcept { return budget_; }
  [[nodiscard]] std::size_t slab_limit() const noexcept { return budget_.slab_bytes(); }
  [[nodiscard]] std::size_t store_limit() const noexcept { return budget_.store_bytes(); }
  [[nodiscard]] std::size_t row_limit() const noexcept { return row_limit_; }
  [[nodiscard]] SpillFiles& scratch_files() noexcept { return scratch_files_; }
  [[nodiscard]] const std::shared_ptr<SpillFiles>& result_files() const noexcept {
    return result_files_;
  }
  [[nodiscard]] const std::shared_ptr<SpillFiles>& group_files() const noexcept {
    return group_files_;
  }
  [[nodiscard]] std::mutex& oversize_mutex() noexcept { return oversize_mutex_; }

  [[nodiscard]] OnDisk local_place() const {
    return {.memory_limit = place_.memory_limit,
            .directory = place_.directory,
            .threads = place_.threads};
  }

  void set_aside(std::size_t bytes) noexcept { budget_.set_aside(bytes); }

  // Records may own far more than `bytes`, so even a small input gets several lanes.
  std::size_t lanes_for(std::size_t bytes, std::size_t partitions) {
    limit_threads_for(partitions);
    const std::size_t wanted =
        bytes == unbounded ? 1024 : larger(Backend<InMemory>::lanes_for(bytes, partitions), 32);
    return smaller(wanted, budget_.max_lanes(control_.threads));
  }

  void begin_map(std::size_t workers, std::size_t inputs) noexcept {
    budget_.share_among(workers);
    budget_.set_inputs(inputs);
  }

  template <class M>
  [[nodiscard]] M make_meter() const noexcept {
    return M(budget_.table_bytes());
  }

  template <class S>
  std::size_t make_room(S& store) const {
    if (store.bytes() > store_limit() / 4 * 3) store.spill(true);
    return store_limit();
  }

  // Once anything is on disk the result will be too, and the reduce side gets all the memory.
  template <class... Sides>
  void settle(Sides&... sides) {
    if (!has_spilled()) return;
    (sides.spill_all(), ...);
  }

  void begin_reduce(std::size_t workers, std::size_t resident_bytes) noexcept {
    budget_.share_among(workers);
    row_limit_ = has_spilled() ? 0 : budget_.row_bytes(resident_bytes);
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

 private:
  [[nodiscard]] bool has_spilled() const noexcept { return scratch_files_.bytes_written() != 0; }

  OnDisk place_;
  Control control_;
  MemoryBudget budget_;
  SpillFiles scratch_files_;                  // Shuffle, overflow and sort runs.
  std::shared_ptr<SpillFiles> result_files_;  // Rows.
  std::shared_ptr<SpillFiles> group_files_;   // The values of huge groups, to which rows refer.
  std::mutex oversize_mutex_;
  std::size_t row_limit_ = 0;
};

}  // namespace detail
}  // namespace mapside
