// How many of the input's items a map task gets.
//
// Short tasks keep all threads busy, but each flushes its table, so one that combines must be long
// beside that table. The length follows from the counts of one earlier task, which is chosen by
// position, so timing has no say. Every length gives the same records, and none is 0.
#pragma once

#include <cstddef>
#include <cstdint>

#include "../base/attributes.hpp"
#include "../base/sizes.hpp"
#include "../base/tuning.hpp"
#include "combine_policy.hpp"

namespace mapside::detail {

struct TaskPlan {
  std::size_t items = 1;
  bool exact = false;               // It reads on until it has so many, or the input ends.
  std::size_t records = unbounded;  // Expected.
  std::size_t horizon = unbounded;  // For CombinePolicy::begin_task.
  CombinePolicy policy = {};
};

struct TaskReport {
  std::size_t items = 0;
  std::size_t records = 0;
  std::uint64_t owned_bytes = 0;  // Of what it shuffled, beyond the items themselves.
  CombinePolicy policy = {};
};

struct TaskShape {
  std::size_t share = unbounded;  // One thread's even share of the items.
  bool counts_records = true;
  bool items_own_memory = false;
  std::size_t scatter_records = 0;  // What a task that does not combine should have.
  bool limits_slices = false;
};

// Tasks that may be cut and not yet finished, for each thread.
inline constexpr std::size_t tasks_in_flight = 4;

// The task whose report `task` waits for. The first round has none, and the next two follow it
// closely, since they are what finds the lengths.
inline std::size_t earlier_task(std::size_t task, std::size_t threads) noexcept {
  return larger(smaller(task - threads, 2 * threads - 1),
                task - smaller(task, tasks_in_flight * threads));
}

// How many records like those of `earlier`, which may be null, fit in a task's blocks. A longer
// task would wait for those before it, and its thread's heap would grow to hold a whole shuffle.
inline std::size_t records_within(std::size_t bytes, std::size_t item_bytes,
                                  const TaskReport* earlier) noexcept {
  const auto owned = static_cast<std::size_t>(
      earlier == nullptr ? 0 : earlier->owned_bytes / larger(earlier->records, 1));
  return bytes / (item_bytes + owned) * 7 / 8 + 1;
}

// `earlier` is null in the first round.
MAPSIDE_UNTYPED TaskPlan plan_task(const TaskShape& shape, const TaskReport* earlier,
                                   const CombinePolicy& fresh) noexcept {
  TaskPlan plan{.policy = earlier == nullptr ? fresh : earlier->policy};
  const std::size_t repaying = earlier == nullptr ? 0 : plan.policy.records_to_repay();

  if (shape.counts_records) {
    plan.items = bounded(shape.share / 4, 1, shape.scatter_records);
    if (earlier == nullptr && fresh.combining()) {
      // A few windows show how many keys there are. A small share is not worth a second flush,
      // but one of items that own memory is not known to be small.
      plan.items = shape.items_own_memory              ? smaller(shape.share, tuning.window)
                   : shape.share <= 64 * tuning.window ? shape.share
                                                       : 4 * tuning.window;
    } else if (repaying != 0) {
      // A task also costs a little for each lane. Long ones come in whole rounds.
      const std::size_t wanted =
          larger(larger(repaying, plan.items), smaller(256 * tuning.window, shape.share / 12));
      plan.items = shape.share == unbounded
                       ? wanted
                       : (shape.share - 1) / ((shape.share - 1) / wanted + 1) + 1;
    }
    plan.records = plan.items;
    plan.horizon = shape.share;
  } else if (earlier != nullptr) {
    // An item may be far larger than those before it, so each thread gets a dozen tasks or more.
    const std::size_t most = shape.share == unbounded
                                 ? 16 * bounded(earlier->items, 1, mebibyte)
                                 : larger(shape.share / (repaying != 0 ? 12 : 32), 1);
    const double records_per_item = static_cast<double>(larger(earlier->records, 1)) /
                                    static_cast<double>(larger(earlier->items, 1));
    const auto whole = [](double number, std::size_t limit) {
      return number >= static_cast<double>(limit) ? limit : static_cast<std::size_t>(number) + 1;
    };
    const auto records = static_cast<double>(larger(repaying, shape.scatter_records / 2));
    plan.items = whole(records / records_per_item, most);
    plan.records = whole(static_cast<double>(plan.items) * records_per_item, unbounded / 2);
    plan.horizon = whole(3 * static_cast<double>(most) * records_per_item, unbounded / 2);
    // A task whose records stay in its table keeps no other waiting, so it may have a whole file.
    if (shape.share == unbounded && shape.limits_slices && repaying != 0) plan.items = unbounded;
  }
  return plan;
}

}  // namespace mapside::detail
