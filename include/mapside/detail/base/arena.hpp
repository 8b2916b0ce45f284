// Arena: bump allocation from slabs that are all freed together.
#pragma once

#include <cstddef>
#include <new>
#include <utility>

#include "attributes.hpp"
#include "pages.hpp"
#include "sizes.hpp"

namespace mapside::detail {

class Arena {
 public:
  static constexpr std::size_t default_slab_limit = 16 * mebibyte;

  explicit Arena(std::size_t slab_limit = default_slab_limit) noexcept : slab_limit_(slab_limit) {}

  Arena(Arena&& other) noexcept : slab_limit_(other.slab_limit_) { swap(other); }
  Arena& operator=(Arena&& other) noexcept {
    Arena(std::move(other)).swap(*this);
    return *this;
  }
  Arena(const Arena&) = delete;
  Arena& operator=(const Arena&) = delete;
  ~Arena() { release(); }

  MAPSIDE_NOINLINE std::byte* allocate(std::size_t bytes, std::size_t alignment) {
    if (static_cast<std::size_t>(end_ - next_) < bytes + alignment) add_slab(bytes + alignment);
    std::byte* const memory = align_up(next_, alignment);
    used_ += static_cast<std::size_t>(memory - next_) + bytes;
    next_ = memory + bytes;
    return memory;
  }

  [[nodiscard]] std::size_t used() const noexcept { return used_; }

  // Forgets every allocation but keeps the slabs, whose pages are already faulted in.
  void rewind() noexcept {
    splice(slabs_, spares_);
    next_ = end_ = nullptr;
    used_ = 0;
  }

  MAPSIDE_NOINLINE void release() noexcept {
    rewind();
    while (spares_ != nullptr) free_first_spare();
  }

  // Takes over the lifetime of what `other` has allocated.
  void adopt(Arena& other) noexcept {
    splice(other.slabs_, slabs_);
    used_ += other.used_;
    other.release();
  }

 private:
  struct Slab {
    Slab* next;
    std::size_t bytes;
  };

  static void splice(Slab*& from, Slab*& to) noexcept {
    while (from != nullptr) {
      Slab* const slab = std::exchange(from, from->next);
      slab->next = std::exchange(to, slab);
    }
  }

  void free_first_spare() noexcept {
    Slab* const slab = std::exchange(spares_, spares_->next);
    free_pages(slab, slab->bytes);
  }

  void add_slab(std::size_t payload) {
    std::size_t bytes = payload + sizeof(Slab);
    while (spares_ != nullptr && spares_->bytes < bytes) free_first_spare();
    void* memory = spares_;
    if (spares_ != nullptr) {
      bytes = spares_->bytes;
      spares_ = spares_->next;
    } else {
      // Growing fast reaches huge pages early; the untouched end of a slab is not resident.
      bytes = larger(bytes, smaller(4 * used_, slab_limit_));
      if (bytes >= huge_page / 2) bytes = round_up(bytes, huge_page);
      memory = allocate_pages(bytes);
    }
    slabs_ = ::new (memory) Slab{slabs_, bytes};
    next_ = static_cast<std::byte*>(memory) + sizeof(Slab);
    end_ = static_cast<std::byte*>(memory) + bytes;
  }

  void swap(Arena& other) noexcept {
    std::swap(slabs_, other.slabs_);
    std::swap(spares_, other.spares_);
    std::swap(next_, other.next_);
    std::swap(end_, other.end_);
    std::swap(used_, other.used_);
    std::swap(slab_limit_, other.slab_limit_);
  }

  Slab* slabs_ = nullptr;
  Slab* spares_ = nullptr;
  std::byte* next_ = nullptr;
  std::byte* end_ = nullptr;
  std::size_t used_ = 0;
  std::size_t slab_limit_;
};

}  // namespace mapside::detail
