// Mapper: one worker of the map side, without the types. It runs tasks, and between windows of
// records it steers them to its table or past it.
//
// A key's records that pass the table come after one flush and before the next, so each key stays
// in input order. Of one task, only the policy carries over to another.
#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <utility>

#include "../base/attributes.hpp"
#include "../base/sizes.hpp"
#include "../base/tuning.hpp"
#include "../meta/function_ref.hpp"
#include "../shuffle/lane_writer.hpp"
#include "combine_policy.hpp"
#include "combine_table.hpp"
#include "map_schedule.hpp"
#include "meter.hpp"
#include "reading.hpp"

namespace mapside::detail {

// Moves a lane of the shuffle to the writer, with one combiner for each key.
using CombineLane = FunctionRef<void(std::size_t lane, LaneWriter& out)>;

class Mapper : public LaneWriter {
 public:
  enum class Route : std::uint8_t {
    scatter,
    table,
    range,  // To the dense table, by the key's number.
    codes,  // The same, by its code in a dictionary.
  };

  MAPSIDE_NOINLINE Mapper(Backend& backend, MapSchedule& schedule, const Router& routes,
                          Worker running, CombineLane combine_lane)
      : LaneWriter(backend.pool, routes.layout().lanes(), routes,
                   schedule.input.compacts || backend.spill != nullptr ? schedule.limits.task_bytes
                                                                       : unbounded,
                   backend.plain_layout.ranks > 1 ? nullptr : backend.context),
        worker(running),
        backend_(backend),
        schedule_(schedule),
        combine_lane_(combine_lane),
        keeps_table_(schedule.input.may_keep_table && schedule.slices == 1 &&
                     routes.knows_partition()),
        mode_(schedule.input.entry_bytes == 0 ? Combining::off
              : schedule.input.combine        ? Combining::on
              : keeps_table_                  ? Combining::until_first_flush
                                              : Combining::off),
        // A table that can never be flushed again must not outgrow the cache.
        most_keys_(smaller(keys_within(schedule.limits.table_bytes, schedule.input.entry_bytes),
                           mode_ == Combining::on ? unbounded : tuning.cached_keys)) {
    lent = schedule.input.lent;
  }

  MAPSIDE_NOINLINE ~Mapper() override = default;

  MAPSIDE_UNTYPED void run(ReadSlice read) {
    while (begin_task()) {
      for (bool cut = false; !cut;) {
        const std::size_t wanted = larger(plan_.items - report_.items, 1);
        // Such items count as progress only when their slice ends.
        const bool in_steps = schedule_.threads == 1 && !schedule_.input.size.counts_records;
        read(in_steps ? smaller(wanted, 64) : wanted,
             [&](std::size_t items) { cut = took(wanted, items); });
      }
      end_task();
    }
  }

  // The steps of run, for records that are pushed. Returns false once the map phase is over.
  MAPSIDE_UNTYPED bool begin_task() {
    if (!schedule_.begin_task(Compact{*this}, CombinePolicy(mode_, most_keys_), task_, plan_))
      return false;
    report_ = {.policy = plan_.policy};
    report_.policy.begin_task(plan_.horizon, keeps_table_);
    in_window_ = strays = windows_ = keys_before_ = flushed_keys_ = 0;
    handed_in_ = false;
    route = Route::scatter;
    steer(true);
    return true;
  }

  // Returns whether the task has all its items.
  MAPSIDE_UNTYPED bool took(std::size_t wanted, std::size_t items) {
    schedule_.count_slice(wanted, items);
    report_.items += items;
    if (items != 0 && items < wanted && plan_.exact) return false;
    schedule_.end_cut();
    return true;
  }

  MAPSIDE_UNTYPED void end_task() {
    count_records();
    // What the task found out is handed on as it was before the last flush.
    const TaskReport report = report_;
    if (keeps_table_ && !holds_blocks() && !handed_in_) {
      if (route == Route::range || route == Route::codes) leave_dense();
    } else if (keys() != 0) {
      flush_table();
    }
    schedule_.end_task(task_, *this, report, keys());
  }

  MAPSIDE_UNTYPED void review() {
    count_records();
    CombinePolicy& policy = report_.policy;
    bool flushes = false;
    if (route != Route::scatter) {
      flushes = keys() >= most_keys_ + dense_cells_;
      if (meter.wants_weighing()) {
        const TableWeight weight = weigh();
        const bool is_full = meter.weighed(weight.total(), keys());
        policy.weighed(keys(), weight, is_full, meter.budget(),
                       schedule_.slices != 0 ? schedule_.slices : schedule_.threads);
        flushes = flushes || is_full || !policy.combining();
      }
    }
    if (in_window_ == tuning.window) {
      if (!flushes) review_range();
      const std::size_t inserted = flushed_keys_ + keys();
      flushes = policy.review({keys(), inserted - keys_before_, dense_cells_}) || flushes;
      keys_before_ = inserted;
      in_window_ = strays = 0;
    }
    if (flushes) flush();
    steer(false);
  }

  void end_items(std::size_t items) const { worker.advance(items); }

  Route route = Route::scatter;
  Meter meter;
  std::size_t strays = 0;  // Records of this window that the dense table had no cell for.
  const Worker worker;

