// MemoryBudget: how a memory limit is shared out.
//
//   mapping    5/8 the shuffle (3/4 if the tables own no memory), 1/8 blocks on their way to it,
//              1/8 the map side's tables, 1/8 the folds' tables
//   reducing   what the shuffle still holds, 1/4 tables, 1/8 overflow, the rest (at most 9/16) rows
//
// Every worker's tables have a fixed share, so what they pass on, and with it the result, does not
// depend on timing. Rows draw on one allowance, since where they lie changes nothing.
#pragma once

#include <bit>
#include <cstddef>
#include <stdexcept>

#include "../base/errors.hpp"
#include "../base/sizes.hpp"
#include "../base/tuning.hpp"
#include "../shuffle/lane_writer.hpp"
#include "../shuffle/shuffle.hpp"

namespace mapside::detail {

class MemoryBudget {
 public:
  static constexpr std::size_t none = unbounded / 2;

  explicit MemoryBudget(std::size_t limit) : limit_(smaller(limit, none)), usable_(limit_) {
    if (limit < tuning.smallest_limit) {
      fail<std::invalid_argument>(
          "mapside: a memory limit of {} bytes is too small; the minimum is {} (1 MiB)",
          {limit, tuning.smallest_limit});
    }
  }

  // Small slabs stay out of huge pages, which would be resident long before they were full.
  static std::size_t slab_bytes(std::size_t limit) noexcept {
    return limit >= 64 * huge_page ? huge_page
                                   : std::bit_floor(bounded(limit / 64, kibibyte, huge_page / 4));
  }

  [[nodiscard]] std::size_t limit() const noexcept { return limit_; }
  [[nodiscard]] bool is_limited() const noexcept { return limit_ != none; }

  // Beyond its share, each thread costs a stack and buffers. If its combiners or rows own memory,
  // the heap also keeps for that thread what it has freed.
  [[nodiscard]] std::size_t max_workers(bool uses_heap) const noexcept {
    return larger(limit_ / tuning.smallest_limit / (uses_heap ? 32 : 2), 2);
  }

  void set_aside(std::size_t bytes) noexcept { usable_ = limit_ - smaller(bytes, limit_ / 2); }
  void share_among(std::size_t workers) noexcept { workers_ = workers; }

  [[nodiscard]] std::size_t shuffle_bytes(bool tables_own_memory) const noexcept {
    return usable_ / 8 * (tables_own_memory ? 5 : 6);
  }
  [[nodiscard]] std::size_t task_bytes() const noexcept { return share() / 24; }
  [[nodiscard]] std::size_t table_bytes() const noexcept { return share() / 4; }
  [[nodiscard]] std::size_t overflow_bytes() const noexcept {
    return is_limited() ? share() / 16 : unbounded;
  }
  // Of one write to a spill file.
  [[nodiscard]] std::size_t block_bytes() const noexcept {
    return bounded(share() / 64, tuning.largest_block / 4, 4 * tuning.largest_block);
  }

  // One worker at a time may exceed its table's share: in a fold up to the first of these, and for
  // a single key's final combiner up to the second. A container that holds a quarter of the limit
  // may have room for twice as much.
  [[nodiscard]] std::size_t largest_folded() const noexcept { return usable_ / 8; }
  [[nodiscard]] std::size_t largest_combiner() const noexcept { return limit_ / 2 + 4 * kibibyte; }

  [[nodiscard]] std::size_t row_bytes(std::size_t still_held) const noexcept {
    return smaller(usable_ - smaller(usable_, still_held), usable_ / 16 * 9);
  }

  // Of a line or row. Each worker may hold one twice, in what the peak has beyond the limit, and
  // a key as long has a few more copies on its way.
  [[nodiscard]] std::size_t longest_record(std::size_t workers) const noexcept {
    return (limit_ / 4 + 8 * mebibyte) / (2 * workers + 4);
  }

  // Lanes that each still get a few blocks of a task.
  [[nodiscard]] std::size_t max_lanes(std::size_t workers) const noexcept {
    return larger(usable_ / workers / (64 * tuning.smallest_block), 16);
  }

  // Each worker keeps track of every lane, and has a block open in it.
  [[nodiscard]] std::size_t max_workers_for(std::size_t partitions) const {
    const std::size_t needed =
        2 * partitions *
        (2 * LaneWriter::bytes_per_lane + sizeof(Shuffle::Part) + tuning.smallest_block);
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
};

}  // namespace mapside::detail
