// The Backend of OnDisk, on which the cluster's is built.
#pragma once

#include <cstddef>
#include <memory>
#include <mutex>
#include <stdexcept>
#include <string>
#include <type_traits>
#include <utility>

#include "../../streamed_group.hpp"
#include "../base/sizes.hpp"
#include "../engine/backend.hpp"
#include "../workers/parallel_for.hpp"
#include "block_spill.hpp"
#include "disk_settings.hpp"
#include "encoded_cell.hpp"
#include "memory_budget.hpp"
#include "sorted_runs.hpp"
#include "spilling_rows.hpp"

namespace mapside {

template <class K, class C, class P>
class Streamed;

namespace detail {

class DiskBackend : public Backend {
 public:
  static constexpr bool limited = true;
  static constexpr bool distributed = false;

  using Local = DiskBackend;
  using LocalPlace = DiskSettings;
  template <class T>
  using Cell = PortableCell<T>;
  template <class V>
  using Group = StreamedGroup<V>;
  template <class Record>
  using Runs = SortedRuns<Record>;
  template <class Row>
  using Storage = SpilledRows<Row>;
  template <class K, class C, class P>
  using Result = Streamed<K, C, P>;

  // The place must outlive it.
  template <class Where>
  explicit DiskBackend(const Where& place)
      : Backend(place, MemoryBudget::slab_bytes(place.memory_limit)),
        place_(DiskSettings::of(place)),
        budget(place.memory_limit),
        scratch_files(place_.directory, control.threads_for(SpillFiles::max_files)),
        result_files(std::make_shared<SpillFiles>(place_.directory, control.threads_for(2))),
        group_files_(std::make_shared<SpillFiles>(place_.directory, 1)),
        block_spill_(scratch_files, pool, sharing_most().block_bytes()) {
    spill = &block_spill_;
    context = &scratch_files;
  }

  virtual ~DiskBackend() = default;

  template <class Where, class Job>
  static auto session(const Where& place, const Job& job) {
    DiskBackend backend(place);
    return job(backend);
  }

  // The codec refuses a type when it is first instantiated for it. Naming it at an operation's
  // entry makes that happen near the user's line, where the compiler's report is short.
  template <class... Ts>
  static void require_storable() noexcept {
    (static_cast<void>(&Codec::encode<std::conditional_t<std::is_void_v<Ts>, Ignored, Ts>>), ...);
  }

  template <class Row, class... Args>
  MAPSIDE_ALWAYS_INLINE static void write_row(RowWriter& writer, Args&&... args) {
    static_cast<SpillingRowWriter&>(writer).write<Row>(std::forward<Args>(args)...);
  }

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
    const std::size_t usual = tuning.cached_lanes;
    const std::size_t wanted = bounded(
        bytes == unbounded ? 2 * usual : cache_sized_lanes(bytes, false), usual / 8, 4 * usual);
    return smaller(wanted, budget.max_lanes(control.threads));
  }

  // Before any record is read. An earlier result that is still in memory counts against the limit.
  template <class Plan, class... Fns>
  void begin_job(const Layout& /*layout*/, const auto& /*partitioner*/, const auto&... sources) {
    budget.set_aside((resident_bytes_of(sources) + ... + 0));
    constexpr bool flat =
        (TextKey<typename Plan::Key> || Scale::weightless<typename Plan::Key>) &&
        ((Scale::weightless<typename Fns::Value> && Scale::weightless<typename Fns::Combiner>) &&
         ...);
    control.threads = smaller(control.threads, budget.max_workers(!flat));
  }

  [[nodiscard]] ReadTerms read_terms() const noexcept override {
    return {.cancel = control.cancel, .longest_record = budget.longest_record(control.threads)};
  }

  MapLimits begin_map(std::size_t workers, std::size_t lanes, bool tables_own_memory) override {
    budget.share_among(workers);
    const MapLimits most = unlimited(workers, workers);
    return {.task_bytes = larger(smaller(budget.task_bytes(), most.task_bytes),
                                 lanes * tuning.smallest_block),
            .table_bytes =
                smaller(budget.table_bytes() / (tables_own_memory ? 4 : 2), most.table_bytes),
            .ceiling = budget.is_limited() ? budget.shuffle_bytes(tables_own_memory) : unbounded};
  }

