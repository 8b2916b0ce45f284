// MapSchedule: hands out one input's map tasks, puts their stores in order, and folds them in
// waves.
//
// Tasks are cut by position, run in any order, and hand in their output as stores. A store joins
// the wave only after all those before it, and only between folds, so the stores in each fold do
// not depend on timing. Timing decides only who waits: when too much is queued behind an unfinished
// task or a fold, workers help with the fold or pause. The earliest task never has to wait for a
// later one, and it is always running.
#pragma once

#include <cstddef>
#include <cstdint>
#include <utility>

#include "../base/array.hpp"
#include "../base/attributes.hpp"
#include "../base/crew.hpp"
#include "../base/function_ref.hpp"
#include "../base/lifetime.hpp"
#include "../base/sizes.hpp"
#include "lane_blocks.hpp"
#include "task_planner.hpp"
#include "wave_policy.hpp"

namespace mapside::detail {

class MapSchedule : Pinned {
 public:
  // The typed work of one worker.
  class Folder {
   public:
    // Moves the lane from `wave` to `output`, which it makes if that is empty, or to the disk.
    // Returns the bytes of the items that it read.
    virtual std::size_t fold(FoldKind kind, std::size_t lane, const StoreList& wave,
                             StoreList& output) = 0;

   protected:
    ~Folder() = default;
  };

  MAPSIDE_NOINLINE MapSchedule(Crew& crew, const TaskShape& shape, const WaveLimits& limits,
                               std::size_t lanes)
      : crew_(&crew),
        planner_(shape),
        policy_(limits),
        lanes_(lanes),
        sampled_lanes_((lanes + 255) / 256),
        most_queued_(limits.folds() ? limits.store_bytes * (shape.threads / 4 + 2) : unbounded),
        tasks_(Array<Task>::zeroed(shape.threads == 1 ? 1 : planner_.lag())),
        outputs_(Array<StoreList>::zeroed(shape.threads)) {}

  MAPSIDE_NOINLINE ~MapSchedule() = default;

  // Calls take(plan), which cuts the task from the input and returns its number of items.
  // Returns false once all tasks and folds are done.
  MAPSIDE_NOINLINE bool begin_task(Worker worker, Folder& folder, std::size_t& task,
                                   FunctionRef<std::size_t(const TaskPlan&)> take) {
    Crew::Lock held = crew_->lock();
    for (;;) {
      if (help_fold(worker, folder, held)) continue;
      if (exhausted_ && head_ == cut_ && fold_ == FoldKind::none) {
        start_fold(policy_.on_end(resident_));
        if (fold_ == FoldKind::none) return false;
      } else if (exhausted_ || cutting_ || queued_ > most_queued_ ||
                 head_ < planner_.reports_before(cut_)) {
        crew_->wait(held);
      } else {
        for (; learned_ < planner_.reports_before(cut_); ++learned_)
          planner_.learn(slot(learned_).report);
        const TaskPlan plan = planner_.next();
        cutting_ = true;
        held.unlock();
        const std::size_t items = take(plan);
        held.lock();
        cutting_ = false;
        exhausted_ = items == 0;
        crew_->notify();
        if (exhausted_) continue;
        task = cut_++;
        slot(task).done = false;
        return true;
      }
    }
  }

  // Takes ownership of the next part of a task's output, and returns when it may produce more.
  MAPSIDE_NOINLINE void hand_in(Worker worker, Folder& folder, std::size_t task,
                                LaneBlocks* store) {
    Crew::Lock held = crew_->lock();
    enqueue(task, store);
    for (;;) {
      if (help_fold(worker, folder, held)) continue;
      if (queued_ <= most_queued_ || (task == head_ && fold_ == FoldKind::none)) return;
      crew_->wait(held);
    }
  }

  // `store` may be null.
  MAPSIDE_NOINLINE void end_task(std::size_t task, LaneBlocks* store, const TaskReport& report) {
    const Crew::Lock held = crew_->lock();
    slot(task).report = report;
    slot(task).done = true;
    enqueue(task, store);
  }

  // All output that was not spilled, once begin_task has returned false.
  [[nodiscard]] StoreList& stores() noexcept { return wave_; }

 private:
  struct Task {
    StoreList stores;
    TaskReport report;
    bool done = false;
  };

  Task& slot(std::size_t task) noexcept { return tasks_[task % tasks_.size()]; }

  MAPSIDE_NOINLINE void enqueue(std::size_t task, LaneBlocks* store) noexcept {
    if (store != nullptr) {
      queued_ += store->weight;
      slot(task).stores.append(store);
    }
    admit();
  }

