// MapSchedule: hands out one input's map tasks, and puts their blocks into the shuffle in order.
//
// Tasks are cut by position and run in any order. A task's blocks join the shuffle only after all
// those before them, and only between folds, so what each fold sees does not depend on timing.
// Timing decides only who waits: when too much is queued behind an unfinished task or a fold,
// workers help with the fold or pause. The earliest task is always running, and never waits for a
// later one.
#pragma once

#include <cstddef>
#include <cstdint>
#include <utility>

#include "../alloc/array.hpp"
#include "../base/attributes.hpp"
#include "../base/lifetime.hpp"
#include "../base/sizes.hpp"
#include "../meta/function_ref.hpp"
#include "../shuffle/lane_writer.hpp"
#include "../shuffle/shuffle.hpp"
#include "../workers/crew.hpp"
#include "backend.hpp"
#include "fold_policy.hpp"
#include "reading.hpp"
#include "task_size.hpp"

namespace mapside::detail {

// What is known of an input before it is read.
struct MapInput {
  std::size_t index = 0;  // Among the operation's.
  SourceSize size = {};
  ObjectType value_item = {};
  bool combine = false;  // The user's choice.
  Lending lent = {};
  bool compacts = false;  // Whether combining a lane could make it smaller.

  // Of the map side's table, if it has one.
  std::size_t entry_bytes = 0;
  bool table_owns_memory = false;
  bool may_keep_table = false;
};

// Combines one lane of the shuffle, in place.
using CompactLane = FunctionRef<void(std::size_t)>;

class MapSchedule : Pinned {
 public:
  MAPSIDE_NOINLINE MapSchedule(Backend& backend, Shuffle& target, const MapInput& described)
      : input(described),
        shuffle(target),
        threads(threads_for(backend, input)),
        slices(backend.slices != 0 ? smaller(backend.slices, larger(input.size.items, 1))
               : threads == 1      ? 1
                                   : 0),
        limits(backend.begin_map(threads, shuffle.shape().lanes, input.table_owns_memory)),
        crew(backend.control, Progress::Phase::map, input.size.known_items()),
        sends_(backend.plain_layout.ranks > 1),
        // Only the first rank's records come first, so only combining that was asked for may merge.
        folds_(input.compacts && (input.combine || !sends_), input.value_item.destroy != nullptr,
               limits.ceiling),
        tally_(input.size.items),
        tasks_(Array<Task>::zeroed(threads == 1 ? 1 : tasks_in_flight * threads)) {}

  MAPSIDE_NOINLINE ~MapSchedule() = default;

  // Returns false once all tasks and folds are done. Otherwise the caller has the source to itself,
  // until it calls end_cut.
  MAPSIDE_UNTYPED bool begin_task(CompactLane compact, const CombinePolicy& fresh,
                                  std::size_t& task, TaskPlan& plan) {
    Crew::Lock held = crew.lock();
    for (;;) {
      if (help_fold(compact, held)) continue;
      const bool ended = !cutting_ && tally_.ended();
      if (ended && head_ == cut_ && fold_ == FoldKind::none) {
        if (!std::exchange(sends_, false)) return false;
        start_fold(folds_.before_sending());
      } else if (ended || cutting_ || queued_ > most_queued() ||
                 (cut_ >= threads && head_ <= awaited_task())) {
        crew.wait(held);
      } else {
        plan = next_plan(fresh);
        task = cut_++;
        slot(task).done = false;
        cutting_ = true;
        return true;
      }
    }
  }

  // For each slice that the task takes, before end_cut.
  void count_slice(std::size_t asked, std::size_t given) noexcept { tally_.count(asked, given); }

  MAPSIDE_UNTYPED void end_cut() {
    const Crew::Lock held = crew.lock();
    cutting_ = false;
    crew.notify();
  }

  // Takes the writer's blocks, and returns when the task may produce more.
  MAPSIDE_UNTYPED void hand_in(CompactLane compact, std::size_t task, LaneWriter& writer) {
    writer.seal();
    Crew::Lock held = crew.lock();
    enqueue(task, writer);
    for (;;) {
      if (help_fold(compact, held)) continue;
      writer.keeps_others_waiting = task == head_ && threads > 1;
      if (queued_ <= most_queued() || (task == head_ && fold_ == FoldKind::none)) return;
      crew.wait(held);
    }
  }

