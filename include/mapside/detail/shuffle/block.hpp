// Block: the unit of the shuffle's memory, and of a result's.
//
//   | header | items, all of one type -->        <-- the tail: bytes of their long texts |
//
// An item finds its text by the distance from the block's end. So a block whose items own nothing
// can be copied, less the gap, to a file or to another process.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <new>
#include <utility>

#include "../alloc/pages.hpp"
#include "../alloc/poison.hpp"
#include "../alloc/slab_pool.hpp"
#include "../base/attributes.hpp"
#include "../base/sizes.hpp"
#include "../os/prefetch.hpp"

namespace mapside::detail {

// The values of an operation's first input, those of its second, or partial combiners.
enum class ItemKind : std::uint8_t { value, second_value, combiner };

// Destroys `count` objects that lie side by side. Null where that does nothing.
using Destroy = void (*)(void* first, std::size_t count) noexcept;

template <class T>
void destroy_run(void* first, std::size_t count) noexcept {
  for (std::size_t i = 0; i < count; ++i) static_cast<T*>(first)[i].~T();
}

// What untyped code knows of an item or a row.
struct ObjectType {
  template <class T>
  static constexpr ObjectType of() noexcept {
    if constexpr (std::is_trivially_destructible_v<T>) {
      return {sizeof(T), alignof(T), nullptr};
    } else {
      return {sizeof(T), alignof(T), destroy_run<T>};
    }
  }

  std::size_t size;
  std::size_t alignment;
  Destroy destroy;
};

struct alignas(SlabPool::grain) Block {
  [[nodiscard]] std::byte* start() noexcept { return reinterpret_cast<std::byte*>(this); }
  [[nodiscard]] std::byte* items() noexcept { return start() + items_begin; }
  [[nodiscard]] std::byte* end() noexcept { return start() + bytes; }
  [[nodiscard]] std::size_t weight() const noexcept { return bytes + heap_bytes; }

  // In bytes, modulo the address space. The last block is at no distance.
  [[nodiscard]] std::size_t distance_to_next() const noexcept {
    return next == nullptr
               ? 0
               : reinterpret_cast<std::uintptr_t>(next) - reinterpret_cast<std::uintptr_t>(this);
  }

  // Without the gap.
  [[nodiscard]] std::size_t packed_bytes() const noexcept {
    return round_up(items_end + tail_bytes, SlabPool::grain);
  }

  // Writes a copy without the gap, and with nothing that refers to this process.
  void pack(char* to) noexcept {
    Block copy = *this;
    copy.next = nullptr;
    copy.slab = nullptr;
    copy.bytes = packed_bytes();
    std::memcpy(to, &copy, sizeof copy);
    std::memcpy(to + sizeof copy, this + 1, items_end - sizeof copy);
    std::memset(to + items_end, 0, copy.bytes - tail_bytes - items_end);
    std::memcpy(to + copy.bytes - tail_bytes, end() - tail_bytes, tail_bytes);
  }

  Block* next = nullptr;
  Slab* slab = nullptr;
  Destroy destroy = nullptr;
  std::size_t bytes = 0;  // With the header.
  std::size_t tail_bytes = 0;
  std::size_t heap_bytes = 0;  // What the items own.
  std::uint32_t items_begin = 0;
  std::uint32_t items_end = 0;
  std::uint32_t count = 0;
  ItemKind kind = ItemKind::value;
};

// Asks for the header and the first items of a block that is, or will be, at this address.
inline void prefetch_block(const void* start) noexcept {
  for (std::size_t line = 0; line < 4; ++line) prefetch_ahead(start, line * cache_line);
}

// Cuts one worker's blocks from one shelf, and locks the pool only once for several.
class BlockCutter : Pinned {
 public:
  ~BlockCutter() { release(nullptr); }

  // A block with room for `bytes` at the given alignment. `refill` is how much to take from the
  // pool when that is needed.
  MAPSIDE_UNTYPED Block* cut(SlabPool& pool, Shelf shelf, std::size_t bytes, std::size_t alignment,
                             std::size_t refill) {
    const std::size_t padding = alignment > SlabPool::grain ? alignment : 0;
    bytes = round_up(sizeof(Block) + padding + bytes, SlabPool::grain);
    if (rest_.size() < bytes) {
      release(&pool);
      rest_ = pool.take(shelf, bytes, refill);
    }
    unpoison(rest_.next, bytes);
    auto* const block = ::new (rest_.next) Block{.slab = rest_.slab, .bytes = bytes};
    rest_.next += bytes;
    prefetch_block(rest_.next);
    block->items_begin = block->items_end = static_cast<std::uint32_t>(
        align_up(block->start() + sizeof(Block), alignment) - block->start());
    return block;
  }

  void release(SlabPool* pool) noexcept {
    if (rest_.size() != 0) SlabPool::give_back(rest_.slab, rest_.size(), pool);
    rest_ = {};
  }

 private:
  Stretch rest_;
};

// A BlockCutter for each shelf of lanes.
class LaneCutters {
 public:
  Block* cut(SlabPool& pool, Shelf shelf, std::size_t bytes, std::size_t alignment,
             std::size_t refill) {
    return cutters_[shelf.index()].cut(pool, shelf, bytes, alignment, refill);
  }

  void release(SlabPool& pool) noexcept {
    for (BlockCutter& cutter : cutters_) cutter.release(&pool);
  }

 private:
  std::array<BlockCutter, Shelf::for_lanes> cutters_;
};

// Owns its blocks, and their items.
class BlockList {
 public:
  BlockList() = default;
  BlockList(BlockList&& other) noexcept { append(other); }
  BlockList& operator=(BlockList&&) = delete;
  BlockList(const BlockList&) = delete;
  BlockList& operator=(const BlockList&) = delete;

  ~BlockList() {
    if (first_ != nullptr) clear(nullptr);
  }

  [[nodiscard]] Block* first() const noexcept { return first_; }
  [[nodiscard]] Block* last() const noexcept { return last_; }

  // The writer of the last block keeps these two up to date.
  std::size_t weight = 0;
  std::uint64_t items = 0;

  void append(Block* block) noexcept {
    (first_ == nullptr ? first_ : last_->next) = block;
    last_ = block;
    weight += block->weight();
    items += block->count;
  }

  MAPSIDE_UNTYPED void append(BlockList& later) noexcept {
    if (later.first_ == nullptr) return;
    (first_ == nullptr ? first_ : last_->next) = std::exchange(later.first_, nullptr);
    last_ = later.last_;
    weight += std::exchange(later.weight, 0);
    items += std::exchange(later.items, 0);
  }

  void move_first_to(BlockList& other) noexcept {
    Block* const block = std::exchange(first_, std::exchange(first_->next, nullptr));
    weight -= block->weight();
    items -= block->count;
    other.append(block);
  }

  MAPSIDE_UNTYPED void drop_first(SlabPool* pool) noexcept {
    const Block block = *first_;
    if (block.destroy != nullptr) block.destroy(first_->items(), block.count);
    poison(std::exchange(first_, block.next), block.bytes);
    weight -= block.weight();
    items -= block.count;
    SlabPool::give_back(block.slab, block.bytes, pool);
  }

  MAPSIDE_UNTYPED void clear(SlabPool* pool) noexcept {
    while (first_ != nullptr) drop_first(pool);
  }

 private:
  Block* first_ = nullptr;
  Block* last_ = nullptr;
};

}  // namespace mapside::detail
