// Shuffle: the blocks between the map side and the reduce side, lane by lane and in input order.
//
// A lane has a part for each input, and on a cluster for each rank of each input. The start of a
// part may be on disk. Different lanes may be used concurrently.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <stdexcept>
#include <utility>

#include "../alloc/array.hpp"
#include "../base/attributes.hpp"
#include "../base/errors.hpp"
#include "../base/lifetime.hpp"
#include "../base/sizes.hpp"
#include "../meta/function_ref.hpp"
#include "../os/prefetch.hpp"
#include "block.hpp"

namespace mapside::detail {

// Names blocks on disk; 0 for none.
using Chain = std::uint64_t;

using BlockVisitor = FunctionRef<void(Block&)>;

// The hook through which blocks reach the disk. Their items own nothing.
class Spill {
 public:
  // Empties `blocks`, and returns the longer chain.
  virtual Chain append(Chain chain, BlockList& blocks) = 0;
  // Stops once it has shown `most` blocks.
  virtual void read(Chain chain, std::size_t most, BlockVisitor visit) = 0;

 protected:
  ~Spill() = default;
};

class Shuffle : Pinned {
 public:
  struct Shape {
    std::size_t lanes = 1;
    std::size_t inputs = 1;
    std::size_t ranks = 1;
    std::size_t first_lane = 0;  // The lanes before it, and after its own, are empty.
  };

  struct Part {
    Chain spilled = 0;
    std::uint64_t spilled_items = 0;
    BlockList resident;
  };

  // `spill` is null where nothing is ever spilled.
  Shuffle(SlabPool& pool, Spill* spill, const Shape& shape) noexcept
      : pool_(pool), spill_(spill), shape_(shape) {}

  MAPSIDE_NOINLINE ~Shuffle() = default;

  [[nodiscard]] const Shape& shape() const noexcept { return shape_; }

  // Of the blocks in memory.
  [[nodiscard]] std::size_t weight() const noexcept {
    return weight_.load(std::memory_order_relaxed);
  }

  // Items that have gone in and not come out.
  [[nodiscard]] std::uint64_t unread() const noexcept {
    return unread_.load(std::memory_order_relaxed);
  }

  // Only the first call must not be concurrent.
  MAPSIDE_UNTYPED void append(std::size_t lane, std::size_t input, BlockList& blocks,
                              std::size_t rank = 0) {
    if (parts_.size() == 0)
      parts_ = Array<Part>::zeroed(shape_.lanes * parts_per_lane(), pool_.memory());
    weight_.fetch_add(blocks.weight, std::memory_order_relaxed);
    unread_.fetch_add(blocks.items, std::memory_order_relaxed);
    parts_of(lane, input)[rank].resident.append(blocks);
  }

  // Takes over a lane of a shuffle of one rank, in which `rank` has yet to put anything here.
  void adopt(Shuffle& from, std::size_t lane, std::size_t input, std::size_t rank) {
    Part taken = from.detach(lane, input, 0);
    append(lane, input, taken.resident, rank);
    Part& part = parts_of(lane, input)[rank];
    part.spilled = taken.spilled;
    part.spilled_items = taken.spilled_items;
    unread_ += taken.spilled_items;
    from.count_out(part.resident.weight, part.resident.items + part.spilled_items);
  }

  // The first rank's part, or null if the lane has none.
  [[nodiscard]] const Part* part(std::size_t lane, std::size_t input) const noexcept {
    return holds(lane) ? parts_of(lane, input) : nullptr;
  }

  // Shows each block of one input's lane for the last time. Its items may be moved from, and
  // `visit` may append to the lane what it makes of them.
  MAPSIDE_UNTYPED void drain(std::size_t lane, std::size_t input, BlockVisitor visit) {
    for (std::size_t rank = 0; rank < shape_.ranks && holds(lane); ++rank) {
      Part part = detach(lane, input, rank);
      if (part.spilled != 0) {
        spill_->read(part.spilled, unbounded, [&](Block& block) {
          visit(block);
          count_out(0, block.count);
        });
      }
      drain(part.resident, visit);
    }
  }

