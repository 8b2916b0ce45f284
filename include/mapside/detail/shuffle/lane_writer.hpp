// LaneWriter: one worker's open block in each lane, and the blocks that it has filled.
//
// The blocks' sizes follow from what is written and announced, never from the pool's state, so
// whatever is decided by their weight is reproducible.
#pragma once

#include <cstddef>
#include <cstdint>
#include <utility>

#include "../alloc/array.hpp"
#include "../base/attributes.hpp"
#include "../base/lifetime.hpp"
#include "../base/sizes.hpp"
#include "../base/tuning.hpp"
#include "../meta/function_ref.hpp"
#include "block.hpp"
#include "router.hpp"

namespace mapside::detail {

struct CodecContext;

// Whether the characters of an input's strings stay where they are for the whole job, and so need
// no copy.
struct Lending {
  bool keys = false;
  bool values = false;
};

class LaneWriter : Pinned {
 public:
  // The gap of a lane's open block.
  struct Cursor {
    std::byte* next = nullptr;
    std::byte* end = nullptr;
  };

  static constexpr std::size_t bytes_per_lane =
      sizeof(Cursor) + sizeof(BlockList) + sizeof(std::uint32_t);

  // on_full() is called whenever the blocks weigh more than `most_bytes`.
  LaneWriter(SlabPool& pool, std::size_t lanes, const Router& routes, std::size_t most_bytes,
             CodecContext* codec_context) noexcept
      : router(routes),
        context(codec_context),
        pool_(pool),
        lanes_(lanes),
        most_bytes_(most_bytes) {}

  MAPSIDE_NOINLINE virtual ~LaneWriter() { seal(); }

  [[nodiscard]] bool is_writing(ItemKind kind) const noexcept { return begun_ && kind_ == kind; }

  // The next items are of this type. About `items` are coming, and should fill about `blocks`.
  MAPSIDE_UNTYPED void begin(ItemKind kind, const ObjectType& type, std::size_t items,
                             std::size_t blocks) {
    if (!begun_) {
      cursors_ = Array<Cursor>::zeroed(lanes_, pool_.memory());
      blocks_ = Array<BlockList>::zeroed(lanes_, pool_.memory());
      used_lanes_ = Array<std::uint32_t>(lanes_);
      begun_ = true;
    }
    if (kind != kind_) seal();
    kind_ = kind;
    type_ = type;
    items = smaller(items, smaller(most_bytes_, unbounded / 2) / type.size);
    expected_bytes_ = items * type.size;
    blocks = larger(blocks, expected_bytes_ / tuning.largest_block + 1);
    block_bytes_ = (items + blocks - 1) / blocks * type.size;
  }

  // The lane's cursor, with a gap of at least `bytes`.
  MAPSIDE_ALWAYS_INLINE Cursor& room_in(std::size_t lane, std::size_t bytes) {
    Cursor& cursor = cursors_[lane];
    if (static_cast<std::size_t>(cursor.end - cursor.next) < bytes) [[unlikely]]
      open(lane, bytes);
    return cursor;
  }

  [[nodiscard]] const std::byte* block_end(std::size_t lane) const noexcept {
    return blocks_[lane].last()->end();
  }

  // The lane's last item owns so many bytes. Afterwards, its block may have been handed over.
  void add_heap(std::size_t lane, std::size_t bytes) {
    blocks_[lane].last()->heap_bytes += bytes;
    blocks_[lane].weight += bytes;
    if ((weight_ += bytes) > most_bytes_) on_full();
  }

  // Closes the open blocks.
  MAPSIDE_UNTYPED void seal() noexcept {
    for (const std::uint32_t lane : used_lanes_) seal(lane);
  }

  // Lets take(lane, blocks) take over each lane's blocks.
  MAPSIDE_UNTYPED void hand_over(FunctionRef<void(std::size_t, BlockList&)> take) {
    if (used_lanes_.size() == 0) return;
    seal();
    for (const std::uint32_t lane : used_lanes_) take(lane, blocks_[lane]);
    used_lanes_.clear();
    cutters_.release(pool_);
    weight_ = 0;
  }

  // Items in closed blocks, since the writer was made.
  [[nodiscard]] std::uint64_t written() const noexcept { return written_; }
  // What those items have in the blocks' tails and on the heap, since this was last asked.
  std::uint64_t take_owned_bytes() noexcept { return std::exchange(owned_bytes_, 0); }
  [[nodiscard]] bool holds_blocks() const noexcept { return used_lanes_.size() != 0; }

  Router router;
  CodecContext* context;  // For items that are encoded.
  Lending lent;
  bool keeps_others_waiting = false;  // See Shelf.

 private:
  virtual void on_full() {}

  MAPSIDE_UNTYPED void seal(std::size_t lane) noexcept {
    const Cursor cursor = std::exchange(cursors_[lane], {});
    if (cursor.next == nullptr) return;
    Block& block = *blocks_[lane].last();
    block.items_end = static_cast<std::uint32_t>(cursor.next - block.start());
    block.count = (block.items_end - block.items_begin) / static_cast<std::uint32_t>(type_.size);
    block.tail_bytes = static_cast<std::size_t>(block.end() - cursor.end);
    blocks_[lane].items += block.count;
    written_ += block.count;
    owned_bytes_ += block.tail_bytes + block.heap_bytes;
  }

  MAPSIDE_UNTYPED void open(std::size_t lane, std::size_t needed) {
    if (weight_ > most_bytes_) on_full();
    seal(lane);
    BlockList& blocks = blocks_[lane];

    // Blocks grow with the lane, so that a half-empty one stays a small part of it. An item with a
    // long text gets a block that a few of its like would fill, or one of its own.
    const std::size_t wanted = larger(larger(block_bytes_, blocks.weight / 8), 4 * needed);
    const std::size_t bytes =
        needed > tuning.largest_block / 4
            ? needed
            : larger(needed, bounded(wanted, tuning.smallest_block - sizeof(Block),
                                     tuning.largest_block + type_.size));

    const Shelf shelf = Shelf::in_task(lane, lanes_, blocks.weight, weight_, keeps_others_waiting);
    Block* const block =
        cutters_.cut(pool_, shelf, bytes, type_.alignment, larger(expected_bytes_, weight_) / 32);
    block->kind = kind_;
    block->destroy = type_.destroy;

    if (blocks.first() == nullptr) used_lanes_.emplace_back(static_cast<std::uint32_t>(lane));
    blocks.append(block);
    weight_ += block->bytes;
    cursors_[lane] = {block->items(), block->end()};
  }

  Array<Cursor> cursors_;
  Array<BlockList> blocks_;
  Array<std::uint32_t> used_lanes_;
  LaneCutters cutters_;
  SlabPool& pool_;
  std::size_t lanes_;
  std::size_t most_bytes_;
  std::size_t weight_ = 0;
  std::uint64_t written_ = 0;
  std::uint64_t owned_bytes_ = 0;

  bool begun_ = false;
  ItemKind kind_ = ItemKind::value;
  ObjectType type_{};
  std::size_t expected_bytes_ = 0;
  std::size_t block_bytes_ = 0;
};

}  // namespace mapside::detail