  MAPSIDE_NOINLINE void admit() noexcept {
    while (fold_ == FoldKind::none && head_ != cut_) {
      Task& task = slot(head_);
      if (task.stores.first() != nullptr) {
        LaneBlocks* const store = task.stores.take_first();
        queued_ -= store->weight;
        resident_ += store->weight;
        wave_.append(store);
        start_fold(policy_.on_growth(resident_));
      } else if (task.done) {
        ++head_;
      } else {
        break;
      }
    }
    crew_->notify();
  }

  MAPSIDE_NOINLINE void start_fold(FoldKind kind) noexcept {
    fold_ = kind;
    next_lane_ = folded_bytes_ = 0;
    unfolded_ = end_lane_ = kind == FoldKind::none     ? 0
                            : kind == FoldKind::sample ? sampled_lanes_
                                                       : lanes_;
    if (kind != FoldKind::none) bands_.reset(lanes_);
    if (policy_.limits().returns_heap && (kind == FoldKind::compact || kind == FoldKind::spill)) {
      for (const LaneBlocks* store = wave_.first(); store != nullptr; store = store->next_store)
        folded_heap_ += store->owned_bytes();
      returns_heap_ = folded_heap_ > 8 * mebibyte;
      if (returns_heap_) folded_heap_ = 0;
    }
    crew_->notify();
  }

  MAPSIDE_NOINLINE bool help_fold(Worker worker, Folder& folder, Crew::Lock& held) {
    if (next_lane_ == end_lane_) return false;
    const std::size_t lane = next_lane_++;
    const FoldKind kind = fold_;
    held.unlock();
    const std::size_t bytes = folder.fold(kind, lane, wave_, outputs_[worker.index()]);
    if (std::size_t band = 0; kind != FoldKind::sample && bands_.finish(lane, band)) {
      wave_.release_band(band);
      if (returns_heap_) return_freed_heap();
    }
    held.lock();
    folded_bytes_ += bytes;
    if (--unfolded_ == 0) end_fold();
    return true;
  }

  // The outputs have no lane in common, so their order does not matter.
  MAPSIDE_NOINLINE void end_fold() noexcept {
    StoreList folded;
    for (StoreList& output : outputs_) folded.append(output);
    const std::size_t weight = folded.weight();
    FoldKind next = FoldKind::none;
    if (fold_ == FoldKind::sample) {
      // Lanes may be uneven in their keys or in their records, so the lower estimate counts.
      const double by_bytes =
          static_cast<double>(resident_) / static_cast<double>(folded_bytes_ + 1);
      const double by_lanes = static_cast<double>(lanes_) / static_cast<double>(sampled_lanes_);
      const double estimate =
          static_cast<double>(weight) * (by_bytes < by_lanes ? by_bytes : by_lanes);
      next = policy_.after_sample(resident_, estimate < static_cast<double>(resident_)
                                                 ? static_cast<std::size_t>(estimate)
                                                 : resident_);
      resident_ += weight - smaller(weight, folded_bytes_);
      folded.append(wave_);
    } else {
      wave_.clear();
      resident_ = weight;
      if (fold_ == FoldKind::compact) {
        next = policy_.after_compaction(resident_);
      } else {
        policy_.after_spill();
      }
    }
    wave_.append(folded);
    start_fold(next);
    admit();
  }

  Crew* crew_;
  TaskPlanner planner_;
  WavePolicy policy_;
  std::size_t lanes_;
  std::size_t sampled_lanes_;
  std::size_t most_queued_;

  Array<Task> tasks_;        // A ring.
  std::size_t cut_ = 0;      // Tasks begun.
  std::size_t head_ = 0;     // Tasks whose stores have all joined the wave.
  std::size_t learned_ = 0;  // Tasks whose reports the planner has seen.
  std::size_t queued_ = 0;   // The weight of the stores that have yet to join it.
  bool cutting_ = false;
  bool exhausted_ = false;

  StoreList wave_;
  std::size_t resident_ = 0;
  FoldKind fold_ = FoldKind::none;
  std::size_t next_lane_ = 0;
  std::size_t end_lane_ = 0;
  std::size_t unfolded_ = 0;
  std::size_t folded_bytes_ = 0;
  std::size_t folded_heap_ = 0;  // Since the heap was last returned.
  bool returns_heap_ = false;
  BandCounter bands_;
  Array<StoreList> outputs_;  // By worker.
};

}  // namespace mapside::detail
