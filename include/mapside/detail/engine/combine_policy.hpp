// CombinePolicy: whether the map side should combine. It is the engine's one adaptive decision.
//
// Combining pays while most records find their key in a table that is in or near the cache.
// Otherwise scattering them into cache-sized lanes is faster. After each window of records the
// policy sees how many were new keys. It sees only counts, never clocks, so results repeat.
#pragma once

#include <cstddef>
#include <cstdint>

#include "../base/attributes.hpp"
#include "../base/sizes.hpp"
#include "../base/tuning.hpp"
#include "meter.hpp"

namespace mapside::detail {

enum class Combining : std::uint8_t {
  off,
  // For a job's only task with map-side combine off. The table's combiners reach the reduce side
  // before any other record of their keys, so the result is still a serial loop's.
  until_first_flush,
  on,
};

class CombinePolicy {
 public:
  struct Window {
    std::size_t keys = 0;  // In the table, after the window.
    std::size_t new_keys = 0;
    std::size_t dense_cells = 0;  // Not 0 while the keys are in an array of so many.
  };

  CombinePolicy() = default;

  // `most_keys` is what the table's memory allows.
  CombinePolicy(Combining mode, std::size_t most_keys) noexcept
      : mode_(mode),
        most_keys_(most_keys),
        bypass_windows_(mode == Combining::off ? unbounded : 0) {}

  [[nodiscard]] bool combining() const noexcept { return bypass_windows_ == 0; }

  // `records` is about how many one table could serve from here on. If `is_answer`, a table that is
  // never flushed spares the job its shuffle.
  void begin_task(std::size_t records, bool is_answer) noexcept {
    horizon_ = records;
    done_ = 0;
    is_answer_ = is_answer;
    // Each task looks at the keys again, unless that makes combiners which own memory: their weight
    // would shorten the tasks, and so bring ever more looks.
    if (bypass_windows_ <= short_bypass && records_to_fill_ == unbounded) bypass_windows_ = 0;
    windows_ = hits_ = 0;
  }

  // A task that has outlasted its horizon is taken to be half done.
  [[nodiscard]] std::size_t remaining() const noexcept {
    return horizon_ == unbounded ? unbounded : done_ > horizon_ ? done_ : horizon_ - done_;
  }

  // Returns whether the table should be flushed. combining() then says what comes next.
  MAPSIDE_UNTYPED bool review(const Window& seen) noexcept {
    const std::size_t window = tuning.window;
    done_ += window;
    if (!combining()) {
      if (bypass_windows_ != unbounded) --bypass_windows_;
      return false;
    }

    const std::size_t hits = window - smaller(window, seen.new_keys);
    const bool first_repeats = hits_ == 0;
    hits_ += hits;
    ++windows_;
    const bool pays = hits >= window - window / 4;
    if (pays) filled_ = false;
    in_doubt_ = false;

    // Among evenly spread keys, the hit rate is the part of them all that the table has. It then
    // rises with the table, and stays well above its average. In a first window it is half as high.
    const bool rising = windows_ == 1 || hits_ / windows_ < hits - hits / 5;
    expected_keys_ = !rising || hits == 0
                         ? seen.keys
                         : static_cast<std::size_t>(std::uint64_t{seen.keys} * window / hits /
                                                    (windows_ == 1 && hits < window / 2 ? 2 : 1));
    const bool cached = seen.keys < tuning.cached_keys;

    if (seen.dense_cells != 0) {
      expected_keys_ = hits == 0 ? seen.dense_cells : smaller(expected_keys_, seen.dense_cells);
      return false;
    }
    if (is_answer_ && remaining() < most_keys_ - smaller(most_keys_, seen.keys) &&
        remaining() + seen.keys < 4 * tuning.cached_keys)
      return false;

    // Where keys come in clusters, a larger table would only be slower.
    if (pays) {
      in_doubt_ = seen.new_keys > window / 16 && hits <= hits_ / windows_ + window / 64;
      return in_doubt_ && !cached;
    }
    // It will pay once it has all the keys.
    if (!filled_ && hits != 0 && rising && expected_keys_ <= most_keys_ &&
        remaining() / 4 >= expected_keys_) {
      in_doubt_ = !patient_;
      return false;
    }
    // Skewed keys may yet pay, and the table is still cheap. Once they have not, it takes more.
    in_doubt_ = cached && hits >= window / (patient_ ? 4 : 2);
    if (in_doubt_) return false;
    // Keys that cycle show no repeat until all have come, so the job's first tasks wait for one.
    if (!filled_ && patient_ && first_repeats && seen.keys < patience() &&
        remaining() / 4 >= patience())
      return false;

    bypass_windows_ = short_bypass;
    return true;
  }

  // With `is_full`, what its entries own has filled the table, which will never have all the keys.
  // A bypass for that does not change with the keys, and so is long.
  MAPSIDE_UNTYPED void weighed(std::size_t keys, const TableWeight& weight, bool is_full,
                               std::size_t budget, std::size_t workers) noexcept {
    filled_ = filled_ || is_full;
    const std::size_t records = (windows_ + 1) * tuning.window;
    // Such combiners may yet turn out to keep their values.
    records_to_fill_ = weight.combiners == 0 ? unbounded
                                             : smaller(records, unbounded / 8) *
                                                   bounded(budget / 4 * 3 / weight.combiners, 1, 8);
    // A task's first window is always combined.
    if (done_ == 0) return;
    if (records < 2 * keys) {
      if (is_full) bypass_windows_ = long_bypass;
    } else if (weight.combiners / 4 >= records) {
      // Combiners that keep their values shrink nothing. Adding to many at once misses the cache,
      // and full ones must be merged again. But a key's scattered values all fall to one worker.
      if ((is_full || keys >= tuning.window / 2) &&
          weight.heaviest <= weight.combiners / 3 / workers)
        bypass_windows_ = long_bypass;
    }
  }

  // For every flush, whoever asked for it.
  void flushed() noexcept {
    is_answer_ = patient_ = false;
    if (mode_ != Combining::on) bypass_windows_ = unbounded;
    windows_ = hits_ = 0;
  }

  // How many records a later task needs, to repay flushing a table like this one at its end. It is
  // 0 if this task ended without one, or with one that may be flushed anyway. A long task that
  // writes many blocks would make all later ones wait for it.
  [[nodiscard]] std::size_t records_to_repay() const noexcept {
    if (!combining() || filled_ || in_doubt_) return 0;
    if (patient_ && hits_ == 0 && expected_keys_ < patience()) return 2 * patience();
    return smaller(256 * smaller(larger(expected_keys_, 1), unbounded / 256), records_to_fill_);
  }

 private:
  // In windows. A look at the keys takes about one, which is a few percent of the shorter.
  static constexpr std::size_t short_bypass = 64;
  static constexpr std::size_t long_bypass = 1024;

  [[nodiscard]] std::size_t patience() const noexcept {
    return smaller(8 * tuning.cached_keys, most_keys_ - most_keys_ / 16);
  }

  Combining mode_ = Combining::off;
  std::size_t most_keys_ = 0;
  std::size_t bypass_windows_ = unbounded;
  bool patient_ = true;
  bool is_answer_ = false;
  bool filled_ = false;
  bool in_doubt_ = false;
  std::size_t records_to_fill_ = unbounded;

  std::size_t horizon_ = unbounded;
  std::size_t done_ = 0;

  // Since the table was empty.
  std::size_t windows_ = 0;
  std::size_t hits_ = 0;
  std::size_t expected_keys_ = 0;
};

}  // namespace mapside::detail
