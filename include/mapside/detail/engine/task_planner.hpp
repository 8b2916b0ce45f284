// TaskPlanner: how many of the input's items each map task gets, and whether it should combine.
//
// Small tasks keep all threads busy, but each flushes its table, so a task must be large beside
// that table. The first tasks are probes, and the later ones follow what earlier ones reported. The
// planner sees those reports in task order and at fixed points, so its plans ignore all timing.
#pragma once

#include <cstddef>
#include <cstdint>

#include "../base/attributes.hpp"
#include "../base/sizes.hpp"
#include "combine_policy.hpp"

namespace mapside::detail {

struct TaskPlan {
  std::size_t items = 0;
  Outlook outlook = Outlook::unknown;
};

struct TaskReport {
  std::size_t items = 0;
  std::size_t records = 0;
  TableReport table;
  std::size_t dense_cells =
      0;  // Not 0 if the keys seen would fit a table that is indexed directly.
};

struct TaskShape {
  std::size_t items = unbounded;  // Of the whole input.
  bool counts_records = true;
  bool combines = false;
  std::size_t threads = 1;
  std::size_t scatter_records = 0;  // Of a task that does not combine.
  std::size_t most_keys = 0;        // In a hash table.
  std::size_t fixed_items = 0;      // Not 0 if there is nothing to plan.
};

class TaskPlanner {
 public:
  explicit TaskPlanner(const TaskShape& shape) noexcept
      : shape_(shape),
        records_per_item_(shape.counts_records ? 1 : 0),
        state_(shape.combines ? State::probing : State::scattering) {}

  // How many reports come before the plan of `task`.
  [[nodiscard]] std::size_t reports_before(std::size_t task) const noexcept {
    const std::size_t threads = shape_.threads;
    if (task < threads) return 0;
    return larger(smaller(task - threads + 1, 2 * threads), task + 1 - smaller(task + 1, lag()));
  }

  // The most tasks that can be planned and not yet reported.
  [[nodiscard]] std::size_t lag() const noexcept { return 4 * shape_.threads; }

  MAPSIDE_NOINLINE void learn(const TaskReport& report) noexcept {
    if (!shape_.counts_records)
      records_per_item_ =
          static_cast<double>(larger(report.records, 1)) / static_cast<double>(report.items);
    const TableReport& table = report.table;
    // A first item may be too short to judge by.
    if (table.keys == 0 ||
        (state_ == State::probing && !shape_.counts_records && report.items == 1 &&
         static_cast<double>(report.records) < probe_records))
      return;
    // Keys that cycle show no repeat in a short probe.
    if (state_ == State::probing && table.hits == 0 &&
        static_cast<double>(report.records) < 2 * probe_records) {
      probe_length_ = 5 * probe_records;
      return;
    }
    constexpr std::size_t window = CombinePolicy::window;
    probe_length_ = probe_records;
    constexpr std::size_t most = window / 4 * 3;
    constexpr std::size_t two_thirds = window / 3 * 2;
    // Under an even spread, the hit rate is the part of all keys that the table has.
    keys_ = table.evenly_spread
                ? static_cast<double>(table.keys) * window / static_cast<double>(table.hits)
                : static_cast<double>(table.keys);
    const bool keeps_growing = !table.evenly_spread && table.hits < window - window / 64;
    shrinkage_ = keeps_growing ? window / 2.0 / static_cast<double>(window - table.hits) : 0;
    const bool indexed = report.dense_cells != 0 && table.evenly_spread;
    if (report.dense_cells != 0 && keys_ > static_cast<double>(report.dense_cells))
      keys_ = static_cast<double>(report.dense_cells);
    const bool fits = report.dense_cells != 0 || keys_ <= static_cast<double>(shape_.most_keys);
    // Among skewed keys, the hit rate will rise in a longer task.
    const bool repeats =
        table.evenly_spread ||
        table.hits >= (static_cast<double>(report.records) < 2 * probe_records ? two_thirds : most);

    const double needed = keeps_growing ? 0 : keys_ * (indexed ? 3 : 5);
    state_ = !table.gave_up && fits && repeats && combining_items() * records_per_item_ >= needed
                 ? State::combining
                 : State::scattering;
  }

  MAPSIDE_NOINLINE TaskPlan next() noexcept {
    if (shape_.fixed_items != 0) return {shape_.fixed_items, Outlook::unknown};
    const Outlook scatter = shape_.combines ? Outlook::scatter : Outlook::unknown;
    if (records_per_item_ == 0) return {1, shape_.combines ? Outlook::combine : scatter};
    if (state_ == State::combining) return {whole(combining_items()), Outlook::combine};
    // The keys may change, so a scattering job looks again now and then.
    if (state_ == State::probing || (shape_.combines && ++scattered_ % 32 == 0))
      return {whole(at_most(probe_length_ / records_per_item_, shape_.counts_records ? 1 : 32)),
              Outlook::combine};
    // An item of unknown size may be far larger than those before it.
    const double records =
        static_cast<double>(shape_.scatter_records) / (shape_.counts_records ? 1 : 4);
    return {whole(at_most(records / records_per_item_, shape_.counts_records ? 4 : 32)), scatter};
  }

 private:
  enum class State : std::uint8_t { probing, combining, scattering };

  static constexpr double probe_records = 8 * CombinePolicy::window;

  static std::size_t whole(double items) noexcept {
    constexpr std::size_t most = unbounded / 2;
    return items >= static_cast<double>(most) ? most : static_cast<std::size_t>(items + 0.999);
  }

  // `items`, or fewer if a thread would not get so many tasks.
  [[nodiscard]] double at_most(double items, double tasks_a_thread) const noexcept {
    const double cap =
        static_cast<double>(shape_.items) / static_cast<double>(shape_.threads) / tasks_a_thread;
    return items < cap ? items : cap;
  }

  [[nodiscard]] double combining_items() const noexcept {
    const double floor =
        static_cast<double>(smaller(shape_.scatter_records, 256 * kibibyte)) / records_per_item_;
    const double small = at_most(
        floor > probe_records / records_per_item_ ? floor : probe_records / records_per_item_,
        shape_.counts_records ? 1 : 32);
    if (shrinkage_ != 0)
      return at_most(small * (shrinkage_ > 1 ? shrinkage_ : 1), shape_.counts_records ? 4 : 12);
    // Each task also costs a little for each lane.
    const double ample = shape_.counts_records ? at_most(mebibyte, 12) : 0;
    const double needed = at_most(128 * keys_ / records_per_item_, shape_.counts_records ? 1 : 12);
    const double wanted = needed > ample ? needed : ample;
    if (wanted <= small) return small;
    // Few large tasks must come in whole rounds.
    const double rounds = at_most(static_cast<double>(unbounded), 1) / wanted;
    return rounds > 64 ? wanted : wanted * rounds / static_cast<double>(whole(rounds - 0.4));
  }

  TaskShape shape_;
  double records_per_item_;  // 0 until known.
  State state_;
  double probe_length_ = probe_records;
  double keys_ = 0;
  double shrinkage_ = 0;  // Not 0 if new keys keep coming: about a task's records over its keys.
  std::size_t scattered_ = 0;
};

}  // namespace mapside::detail
