// Arena: bump allocation from chunks of a pool, which are all freed together.
#pragma once

#include <cstddef>
#include <utility>

#include "attributes.hpp"
#include "sizes.hpp"
#include "slab_pool.hpp"

namespace mapside::detail {

class Arena {
 public:
  // Can only adopt, and may outlive the pool of what it adopts.
  Arena() = default;

  // Chunks have at least `chunk_bytes`, and grow with the content.
  Arena(SlabPool& pool, std::size_t shelf, std::size_t chunk_bytes) noexcept
      : pool_(&pool), shelf_(shelf), chunk_bytes_(chunk_bytes) {}

  Arena(Arena&& other) noexcept { *this = std::move(other); }
  Arena& operator=(Arena&& other) noexcept {
    release();
    pool_ = other.pool_;
    shelf_ = other.shelf_;
    chunk_bytes_ = other.chunk_bytes_;
    adopt(other);
    return *this;
  }
  Arena(const Arena&) = delete;
  Arena& operator=(const Arena&) = delete;
  ~Arena() { release(); }

  MAPSIDE_NOINLINE std::byte* allocate(std::size_t bytes, std::size_t alignment) {
    if (static_cast<std::size_t>(end_ - next_) < bytes + alignment) {
      Chunk* const chunk = pool_->take(shelf_, bytes + alignment, larger(chunk_bytes_, used_ / 4));
      chunk->next = std::exchange(chunks_, chunk);
      next_ = reinterpret_cast<std::byte*>(chunk + 1);
      end_ = chunk->end;
    }
    std::byte* const memory = align_up(next_, alignment);
    used_ += bytes;
    next_ = memory + bytes;
    unpoison(memory, bytes);
    return memory;
  }

  // What is left of the last chunk.
  [[nodiscard]] std::size_t room() const noexcept { return static_cast<std::size_t>(end_ - next_); }
  [[nodiscard]] std::size_t used() const noexcept { return used_; }

  void release() noexcept {
    if (chunks_ != nullptr) SlabPool::give_back(std::exchange(chunks_, nullptr), pool_);
    next_ = end_ = nullptr;
    used_ = 0;
  }

  // Takes over the lifetime of what `other` has allocated.
  MAPSIDE_NOINLINE void adopt(Arena& other) noexcept {
    while (other.chunks_ != nullptr) {
      Chunk* const chunk = std::exchange(other.chunks_, other.chunks_->next);
      chunk->next = std::exchange(chunks_, chunk);
    }
    used_ += other.used_;
    other.release();
  }

 private:
  SlabPool* pool_ = nullptr;
  std::size_t shelf_ = 0;
  std::size_t chunk_bytes_ = 0;
  Chunk* chunks_ = nullptr;
  std::byte* next_ = nullptr;
  std::byte* end_ = nullptr;
  std::size_t used_ = 0;
};

}  // namespace mapside::detail
