// Large buffers, from the user's memory resource or straight from the operating system.
//
// Faulting in small pages costs more than aggregating the records on them, so big buffers ask
// for huge pages. Bypassing malloc also means that freeing one really returns the memory.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory_resource>
#include <new>
#include <type_traits>

#include "../base/attributes.hpp"
#include "../base/sizes.hpp"

#if __has_include(<sys/mman.h>)
#include <sys/mman.h>
#endif

namespace mapside::detail {

inline constexpr std::size_t cache_line = 64;
inline constexpr std::size_t huge_page = 2 * mebibyte;

// Less comes from the heap, whose pages a repeated call finds warm.
inline constexpr std::size_t smallest_mapped = huge_page / 4 * 3;

inline std::byte* align_up(std::byte* address, std::size_t alignment) noexcept {
  const auto number = reinterpret_cast<std::uintptr_t>(address);
  return address + (round_up(number, alignment) - number);
}

// Advice only: where the system declines, small pages work as well.
inline void advise_huge_pages([[maybe_unused]] void* memory,
                              [[maybe_unused]] std::size_t bytes) noexcept {
#ifdef MADV_HUGEPAGE
  if (bytes < huge_page) return;
  std::byte* const first = align_up(static_cast<std::byte*>(memory), huge_page);
  const auto rest = static_cast<std::size_t>(static_cast<std::byte*>(memory) + bytes - first);
  if (rest >= huge_page) ::madvise(first, rest / huge_page * huge_page, MADV_HUGEPAGE);
#endif
}

// For memory that is about to be filled: one call costs less than a fault for each page.
inline void advise_filling([[maybe_unused]] void* memory,
                           [[maybe_unused]] std::size_t bytes) noexcept {
#ifdef MADV_POPULATE_WRITE
  constexpr std::size_t page = 4 * kibibyte;  // With larger pages, most calls are just refused.
  if (bytes < 8 * page) return;
  advise_huge_pages(memory, bytes);
  ::madvise(align_up(static_cast<std::byte*>(memory), page), (bytes / page - 1) * page,
            MADV_POPULATE_WRITE);
#endif
}

// `memory` is null for the system's.
MAPSIDE_UNTYPED void* allocate_pages(std::size_t bytes, std::size_t alignment,
                                     std::pmr::memory_resource* memory) {
  if (memory != nullptr) return memory->allocate(bytes, alignment);
  if (alignment > __STDCPP_DEFAULT_NEW_ALIGNMENT__)
    return ::operator new(bytes, std::align_val_t{alignment});
#ifdef MAP_ANONYMOUS
  if (bytes >= smallest_mapped) {
    const std::size_t length = round_up(bytes, huge_page);
    void* const mapped = ::mmap(nullptr, length + huge_page, PROT_READ | PROT_WRITE,
                                MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (mapped == MAP_FAILED) throw std::bad_alloc();
    std::byte* const first = align_up(static_cast<std::byte*>(mapped), huge_page);
    const auto lead = static_cast<std::size_t>(first - static_cast<std::byte*>(mapped));
    if (lead != 0) ::munmap(mapped, lead);
    ::munmap(first + length, huge_page - lead);
    // A last page that is less than half used stays small.
    advise_huge_pages(first, bytes + huge_page / 2);
    return first;
  }
#endif
  return ::operator new(bytes);
}

MAPSIDE_UNTYPED void* allocate_array(std::size_t count, std::size_t size, std::size_t alignment,
                                     std::pmr::memory_resource* memory) {
  if (static_cast<double>(count) * static_cast<double>(size) > static_cast<double>(unbounded) / 2)
    throw std::bad_alloc();
  return allocate_pages(count * size, alignment, memory);
}

MAPSIDE_UNTYPED void free_pages(void* pages, std::size_t bytes, std::size_t alignment,
                                std::pmr::memory_resource* memory) noexcept {
  if (memory != nullptr) return memory->deallocate(pages, bytes, alignment);
  if (alignment > __STDCPP_DEFAULT_NEW_ALIGNMENT__)
    return ::operator delete(pages, std::align_val_t{alignment});
#ifdef MAP_ANONYMOUS
  if (bytes >= smallest_mapped) {
    ::munmap(pages, round_up(bytes, huge_page));
    return;
  }
#endif
  ::operator delete(pages);
}

template <class T>
struct PageAllocator {
  using value_type = T;
  using propagate_on_container_move_assignment = std::true_type;
  using propagate_on_container_swap = std::true_type;

  PageAllocator() = default;
  explicit PageAllocator(std::pmr::memory_resource* resource) noexcept : memory(resource) {}
  template <class U>
  PageAllocator(const PageAllocator<U>& other) noexcept : memory(other.memory) {}

  T* allocate(std::size_t count) {
    return static_cast<T*>(allocate_array(count, element_bytes(), alignof(T), memory));
  }
  void deallocate(T* pages, std::size_t count) noexcept {
    detail::free_pages(pages, count * element_bytes(), alignof(T), memory);
  }
  static constexpr std::size_t element_bytes() noexcept { return sizeof(T); }

  friend bool operator==(const PageAllocator&, const PageAllocator&) = default;

  std::pmr::memory_resource* memory = nullptr;  // The system's.
};

}  // namespace mapside::detail
