// LaneBlocks: the untyped memory of a shuffle, a list of segments for each lane.
//
// A lane is one hash bucket of one partition. A segment holds items of one kind, and a lane's
// segments are in the order written, which is what keeps a key's values and combiners in order.
#pragma once

#include <cstddef>
#include <cstdint>
#include <new>
#include <utility>

#include "../base/arena.hpp"
#include "../base/array.hpp"
#include "../base/attributes.hpp"
#include "../base/sizes.hpp"

namespace mapside::detail {

enum class ItemKind : std::uint8_t { value, combiner };

struct Segment {
  Segment* next;
  std::byte* begin;
  std::byte* end;
  ItemKind kind;
};

class LaneBlocks {
 public:
  // Room in a lane's open segment; empty for the kind that is not open.
  struct Cursor {
    std::byte* next = nullptr;
    std::byte* end = nullptr;
  };

  struct Lane {
    Segment* first = nullptr;
    Segment* last = nullptr;
    std::byte* block_end = nullptr;
  };

  static constexpr std::size_t smallest_block = 256;
  static constexpr std::size_t bytes_per_lane = 2 * sizeof(Cursor) + sizeof(Lane);

  MAPSIDE_NOINLINE LaneBlocks(std::size_t lanes, std::size_t slab_limit)
      : cursors_(Array<Cursor>::zeroed(2 * lanes)),
        lanes_(Array<Lane>::zeroed(lanes)),
        arena_(slab_limit) {}

  [[nodiscard]] std::size_t lanes() const noexcept { return lanes_.size(); }
  [[nodiscard]] Arena& arena() noexcept { return arena_; }
  [[nodiscard]] std::size_t bytes() const noexcept { return arena_.used(); }

  [[nodiscard]] Cursor* cursors(ItemKind kind) const noexcept {
    return cursors_.begin() + (kind == ItemKind::value ? 0 : lanes_.size());
  }

  // Starts a segment with room for at least one item.
  MAPSIDE_NOINLINE void open(std::size_t index, ItemKind kind, std::size_t size,
                             std::size_t alignment) {
    Lane& lane = lanes_[index];
    seal(index);
    std::byte* free = lane.last == nullptr ? lane.block_end : lane.last->end;
    const std::size_t needed = alignof(Segment) + sizeof(Segment) + alignment + size;
    if (static_cast<std::size_t>(lane.block_end - free) < needed) {
      // Blocks grow with the data, so that half-empty ones stay a small part of it.
      const std::size_t bytes =
          larger(needed, bounded(arena_.used() / lanes() / 8, smallest_block, 63 * kibibyte));
      free = arena_.allocate(bytes, alignof(Segment));
      lane.block_end = free + bytes;
    }
    free = align_up(free, alignof(Segment));
    std::byte* const items = align_up(free + sizeof(Segment), alignment);
    auto* const segment = ::new (free) Segment{nullptr, items, items, kind};
    (lane.last == nullptr ? lane.first : lane.last->next) = segment;
    lane.last = segment;
    cursors(kind)[index] = {items,
                            items + static_cast<std::size_t>(lane.block_end - items) / size * size};
  }

  // The lane's segments, each with its true end. Different lanes may be read concurrently.
  MAPSIDE_NOINLINE Segment* seal(std::size_t index) noexcept {
    const Lane& lane = lanes_[index];
    if (lane.last == nullptr) return nullptr;
    Cursor& cursor = cursors(lane.last->kind)[index];
    if (cursor.next != nullptr) lane.last->end = cursor.next;
    cursor = {};
    return lane.first;
  }

  // Drops the lane's first segment, whose items have been destroyed.
  void pop(std::size_t index) noexcept {
    Lane& lane = lanes_[index];
    lane.first = lane.first->next;
    if (lane.first == nullptr) lane = {};
  }

 private:
  Array<Cursor> cursors_;
  Array<Lane> lanes_;
  Arena arena_;
};

}  // namespace mapside::detail
