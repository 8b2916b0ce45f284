// SlabPool: one operation's memory, in slabs that are used again once all their bytes are back.
//
// A fresh page costs as much as the work done on it, so rows are written on the slabs that the
// shuffle has emptied. Bytes may outlive the pool.
#pragma once

#include <array>
#include <atomic>
#include <cstddef>
#include <memory_resource>
#include <mutex>
#include <new>
#include <utility>

#include "../base/attributes.hpp"
#include "../base/lifetime.hpp"
#include "../base/sizes.hpp"
#include "pages.hpp"
#include "poison.hpp"
#include "shelf.hpp"

namespace mapside::detail {

// Its memory follows it.
struct alignas(8) Slab {
  std::atomic<std::size_t> outstanding;  // Bytes that have yet to come back.
  std::size_t bytes;
  std::pmr::memory_resource* memory;
  Slab* next_spare;
};

// Unused bytes of one slab.
struct Stretch {
  [[nodiscard]] std::size_t size() const noexcept { return static_cast<std::size_t>(end - next); }

  Slab* slab = nullptr;
  std::byte* next = nullptr;
  std::byte* end = nullptr;
};

class SlabPool : Pinned {
 public:
  static constexpr std::size_t grain = alignof(Slab);

  SlabPool(std::size_t slab_bytes, std::pmr::memory_resource* memory) noexcept
      : slab_bytes_(slab_bytes), memory_(memory) {}

  MAPSIDE_NOINLINE ~SlabPool() {
    if (taken_ < slab_bytes_) return;
    for (const Stretch& rest : open_) give_back(rest.slab, rest.size() + sizeof(Slab), nullptr);
    keep_spares(0);
  }

  [[nodiscard]] std::pmr::memory_resource* memory() const noexcept { return memory_; }

  // At least `needed` bytes, which is a multiple of the grain, and about `wanted`. The caller will
  // cut more pieces of that size.
  MAPSIDE_UNTYPED Stretch take(Shelf shelf, std::size_t needed, std::size_t wanted) {
    wanted = larger(smaller(wanted, slab_bytes_ / 4) / needed, 1) * needed;
    std::unique_lock held(mutex_);
    taken_ = smaller(taken_ + wanted, 2 * slab_bytes_);
    // A small job lives on the heap, whose pages are usually warm. A large item cannot use the
    // spares, so it replaces them.
    if (needed > slab_bytes_ / 2 || taken_ < 2 * slab_bytes_) {
      free_spares_beyond(spare_count_ - smaller(spare_count_, (needed - 1) / slab_bytes_ + 1));
      held.unlock();
      return fill(new_slab(sizeof(Slab) + wanted), 0);
    }

    Stretch& open = open_[shelf.index()];
    if (open.size() < needed && spares_ == nullptr) add_spare(held);
    Stretch retired;
    if (open.size() < needed) {
      --spare_count_;
      // The shelf holds the header's bytes, so that the slab lasts for as long as it is open.
      retired =
          std::exchange(open, fill(std::exchange(spares_, spares_->next_spare), sizeof(Slab)));
    }
    const Stretch taken{open.slab, open.next, open.next + smaller(wanted, open.size())};
    open.next = taken.end;
    held.unlock();
    give_back(retired.slab, retired.size() + sizeof(Slab), this);
    return taken;
  }

  // `slab` may be null. So may `pool`, and then an empty slab is freed.
  MAPSIDE_UNTYPED static void give_back(Slab* slab, std::size_t bytes, SlabPool* pool) noexcept {
    if (slab == nullptr || slab->outstanding.fetch_sub(bytes, std::memory_order_acq_rel) != bytes)
      return;
    if (pool != nullptr && slab->bytes == pool->slab_bytes_) {
      const std::lock_guard lock(pool->mutex_);
      if (pool->spare_count_ < pool->most_spares_) return pool->push_spare(slab);
    }
    free_slab(slab);
  }

  // From now on, empty slabs beyond so many bytes are freed.
  MAPSIDE_UNTYPED void keep_spares(std::size_t bytes) noexcept {
    const std::lock_guard lock(mutex_);
    most_spares_ = bytes / slab_bytes_;
    free_spares_beyond(most_spares_);
  }

 private:
  static constexpr std::size_t most_in_making = 8;

  void free_spares_beyond(std::size_t count) noexcept {
    for (; spare_count_ > count; --spare_count_)
      free_slab(std::exchange(spares_, spares_->next_spare));
  }

  static Stretch fill(Slab* slab, std::size_t held_back) noexcept {
    slab->outstanding.store(slab->bytes - sizeof(Slab) + held_back, std::memory_order_relaxed);
    auto* const start = reinterpret_cast<std::byte*>(slab);
    return {slab, start + sizeof(Slab), start + slab->bytes};
  }

  Slab* new_slab(std::size_t bytes) const {
    void* const pages = allocate_pages(bytes, grain, memory_);
    poison(static_cast<Slab*>(pages) + 1, bytes - sizeof(Slab));
    return ::new (pages) Slab{{0}, bytes, memory_, nullptr};
  }

  static void free_slab(Slab* slab) noexcept {
    unpoison(slab, slab->bytes);
    free_pages(slab, slab->bytes, grain, slab->memory);
  }

  void push_spare(Slab* slab) noexcept {
    ++spare_count_;
    slab->next_spare = std::exchange(spares_, slab);
  }

  // A slab's first byte brings in a whole huge page, which the other workers need not wait for.
  // They may each make a slab meanwhile, so only a few do that without the lock.
  void add_spare(std::unique_lock<std::mutex>& held) {
    if (in_making_ == most_in_making) return push_spare(new_slab(slab_bytes_));
    ++in_making_;
    held.unlock();
    Slab* const slab = new_slab(slab_bytes_);  // If this throws, the operation ends.
    held.lock();
    --in_making_;
    push_spare(slab);
  }

  std::size_t slab_bytes_;
  std::pmr::memory_resource* memory_;
  std::mutex mutex_;
  std::array<Stretch, Shelf::count> open_{};
  Slab* spares_ = nullptr;
  std::size_t spare_count_ = 0;
  std::size_t most_spares_ = unbounded;
  std::size_t in_making_ = 0;
  std::size_t taken_ = 0;
};

}  // namespace mapside::detail