  // The same, but for what is on disk.
  MAPSIDE_UNTYPED void drain_resident(std::size_t lane, std::size_t input, BlockVisitor visit) {
    BlockList blocks(std::move(parts_of(lane, input)->resident));
    drain(blocks, visit);
  }

  BlockList take_resident(std::size_t lane, std::size_t input) noexcept {
    Part part = detach(lane, input, 0);
    count_out(part.resident.weight, part.resident.items);
    return std::move(part.resident);
  }

  // Shows the blocks that are in memory, and leaves them.
  MAPSIDE_UNTYPED void peek(std::size_t lane, std::size_t input, BlockVisitor visit) const {
    for (std::size_t rank = 0; rank < shape_.ranks && holds(lane); ++rank) {
      for (Block* block = parts_of(lane, input)[rank].resident.first(); block != nullptr;
           block = block->next)
        visit(*block);
    }
  }

  MAPSIDE_UNTYPED void spill(std::size_t lane) {
    for (std::size_t index = 0; index < parts_per_lane() && holds(lane); ++index) {
      Part& part = parts_of(lane, 0)[index];
      if (part.resident.first() == nullptr) continue;
      count_out(part.resident.weight, 0);
      part.spilled_items += part.resident.items;
      part.spilled = spill_->append(part.spilled, part.resident);
    }
  }

  void spill() {
    for (std::size_t lane = 0; lane < shape_.lanes; ++lane) spill(shape_.first_lane + lane);
  }

  void check_all_read() const {
    if (unread() != 0)
      fail<std::logic_error>("mapside: internal error: not every shuffled record was read once");
  }

 private:
  [[nodiscard]] std::size_t parts_per_lane() const noexcept { return shape_.inputs * shape_.ranks; }

  [[nodiscard]] bool holds(std::size_t lane) const noexcept {
    return parts_.size() != 0 && lane - shape_.first_lane < shape_.lanes;
  }

  [[nodiscard]] Part* parts_of(std::size_t lane, std::size_t input) const noexcept {
    return parts_.begin() + (lane - shape_.first_lane) * parts_per_lane() + input * shape_.ranks;
  }

  Part detach(std::size_t lane, std::size_t input, std::size_t rank) noexcept {
    if (!holds(lane)) return {};
    Part& part = parts_of(lane, input)[rank];
    return {std::exchange(part.spilled, 0), std::exchange(part.spilled_items, 0),
            std::move(part.resident)};
  }

  MAPSIDE_UNTYPED void drain(BlockList& blocks, BlockVisitor visit) {
    const std::size_t weight = blocks.weight;
    std::uint64_t items = 0;
    while (Block* const block = blocks.first()) {
      if (block->next != nullptr) prefetch_edges(*block);
      visit(*block);
      items += block->count;
      blocks.drop_first(&pool_);
    }
    if (weight != 0) count_out(weight, items);
  }

  // Reading a block's items fetches those of the next, but not its header, nor its tail. That is
  // taken to lie as this one's does.
  static void prefetch_edges(const Block& block) noexcept {
    prefetch_block(block.next);
    for (std::size_t back = 1; back < smaller(block.tail_bytes, 2 * kibibyte); back += cache_line)
      prefetch_ahead(block.next, block.bytes - back);
  }

  void count_out(std::size_t weight, std::uint64_t items) noexcept {
    weight_.fetch_sub(weight, std::memory_order_relaxed);
    unread_.fetch_sub(items, std::memory_order_relaxed);
  }

  SlabPool& pool_;
  Spill* spill_;
  Shape shape_;
  Array<Part> parts_;
  std::atomic<std::size_t> weight_{0};
  std::atomic<std::uint64_t> unread_{0};
};

}  // namespace mapside::detail
