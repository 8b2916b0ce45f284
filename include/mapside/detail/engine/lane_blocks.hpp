// LaneBlocks: the untyped memory of a shuffle, a list of segments for each lane.
//
// A lane is one hash bucket of one partition. A segment holds items of one kind, and a lane's
// segments are in the order written, which is what keeps a key's values and combiners in order.
#pragma once

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <new>
#include <utility>

#include "../base/arena.hpp"
#include "../base/array.hpp"
#include "../base/attributes.hpp"
#include "../base/lifetime.hpp"
#include "../base/prefetch.hpp"
#include "../base/sizes.hpp"

namespace mapside::detail {

enum class ItemKind : std::uint8_t { value, combiner };

struct Segment {
  Segment* next;
  std::byte* begin;
  std::byte* end;
  ItemKind kind;
};

// What a store is expected to receive. It decides only how memory is laid out.
struct StoreForecast {
  std::size_t bytes = 0;
  const std::uint8_t* fullness = nullptr;  // By lane, in 255ths of an even share; null if unknown.
};

class LaneBlocks : Pinned {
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
    std::size_t bytes = 0;  // Of its blocks.
    Chunk* own_chunks = nullptr;
  };

  // Lanes are read in order, so a band of them can give its memory back before the next is read.
  // A lane with much of a store does not wait for its band: it has chunks of its own, on one of the
  // next shelves. The last shelf is for rows.
  static constexpr std::size_t bands = 4;
  static constexpr std::size_t heavy_shelves = SlabPool::shelves - bands - 1;
  static constexpr std::size_t smallest_block = 192;
  static constexpr std::size_t bytes_per_lane = 2 * sizeof(Cursor) + sizeof(Lane);

  static std::size_t band_of(std::size_t lane, std::size_t lanes) noexcept {
    return lane * bands / lanes;
  }
  static std::size_t lanes_in(std::size_t band, std::size_t lanes) noexcept {
    return ((band + 1) * lanes + bands - 1) / bands - (band * lanes + bands - 1) / bands;
  }

  MAPSIDE_NOINLINE LaneBlocks(std::size_t lanes, SlabPool& pool, StoreForecast forecast)
      : cursors_(Array<Cursor>::zeroed(2 * lanes)),
        lanes_(Array<Lane>::zeroed(lanes)),
        pool_(&pool),
        forecast_(forecast) {
    for (std::size_t band = 0; band < bands; ++band)
      arenas_[band] = Arena(pool, band, larger(forecast.bytes / bands / 8, 2 * kibibyte));
  }

  MAPSIDE_NOINLINE virtual ~LaneBlocks() {
    if (own_bytes_ == 0) return;
    for (const Lane& lane : lanes_) SlabPool::give_back(lane.own_chunks, pool_);
  }

  [[nodiscard]] std::size_t lanes() const noexcept { return lanes_.size(); }
  [[nodiscard]] Arena& arena_of(std::size_t lane) noexcept {
    return arenas_[band_of(lane, lanes())];
  }

  // With what the items own.
  [[nodiscard]] std::size_t bytes() const noexcept {
    std::size_t total = heap_bytes_ + own_bytes_;
    for (const Arena& arena : arenas_) total += arena.used();
    return total;
  }
  [[nodiscard]] std::size_t heap_bytes() const noexcept { return heap_bytes_ + text_bytes_; }

  [[nodiscard]] std::size_t owned_bytes() const noexcept { return heap_bytes_; }

  [[nodiscard]] Cursor* cursors(ItemKind kind) const noexcept {
    return cursors_.begin() + (kind == ItemKind::value ? 0 : lanes_.size());
  }

  // So many bytes are coming for one lane.
  void expect(std::size_t bytes) noexcept { expected_ = bytes; }

