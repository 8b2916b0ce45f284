// MemoryScope: the memory resource of the operation that this thread is working for.
//
// Buffers read it when they are made and remember it, so that no constructor in between has to
// pass it on. Every operation and worker sets its own, null included, and restores the outer one.
#pragma once

#include <memory_resource>
#include <utility>

#include "lifetime.hpp"

namespace mapside::detail {

class MemoryScope : Pinned {
 public:
  explicit MemoryScope(std::pmr::memory_resource* memory) noexcept
      : outer_(std::exchange(innermost(), memory)) {}
  ~MemoryScope() { innermost() = outer_; }

  // Null for the system's memory.
  static std::pmr::memory_resource* current() noexcept { return innermost(); }

 private:
  static std::pmr::memory_resource*& innermost() noexcept {
    thread_local std::pmr::memory_resource* memory = nullptr;
    return memory;
  }

  std::pmr::memory_resource* outer_;
};

}  // namespace mapside::detail
