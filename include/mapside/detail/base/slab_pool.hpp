// SlabPool: one operation's memory, cut into chunks for its arenas and used again when they end.
//
// A fresh page costs as much as the work done on it, so a slab whose chunks have all come back is
// kept for later ones. That needs chunks which end together to lie together: each names a shelf,
// and a slab serves one shelf at a time. A chunk may outlive the pool, if it is freed without it.
#pragma once

#include <array>
#include <atomic>
#include <cstddef>
#include <mutex>
#include <new>
#include <utility>

#include "attributes.hpp"
#include "lifetime.hpp"
#include "pages.hpp"
#include "poison.hpp"
#include "sizes.hpp"

namespace mapside::detail {

struct Slab {
  std::atomic<std::size_t> users;
  std::size_t bytes;
  std::size_t used;
  std::pmr::memory_resource* memory;
  Slab* next_spare;
};

// Its memory follows it.
struct Chunk {
  Chunk* next;
  Slab* slab;
  std::byte* end;
};

class SlabPool : Pinned {
 public:
  static constexpr std::size_t shelves = 13;

  explicit SlabPool(std::size_t slab_bytes = huge_page) noexcept : slab_bytes_(slab_bytes) {}

  ~SlabPool() {
    for (Slab* const slab : open_) {
      if (slab != nullptr) release(slab, nullptr);
    }
    keep_spares(0);
  }

  // A chunk with room for at least `needed` bytes, and for about `wanted`.
  MAPSIDE_NOINLINE Chunk* take(std::size_t shelf, std::size_t needed, std::size_t wanted) {
    needed = round_up(needed + sizeof(Chunk), grain);
    wanted = larger(needed, round_up(smaller(wanted, slab_bytes_ / 4), grain));
    Slab* retired = nullptr;
    const OnExit retire([&] {
      if (retired != nullptr) release(retired, this);
    });
    std::unique_lock held(mutex_);
    const auto has_room = [&] {
      return open_[shelf] != nullptr && open_[shelf]->bytes - open_[shelf]->used >= needed;
    };
    // A small job never has a whole slab.
    const bool alone = needed > slab_bytes_ / 2 || taken_ + wanted < 2 * slab_bytes_;
    if (!has_room() && !alone && spares_ == nullptr && in_making_ < most_in_making) add_spare(held);
    Slab* slab = open_[shelf];
    if (!has_room()) {
      if (alone) {
        slab = retired = new_slab(header_bytes + wanted);
      } else {
        slab = spares_ == nullptr ? new_slab(slab_bytes_) : take_spare();
        retired = std::exchange(open_[shelf], slab);
      }
    }
    const std::size_t bytes = smaller(wanted, slab->bytes - slab->used);
    std::byte* const start = reinterpret_cast<std::byte*>(slab) + slab->used;
    slab->used += bytes;
    slab->users.fetch_add(1, std::memory_order_relaxed);
    taken_ = smaller(taken_ + bytes, 2 * slab_bytes_);
    unpoison(start, sizeof(Chunk));
    return ::new (start) Chunk{nullptr, slab, start + bytes};
  }

  // Frees a list of chunks. `pool` is theirs, or null.
  MAPSIDE_NOINLINE static void give_back(Chunk* chunks, SlabPool* pool) noexcept {
    while (chunks != nullptr) {
      const Chunk chunk = *chunks;
      poison(chunks, static_cast<std::size_t>(chunk.end - reinterpret_cast<std::byte*>(chunks)));
      release(chunk.slab, pool);
      chunks = chunk.next;
    }
  }

  // From now on, idle slabs beyond so many bytes are freed.
  MAPSIDE_NOINLINE void keep_spares(std::size_t bytes) noexcept {
    const std::lock_guard lock(mutex_);
    most_spares_ = bytes / slab_bytes_;
    while (spare_count_ > most_spares_) free_slab(take_spare());
  }

 private:
  static constexpr std::size_t most_in_making = 8;  // So many may turn out not to be needed.
  static constexpr std::size_t grain = 16;
  static constexpr std::size_t header_bytes = round_up(sizeof(Slab), grain);

  Slab* new_slab(std::size_t bytes) const {
    void* const pages = allocate_pages(bytes, grain / 2, memory_);
    poison(static_cast<std::byte*>(pages) + header_bytes, bytes - header_bytes);
    return ::new (pages) Slab{{1}, bytes, header_bytes, memory_, nullptr};
  }

  // Its first byte brings in a whole huge page, which the other workers need not wait for.
  void add_spare(std::unique_lock<std::mutex>& held) {
    ++in_making_;
    held.unlock();
    Slab* slab = nullptr;
    {
      const OnExit relock([&] {
        held.lock();
        --in_making_;
      });
      slab = new_slab(slab_bytes_);
    }
    ++spare_count_;
    slab->next_spare = std::exchange(spares_, slab);
  }

  Slab* take_spare() noexcept {
    --spare_count_;
    Slab* const slab = std::exchange(spares_, spares_->next_spare);
    slab->users.store(1, std::memory_order_relaxed);
    slab->used = header_bytes;
    return slab;
  }

  static void free_slab(Slab* slab) noexcept {
    unpoison(slab, slab->bytes);
    free_pages(slab, slab->bytes, grain / 2, slab->memory);
  }

  MAPSIDE_NOINLINE static void release(Slab* slab, SlabPool* pool) noexcept {
    if (slab->users.fetch_sub(1, std::memory_order_acq_rel) != 1) return;
    if (pool != nullptr && slab->bytes == pool->slab_bytes_) {
      const std::lock_guard lock(pool->mutex_);
      if (pool->spare_count_ < pool->most_spares_) {
        ++pool->spare_count_;
        slab->next_spare = std::exchange(pool->spares_, slab);
        return;
      }
    }
    free_slab(slab);
  }

  std::size_t slab_bytes_;
  std::pmr::memory_resource* memory_ = MemoryScope::current();
  std::mutex mutex_;
  std::array<Slab*, shelves> open_{};  // The pool is one of each one's users.
  Slab* spares_ = nullptr;
  std::size_t spare_count_ = 0;
  std::size_t in_making_ = 0;
  std::size_t most_spares_ = unbounded;
  std::size_t taken_ = 0;
};

}  // namespace mapside::detail
