// MemoryBudget: how a memory limit is shared out.
//
//   mapping    5/8 the wave (3/4 if records own no memory), 1/8 stores on their way to it,
//              1/8 the map side's tables, 1/8 the folds' tables; then 1/4 for what other ranks send
//   reducing   what the stores still hold, 1/4 tables, 1/8 overflow, the rest (at most 9/16) rows
//
// Every worker's tables have a fixed share, so what they pass on, and with it the result, does not
// depend on timing. Rows draw on one allowance, since where they lie changes nothing.
#pragma once

#include <bit>
#include <cstddef>
#include <stdexcept>

#include "../base/arena.hpp"
#include "../base/errors.hpp"
#include "../base/sizes.hpp"
#include "../engine/lane_blocks.hpp"

namespace mapside::detail {

class MemoryBudget {
 public:
  static constexpr std::size_t minimum = mebibyte;
  static constexpr std::size_t none = unbounded / 2;

  explicit MemoryBudget(std::size_t limit) : limit_(smaller(limit, none)), usable_(limit_) {
    if (limit < minimum) {
      fail<std::invalid_argument>(
          "mapside: a memory limit of {} bytes is too small; the minimum is {} (1 MiB)",
          {limit, minimum});
    }
  }

  [[nodiscard]] std::size_t limit() const noexcept { return limit_; }
  [[nodiscard]] std::size_t max_workers() const noexcept { return limit_ / (512 * kibibyte); }

  void set_aside(std::size_t bytes) noexcept { usable_ = limit_ - smaller(bytes, limit_ / 2); }

  void share_among(std::size_t workers) noexcept { workers_ = workers; }
  void set_inputs(std::size_t inputs) noexcept { inputs_ = inputs; }

  [[nodiscard]] bool is_limited() const noexcept { return limit_ != none; }
  [[nodiscard]] std::size_t wave_bytes(bool flat) const noexcept {
    return usable_ / 8 * (flat ? 6 : 5) / inputs_;
  }
  [[nodiscard]] std::size_t store_bytes() const noexcept { return share() / 24; }
  [[nodiscard]] std::size_t table_bytes() const noexcept { return share() / 4; }
  [[nodiscard]] std::size_t overflow_bytes() const noexcept { return share() / 16 / inputs_; }
  [[nodiscard]] std::size_t inbox_bytes() const noexcept { return usable_ / 4 / inputs_; }
  [[nodiscard]] std::size_t block_bytes() const noexcept {
    return bounded(share() / 64, 8 * kibibyte, 128 * kibibyte);
  }

  // Small slabs stay out of huge pages, which would be resident long before they were full.
  [[nodiscard]] std::size_t slab_bytes() const noexcept {
    return limit_ >= 64 * huge_page ? huge_page
                                    : std::bit_floor(smaller(limit_ / 64, huge_page / 4));
  }

  // One worker at a time may exceed its table's share for a single key, up to this. A container
  // that holds a quarter of the limit may have room for twice as much.
  [[nodiscard]] std::size_t largest_combiner() const noexcept { return limit_ / 2 + 4 * kibibyte; }

  [[nodiscard]] std::size_t row_bytes(std::size_t still_held) const noexcept {
    return smaller(usable_ - smaller(usable_, still_held), usable_ / 16 * 9);
  }

  // Lanes that each still get a few kilobytes of a store before it spills.
  [[nodiscard]] std::size_t max_lanes(std::size_t workers) const noexcept {
    return larger(usable_ / workers / (16 * kibibyte), 16);
  }

  // A lane's bookkeeping is in every store, and in the result.
  static constexpr std::size_t bytes_per_lane =
      4 * LaneBlocks::bytes_per_lane + LaneBlocks::smallest_block;

  [[nodiscard]] std::size_t max_workers_for(std::size_t partitions) const {
    const std::size_t needed = 2 * partitions * bytes_per_lane;
    if (needed > limit_) {
      fail<std::invalid_argument>(
          "mapside: a memory limit of {} bytes is too small for {} partitions; the minimum is {}",
          {limit_, partitions, needed});
    }
    return limit_ / needed;
  }

 private:
  [[nodiscard]] std::size_t share() const noexcept { return usable_ / workers_; }

  std::size_t limit_;
  std::size_t usable_;
  std::size_t workers_ = 1;
  std::size_t inputs_ = 1;
};

}  // namespace mapside::detail