 protected:
  MAPSIDE_UNTYPED void flush() {
    note(RarePath::flush);
    flushed_keys_ += keys();
    if (keys() != 0) flush_table();
    report_.policy.flushed();
    dense_cells_ = 0;
    if (route != Route::scatter) route = Route::table;
    reset_meter();
  }

  // The most cells that a dense table of this kind may have, or 0.
  [[nodiscard]] std::size_t most_cells(std::size_t bytes_per_cell) const noexcept {
    return mode_ == Combining::on ? schedule_.limits.table_bytes / bytes_per_cell : 0;
  }

  std::size_t dense_cells_ = 0;

 private:
  struct Compact {
    void operator()(std::size_t lane) const { mapper.compact(lane); }
    Mapper& mapper;
  };

  // What a mapper with a table does with it.
  virtual void prepare_table(std::size_t /*most_keys*/, std::size_t /*records*/) {}
  [[nodiscard]] virtual std::size_t keys() const noexcept { return 0; }
  [[nodiscard]] virtual bool combiners_grow() const noexcept { return false; }
  [[nodiscard]] virtual TableWeight weigh() const { return {}; }
  virtual void flush_table() {}
  // Moves the keys to an array of at most `cells`, if they fit one. Returns its size, or 0.
  virtual std::size_t enter_dense(std::size_t /*cells*/) { return 0; }
  virtual void leave_dense() {}

  void on_full() override {
    note(RarePath::hand_in);
    handed_in_ = true;
    schedule_.hand_in(Compact{*this}, task_, *this);
    if (is_writing(value_kind())) begin_scatter();
  }

  [[nodiscard]] ItemKind value_kind() const noexcept {
    return schedule_.input.index == 0 ? ItemKind::value : ItemKind::second_value;
  }

  // Eight blocks for each lane keep their unused ends small.
  MAPSIDE_UNTYPED void begin_scatter() {
    const std::size_t planned = plan_.records == unbounded ? 0 : plan_.records;
    const std::size_t records =
        planned > report_.records ? planned - report_.records : report_.records;
    begin(value_kind(), schedule_.input.value_item, records, 8 * router.layout().lanes());
  }

  MAPSIDE_UNTYPED void count_records() {
    const std::size_t records = meter.take_records();
    in_window_ += records;
    report_.records += records;
    worker.advance(schedule_.input.size.counts_records ? records : 0);
    // Items of unknown size start no thread until they have shown that they are worth it.
    if (!schedule_.input.size.counts_records &&
        (all_records_ += records) > tuning.records_per_thread)
      worker.crew().start_helpers();
  }

  // Without a limit, a late weighing does little harm, and one for each record would be slow.
  void reset_meter() noexcept {
    meter.reset(mode_ == Combining::on && report_.policy.combining() ? schedule_.limits.table_bytes
                                                                     : unbounded,
                !combiners_grow()           ? 0
                : backend_.spill != nullptr ? 1
                                            : 32);
  }

  MAPSIDE_UNTYPED void steer(bool is_start) {
    if (report_.policy.combining() && route == Route::scatter) {
      if (!is_start) note(RarePath::resume);
      route = Route::table;
      dense_cells_ = 0;
      prepare_table(most_keys_, plan_.records);
      reset_meter();
    } else if (!report_.policy.combining() && (is_start || route != Route::scatter)) {
      if (!is_start) note(RarePath::bypass);
      route = Route::scatter;
      dense_cells_ = 0;
      begin_scatter();
      reset_meter();
    }
    meter.review_within(tuning.window - in_window_);
  }

  // Moves to the dense table when the keys so far lie close together, and back when they stray.
  // Looking costs a pass over the table, so it is done after 1, 4, 16 ... windows.
  void review_range() {
    if (route == Route::range && strays > tuning.window / 8) {
      note(RarePath::leave_dense);
      if (keys() >= most_keys_) return flush();
      leave_dense();
      dense_cells_ = 0;
      route = Route::table;
    } else if (route == Route::table && std::has_single_bit(++windows_) &&
               std::countr_zero(windows_) % 2 == 0) {
      dense_cells_ = enter_dense(smaller(report_.policy.remaining() / 2, 64 * report_.records));
      if (dense_cells_ == 0) return;
      note(RarePath::dense);
      route = Route::range;
    }
  }

  MAPSIDE_UNTYPED void compact(std::size_t lane) {
    if (!folded_) {
      folded_ = std::make_unique<LaneWriter>(backend_.pool, router.layout().lanes(), Router(),
                                             unbounded, context);
    }
    folded_->router = Router::into(lane);
    combine_lane_(lane, *folded_);
    folded_->hand_over([&](std::size_t /*lane*/, BlockList& blocks) {
      schedule_.shuffle.append(lane, schedule_.input.index, blocks);
    });
  }

  Backend& backend_;
  MapSchedule& schedule_;
  CombineLane combine_lane_;
  std::unique_ptr<LaneWriter> folded_;
  const bool keeps_table_;
  const Combining mode_;
  const std::size_t most_keys_;
  std::size_t all_records_ = 0;

  std::size_t task_ = 0;
  TaskPlan plan_;
  TaskReport report_;
  bool handed_in_ = false;
  std::size_t in_window_ = 0;
  std::size_t windows_ = 0;       // Through the hash table.
  std::size_t flushed_keys_ = 0;  // With those in the table, all that the task has inserted,
  std::size_t keys_before_ = 0;   // and how many that was when the window began.
};

}  // namespace mapside::detail
