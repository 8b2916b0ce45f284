// A memory resource that records its peak, and can refuse.
#pragma once

#include <algorithm>
#include <cstddef>
#include <memory_resource>
#include <mutex>

#include "awkward_types.hpp"

class CountingResource : public std::pmr::memory_resource {
 public:
  std::size_t live = 0;
  std::size_t peak = 0;
  long calls_left = -1;  // Throws InjectedFault when it reaches 0.

 private:
  void* do_allocate(std::size_t bytes, std::size_t alignment) override {
    const std::lock_guard lock(mutex_);
    if (calls_left-- == 0) throw InjectedFault{};
    peak = std::max(peak, live += bytes);
    return std::pmr::new_delete_resource()->allocate(bytes, alignment);
  }

  void do_deallocate(void* memory, std::size_t bytes, std::size_t alignment) override {
    const std::lock_guard lock(mutex_);
    live -= bytes;
    std::pmr::new_delete_resource()->deallocate(memory, bytes, alignment);
  }

  [[nodiscard]] bool do_is_equal(const memory_resource& other) const noexcept override {
    return this == &other;
  }

  std::mutex mutex_;
};
