// operator new, counted and wired to the Fuse.
#include <atomic>
#include <cstdlib>
#include <new>

#include "awkward_types.hpp"
#include "page_faults.hpp"

namespace {
std::atomic<long> live{0};
}

#ifdef MAPSIDE_TEST_PAGES
long live_allocations() { return live + PageFaults::live_pages; }
#else
long live_allocations() { return live; }
#endif

void* operator new(std::size_t bytes, const std::nothrow_t& /*tag*/) noexcept {
  if (Fuse::on_allocations.load(std::memory_order_relaxed) && Fuse::blows()) return nullptr;
  live.fetch_add(1, std::memory_order_relaxed);
  return std::malloc(bytes == 0 ? 1 : bytes);
}

void* operator new(std::size_t bytes) {
  void* const memory = operator new(bytes, std::nothrow);
  if (memory == nullptr) throw std::bad_alloc();
  return memory;
}

void operator delete(void* memory) noexcept {
  if (memory != nullptr) live.fetch_sub(1, std::memory_order_relaxed);
  std::free(memory);
}

void operator delete(void* memory, std::size_t /*bytes*/) noexcept { operator delete(memory); }