  // `kept` is the number of keys that stay in the task's table.
  MAPSIDE_UNTYPED void end_task(std::size_t task, LaneWriter& writer, const TaskReport& report,
                                std::size_t kept) {
    writer.seal();
    const Crew::Lock held = crew.lock();
    records_ += report.records;
    items_ += kept;
    writer.keeps_others_waiting = false;
    slot(task).report = report;
    slot(task).report.owned_bytes = writer.take_owned_bytes();
    slot(task).done = true;
    enqueue(task, writer);
  }

  // After the last task. Returns the records or combiners that left the map side.
  [[nodiscard]] MAPSIDE_UNTYPED std::size_t finish() const {
    tally_.check();
    if (head_ != cut_ || queued_ != 0)
      fail<std::logic_error>("mapside: internal error: a task's records never reached the shuffle");
    return input.combine ? static_cast<std::size_t>(items_) : records_;
  }

  const MapInput input;
  Shuffle& shuffle;
  const std::size_t threads;
  const std::size_t slices;  // The number of tasks, or 0 if their lengths are planned.
  const MapLimits limits;
  Crew crew;

 private:
  struct LaneBlocks {
    std::size_t lane;
    BlockList blocks;
  };

  struct Task {
    Array<LaneBlocks> queue;
    std::size_t admitted = 0;
    TaskReport report;
    bool done = false;
  };

  // A second thread also costs the job its kept table. So unasked, it must have more work than
  // usual, and far more if it would shuffle every record and not only the keys.
  static std::size_t threads_for(const Backend& backend, const MapInput& input) noexcept {
    if (backend.control.threads == 0 && input.size.counts_records && input.may_keep_table &&
        input.size.useful_threads() < (input.combine ? 4U : 16U))
      return 1;
    return backend.control.threads_for(
        smaller(input.size.useful_threads(), backend.slices == 0 ? unbounded : backend.slices));
  }

  Task& slot(std::size_t task) noexcept { return tasks_[task % tasks_.size()]; }
  [[nodiscard]] std::size_t awaited_task() const noexcept {
    return threads == 1 ? cut_ - 1 : earlier_task(cut_, threads);
  }

  [[nodiscard]] std::size_t most_queued() const noexcept {
    return folds_.ever_folds() ? limits.task_bytes * (threads / 4 + 2) : unbounded;
  }

  TaskPlan next_plan(const CombinePolicy& fresh) noexcept {
    if (slices != 0) {
      // The last slice asks for everything, and so hears the source say that it has ended.
      const std::size_t items = slices == 1 ? input.size.items
                                            : cut_point(cut_ + 1, input.size.items, slices) -
                                                  cut_point(cut_, input.size.items, slices);
      const std::size_t records = input.size.counts_records ? items : unbounded;
      return {cut_ + 1 >= slices ? unbounded : items, true, records, records, fresh};
    }
    const TaskReport* const earlier = cut_ < threads ? nullptr : &slot(awaited_task()).report;
    const TaskShape shape{
        input.size.items == unbounded ? unbounded : (input.size.items - 1) / threads + 1,
        input.size.counts_records, input.value_item.destroy != nullptr,
        folds_.ever_folds() ? records_within(limits.task_bytes, input.value_item.size, earlier)
                            : tuning.window * larger(shuffle.shape().lanes, 4),
        input.size.limits_slices};
    return plan_task(shape, earlier, fresh);
  }

  MAPSIDE_UNTYPED void enqueue(std::size_t task, LaneWriter& writer) {
    writer.hand_over([&](std::size_t lane, BlockList& blocks) {
      const BlockList& queued = slot(task).queue.push_back({lane, std::move(blocks)}).blocks;
      queued_ += queued.weight;
      items_ += queued.items;
    });
    admit();
  }