  // Once anything is on disk the result will be too, and the reduce side gets all the memory.
  void end_map(Shuffle& shuffle) const {
    if (!has_spilled()) return;
    const Shuffle::Shape shape = shuffle.shape();
    detail::parallel_for(control, shape.lanes, shuffle.weight() / mebibyte,
                         [&](std::size_t lane) { shuffle.spill(shape.first_lane + lane); });
  }

  void begin_rows(std::size_t workers, const Shuffle* shuffle, const ObjectType& row) override {
    budget.share_among(workers);
    rows_on_disk_ = has_spilled();
    if (rows_on_disk_ || row.destroy != nullptr) pool.keep_spares(0);
    row_allowance.shuffle = shuffle;
    if (shuffle != nullptr) row_allowance.quarter = shuffle->weight() / Shelf::quarters + 1;
  }

  std::unique_ptr<RowWriter> new_row_writer(Worker worker, const ObjectType& row) override {
    return std::make_unique<SpillingRowWriter>(worker, pool, row, *result_files,
                                               budget.block_bytes(),
                                               rows_on_disk_ ? nullptr : &row_allowance);
  }

  // Moves to disk the values of any group in `combiner` that holds at least `threshold` bytes.
  template <class C>
  void offload(C& combiner, std::size_t threshold) const {
    GroupAccess::offload(combiner, threshold, group_files_, budget.block_bytes());
  }

  // Throws if so many bytes cannot be held whole.
  void hold(std::size_t bytes, const char* what) {
    if (bytes > budget.limit() / 2) {
      throw std::length_error(
          std::string("mapside: ") + what +
          format(" does not fit: it needs more than half of the memory limit of {} bytes",
                 {budget.limit()}));
    }
    budget.set_aside(bytes);
  }

  // take(size, too_heavy) samples the input. `share` is the local part of the whole job's.
  template <class K, class Take>
  auto sample(const Take& take, std::size_t size, std::size_t /*records*/, double share = 1) const {
    const auto part_of = [&](std::size_t whole) {
      return static_cast<std::size_t>(static_cast<double>(whole) * share);
    };
    const std::size_t limit = part_of(budget.limit() / 16) + 4 * kibibyte;
    std::size_t bytes = 0;
    return take(part_of(size) + 1, [&](const K& key) {
      bytes += 2 * sizeof(K) + 32 + Scale::weigh(key);
      if (bytes <= limit) return false;
      bytes /= 2;
      return true;
    });
  }

  void report(Stats& stats) const noexcept {
    stats.spilled_bytes = scratch_files.bytes_written() + result_files->bytes_written() +
                          group_files_->bytes_written();
  }

 private:
  DiskSettings place_;

 public:
  MemoryBudget budget;
  SpillFiles scratch_files;                  // The shuffle, overflow and sorted runs.
  std::shared_ptr<SpillFiles> result_files;  // Rows.
  RowAllowance row_allowance{budget};
  std::mutex oversize_mutex;
  std::size_t cached_keys = unbounded;  // A lane with more is split again, even if it would fit.

 protected:
  void limit_threads_for(std::size_t partitions) {
    control.threads = smaller(control.threads, budget.max_workers_for(partitions));
  }

 private:
  [[nodiscard]] bool has_spilled() const noexcept { return scratch_files.bytes_written() != 0; }

  // Settles how many workers there may be.
  const MemoryBudget& sharing_most() noexcept {
    control.threads = control.threads_for(budget.max_workers(false));
    budget.share_among(control.threads);
    return budget;
  }

  template <class Source>
  static std::size_t resident_bytes_of([[maybe_unused]] const Source& source) noexcept {
    if constexpr (requires { source.rows().metered_bytes(); }) {
      return source.rows().metered_bytes();
    } else {
      return 0;
    }
  }

  std::shared_ptr<SpillFiles> group_files_;  // The values of huge groups, to which rows refer.
  BlockSpill block_spill_;
  bool rows_on_disk_ = false;
};

template <>
struct BackendFor<DiskSettings> : std::type_identity<DiskBackend> {};

}  // namespace detail
}  // namespace mapside
