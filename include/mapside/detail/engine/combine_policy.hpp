// CombinePolicy: whether the map side should combine, decided from record counts alone.
//
// Combining pays while the table is in or near the cache and most records find their key in it.
// Otherwise scattering the records into cache-sized lanes is faster. An epoch is the time from an
// empty table to its flush; the policy reviews it after every window of records.
#pragma once

#include <cstddef>
#include <cstdint>

#include "../base/attributes.hpp"
#include "../base/sizes.hpp"

namespace mapside::detail {

enum class Combining : std::uint8_t {
  off,
  // For a job's only slice with map-side combine off. The first epoch's combiners reach the
  // reduce side before any other record of their keys, so the result is still a serial loop's.
  first_epoch,
  on,
};

// What the tasks before have shown about the keys.
enum class Outlook : std::uint8_t { unknown, combine, scatter };

// How a slice's table was doing when it was last reviewed.
struct TableReport {
  std::size_t keys = 0;  // 0 if it never was.
  std::size_t hits = 0;  // In the last window.
  bool evenly_spread = false;
  bool gave_up = false;
};

class CombinePolicy {
 public:
  static constexpr std::size_t window = 4096;

  enum class Action : std::uint8_t { carry_on, flush };

  // `most_keys` is what the table's memory allows.
  CombinePolicy(Combining mode, std::size_t most_keys) noexcept
      : mode_(mode), largest_limit_(first_limit) {
    while (2 * largest_limit_ <= most_keys) largest_limit_ *= 2;
  }

  [[nodiscard]] std::size_t largest_limit() const noexcept { return largest_limit_; }
  [[nodiscard]] std::size_t remaining() const noexcept { return remaining_; }
  [[nodiscard]] const TableReport& report() const noexcept { return report_; }

  [[nodiscard]] bool combining() const noexcept { return bypass_windows_ == 0; }
  [[nodiscard]] std::size_t key_limit() const noexcept { return key_limit_; }

  // `records` is unbounded when the slice's length is unknown.
  void begin_slice(std::size_t records, Outlook outlook = Outlook::unknown) noexcept {
    report_ = {};
    remaining_ = records;
    bypass_windows_ = mode_ == Combining::off || outlook == Outlook::scatter ? unbounded : 0;
    next_bypass_windows_ = first_bypass_windows;
    // A long slice fills a full-sized table before judging. Keys that cycle show no repeats
    // sooner.
    const bool is_long = mode_ == Combining::on && records > 8 * full_limit;
    begin_epoch(outlook == Outlook::combine ? largest_limit_ : is_long ? full_limit : probe_limit);
  }

  // For a table that does not pay although its keys repeat. The caller flushes it.
  void give_up() noexcept {
    report_.gave_up = true;
    bypass_windows_ = longest_bypass_windows;
    begin_epoch(probe_limit);
  }

  // `passed`: the records of this window that the table refused.
  MAPSIDE_NOINLINE Action review(std::size_t table_size, std::size_t passed) noexcept {
    if (remaining_ != unbounded) remaining_ -= smaller(remaining_, window);
    if (bypass_windows_ != 0) {
      if (bypass_windows_ != unbounded) --bypass_windows_;
      return Action::carry_on;
    }
    const std::size_t inserted = table_size - smaller(table_size, previous_size_);
    const std::size_t hits = window - smaller(window, passed + inserted);
    previous_size_ = table_size;
    epoch_hits_ += hits;
    ++epoch_windows_;
    report_ = {table_size, hits, evenly_spread(hits), report_.gave_up};
    if (passed == 0) return Action::carry_on;

    if (mode_ == Combining::on && more_room_would_pay(table_size, hits)) {
      key_limit_ *= 2;
      return Action::carry_on;
    }
    // Each miss is a mispredicted branch, and in a large table each hit is a cache miss.
    if (hits >= (key_limit_ <= probe_limit ? window / 4 * 3 : window / 8 * 7))
      return Action::carry_on;

    // Clustered or shifting keys: the table served well and has gone stale.
    const bool paid = epoch_hits_ >= 3 * table_size && hits < epoch_hits_ / epoch_windows_ / 4 * 3;
    if (mode_ != Combining::on) {
      bypass_windows_ = unbounded;
    } else if (paid) {
      next_bypass_windows_ = first_bypass_windows;
    } else {
      report_.gave_up = true;
      bypass_windows_ = next_bypass_windows_;
      next_bypass_windows_ = smaller(2 * next_bypass_windows_, longest_bypass_windows);
    }
    begin_epoch(probe_limit);
    return Action::flush;
  }

 private:
  // Each fills a table to its highest load.
  static constexpr std::size_t first_limit = 8192 * 7 / 8;  // More than a window.
  static constexpr std::size_t probe_limit = 16384 * 7 / 8;
  static constexpr std::size_t full_limit = 131072 * 7 / 8;

  static constexpr std::size_t first_bypass_windows = 128;
  static constexpr std::size_t longest_bypass_windows = 1024;

  // Then the hit rate has grown with the table, and is well above its average over the epoch.
  [[nodiscard]] bool evenly_spread(std::size_t hits) const noexcept {
    return epoch_hits_ / epoch_windows_ < hits / 5 * 4;
  }

  // Beyond the cache a table is slower than scattering.
  [[nodiscard]] bool more_room_would_pay(std::size_t table_size, std::size_t hits) const noexcept {
    if (key_limit_ >= largest_limit_ || !evenly_spread(hits)) return false;
    const std::size_t keys = larger(table_size / hits * window, key_limit_);
    return keys <= largest_limit_ && remaining_ / keys >= (keys <= full_limit ? 8 : 256);
  }

  void begin_epoch(std::size_t key_limit) noexcept {
    key_limit_ = smaller(key_limit, largest_limit_);
    previous_size_ = 0;
    epoch_hits_ = epoch_windows_ = 0;
  }

  Combining mode_;
  TableReport report_;
  std::size_t largest_limit_;
  std::size_t key_limit_ = 0;
  std::size_t remaining_ = 0;
  std::size_t previous_size_ = 0;
  std::size_t epoch_hits_ = 0;
  std::size_t epoch_windows_ = 0;
  std::size_t bypass_windows_ = 0;
  std::size_t next_bypass_windows_ = 0;
};

}  // namespace mapside::detail