  MAPSIDE_UNTYPED void admit() {
    while (fold_ == FoldKind::none && head_ != cut_) {
      Task& task = slot(head_);
      if (task.admitted != task.queue.size()) {
        LaneBlocks& next = task.queue[task.admitted++];
        queued_ -= next.blocks.weight;
        shuffle.append(next.lane, input.index, next.blocks);
        start_fold(folds_.on_growth(shuffle.weight()));
        continue;
      }
      task.queue.clear();
      task.admitted = 0;
      if (!task.done) break;
      ++head_;
    }
    crew.notify();
  }

  [[nodiscard]] std::size_t weight_of(std::size_t lane) const noexcept {
    const Shuffle::Part* const part = shuffle.part(lane, input.index);
    return part == nullptr ? 0 : part->resident.weight;
  }

  MAPSIDE_UNTYPED void start_fold(FoldKind fold) {
    fold_ = fold;
    if (fold == FoldKind::none) return;
    if (fold != FoldKind::sample)
      note(fold == FoldKind::spill ? RarePath::spill : RarePath::compact);
    const std::size_t lanes = shuffle.shape().lanes;
    next_lane_ = 0;
    while (fold == FoldKind::sample && next_lane_ + 1 < lanes && weight_of(next_lane_) == 0)
      ++next_lane_;
    end_lane_ = fold == FoldKind::sample ? smaller(next_lane_ + (lanes + 255) / 256, lanes) : lanes;
    unfolded_ = end_lane_ - next_lane_;
    weight_before_ = weight_after_ = 0;
    crew.notify();
  }

  MAPSIDE_UNTYPED bool help_fold(CompactLane compact, Crew::Lock& held) {
    if (next_lane_ == end_lane_) return false;
    const std::size_t lane = next_lane_++;
    const FoldKind fold = fold_;
    held.unlock();

    const std::size_t before = weight_of(lane);
    // With map-side combine off, a key's later values must not be merged before its first.
    if (fold != FoldKind::spill && before != 0 &&
        (input.combine || shuffle.part(lane, input.index)->spilled == 0))
      compact(lane);
    const std::size_t after = weight_of(lane);
    // Combiners may be larger than their values, and then lanes must not all grow at once.
    const bool grew = limits.ceiling != unbounded && fold == FoldKind::compact &&
                      after > before + limits.ceiling / 8 / shuffle.shape().lanes;
    if (fold == FoldKind::spill || grew) shuffle.spill(lane);

    held.lock();
    weight_before_ += before;
    weight_after_ += after;
    if (--unfolded_ == 0) end_fold();
    return true;
  }

  void end_fold() {
    FoldKind next = FoldKind::none;
    if (fold_ == FoldKind::sample) {
      // Lanes may be uneven in their keys or in their records, so the lower estimate counts.
      const std::size_t weight = shuffle.weight() + weight_before_ - weight_after_;
      const double by_weight =
          static_cast<double>(weight) / static_cast<double>(weight_before_ + 1);
      const auto by_lanes = static_cast<double>(smaller(shuffle.shape().lanes, 256));
      const double compacted =
          static_cast<double>(weight_after_) * (by_weight < by_lanes ? by_weight : by_lanes);
      next = folds_.after_sample(weight, compacted < static_cast<double>(weight)
                                             ? static_cast<std::size_t>(compacted)
                                             : weight);
    } else if (fold_ == FoldKind::compact) {
      next = folds_.after_compaction(shuffle.weight());
    }
    start_fold(next);
    admit();
  }

  bool sends_;
  FoldPolicy folds_;
  Tally tally_;  // The cutting task's alone.

  Array<Task> tasks_;       // A ring.
  std::size_t cut_ = 0;     // Tasks begun.
  std::size_t head_ = 0;    // Tasks whose blocks have all joined the shuffle.
  std::size_t queued_ = 0;  // The weight of the blocks that have yet to join it.
  bool cutting_ = false;
  std::size_t records_ = 0;
  std::uint64_t items_ = 0;

  FoldKind fold_ = FoldKind::none;
  std::size_t next_lane_ = 0;
  std::size_t end_lane_ = 0;
  std::size_t unfolded_ = 0;
  std::size_t weight_before_ = 0;
  std::size_t weight_after_ = 0;
};

}  // namespace mapside::detail