  // Starts a segment with room for at least one item.
  MAPSIDE_NOINLINE void open(std::size_t index, ItemKind kind, std::size_t size,
                             std::size_t alignment) {
    Lane& lane = lanes_[index];
    seal(index);
    std::byte* free = lane.last == nullptr ? lane.block_end : lane.last->end;
    const std::size_t needed = alignof(Segment) + sizeof(Segment) + alignment + size;
    if (static_cast<std::size_t>(lane.block_end - free) < needed) {
      // Blocks grow with the lane, so that a half-empty one stays a small part of it.
      const std::size_t share = forecast_.bytes / lanes();
      const std::size_t forecast = lane.bytes == 0 && forecast_.fullness != nullptr
                                       ? share * forecast_.fullness[index] / 255
                                       : share / 16;
      const std::size_t bytes = larger(
          needed, bounded(expected_ != 0 ? expected_ + needed : larger(forecast, lane.bytes / 8),
                          smallest_block, 32 * kibibyte));
      expected_ -= smaller(expected_, bytes - needed);
      free = allocate(index, bytes);
      lane.block_end = free + bytes;
      lane.bytes += bytes;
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

  // Drops the lane's first segment, whose items have been destroyed, and returns the next.
  Segment* pop(std::size_t index) noexcept {
    Lane& lane = lanes_[index];
    lane.first = lane.first->next;
    if (lane.first != nullptr) return lane.first;
    if (lane.own_chunks != nullptr) SlabPool::give_back(lane.own_chunks, pool_);
    lane = {};
    return nullptr;
  }

  // Its first items, and where it lies in the next store.
  void prefetch_lane(std::size_t index) const noexcept {
    for (std::size_t offset = 0; offset < 32 * cache_line; offset += cache_line)
      prefetch_ahead(lanes_[index].first, offset);
    if (next_store == nullptr) return;
    prefetch(next_store->lanes_.begin() + index);
    prefetch(next_store->cursors_.begin() + index);
  }

  // Writes how full each lane is, as a forecast for the next store.
  MAPSIDE_NOINLINE void report_fullness(std::uint8_t* fullness) const noexcept {
    const std::size_t share = (bytes() - heap_bytes_ - text_bytes_) / lanes() + 1;
    for (std::size_t lane = 0; lane < lanes(); ++lane)
      fullness[lane] = static_cast<std::uint8_t>(std::uint64_t{smaller(lanes_[lane].bytes, share)} *
                                                 255 / share);
  }

  // The band's lanes must be empty.
  void release_band(std::size_t band) noexcept { arenas_[band].release(); }

  // All lanes must be empty.
  void release() noexcept {
    for (Arena& arena : arenas_) arena.release();
    heap_bytes_ = text_bytes_ = own_bytes_ = 0;
  }

  LaneBlocks* next_store = nullptr;  // In a StoreList.
  std::size_t weight = 0;            // Of the content alone, so it does not depend on the forecast.

 protected:
  std::size_t heap_bytes_ = 0;
  std::size_t text_bytes_ = 0;  // Of long keys, in the arenas.

 private:
  std::byte* allocate(std::size_t index, std::size_t block_bytes) {
    Lane& lane = lanes_[index];
    // A store without a forecast may be filled lane by lane, and then its first lanes seem heavy.
    if (forecast_.bytes == 0 || lane.bytes < 64 * kibibyte ||
        lane.bytes < (bytes() - heap_bytes_) / heavy_shelves)
      return arena_of(index).allocate(block_bytes, alignof(Segment));
    Chunk* const chunk = pool_->take(bands + index % heavy_shelves, block_bytes, 0);
    chunk->next = std::exchange(lane.own_chunks, chunk);
    own_bytes_ += block_bytes;
    unpoison(chunk + 1, block_bytes);
    return reinterpret_cast<std::byte*>(chunk + 1);
  }

  Array<Cursor> cursors_;
  Array<Lane> lanes_;
  std::array<Arena, bands> arenas_;
  SlabPool* pool_;
  std::size_t own_bytes_ = 0;
  StoreForecast forecast_;
  std::size_t expected_ = 0;
};

// Stores in input order.
class StoreList {
 public:
  StoreList() = default;
  StoreList(StoreList&& other) noexcept { append(other); }
  StoreList& operator=(StoreList&&) = delete;
  StoreList(const StoreList&) = delete;
  StoreList& operator=(const StoreList&) = delete;
  ~StoreList() { clear(); }

  [[nodiscard]] LaneBlocks* first() const noexcept { return first_; }

  MAPSIDE_NOINLINE void clear() noexcept {
    while (first_ != nullptr) delete take_first();
  }

  // Takes ownership.
  void append(LaneBlocks* store) noexcept {
    (first_ == nullptr ? first_ : last_->next_store) = store;
    last_ = store;
  }

  MAPSIDE_NOINLINE void append(StoreList& later) noexcept {
    if (later.first_ == nullptr) return;
    append(std::exchange(later.first_, nullptr));
    last_ = later.last_;
  }

  // Gives up ownership.
  LaneBlocks* take_first() noexcept {
    return std::exchange(first_, std::exchange(first_->next_store, nullptr));
  }

  [[nodiscard]] std::size_t weight() const noexcept {
    std::size_t total = 0;
    for (const LaneBlocks* store = first_; store != nullptr; store = store->next_store)
      total += store->weight;
    return total;
  }

  MAPSIDE_NOINLINE void release_band(std::size_t band) const noexcept {
    for (LaneBlocks* store = first_; store != nullptr; store = store->next_store)
      store->release_band(band);
  }

 private:
  LaneBlocks* first_ = nullptr;
  LaneBlocks* last_ = nullptr;
};

// Tells when all lanes of a band have been read, whichever workers read them.
class BandCounter {
 public:
  void reset(std::size_t lanes) noexcept {
    lanes_ = lanes;
    for (std::size_t band = 0; band < LaneBlocks::bands; ++band)
      unread_[band].store(LaneBlocks::lanes_in(band, lanes), std::memory_order_relaxed);
  }

  // Returns whether it was its band's last.
  bool finish(std::size_t lane, std::size_t& band) noexcept {
    band = LaneBlocks::band_of(lane, lanes_);
    return unread_[band].fetch_sub(1, std::memory_order_acq_rel) == 1;
  }

 private:
  std::size_t lanes_ = 1;
  std::array<std::atomic<std::size_t>, LaneBlocks::bands> unread_{};
};

}  // namespace mapside::detail
