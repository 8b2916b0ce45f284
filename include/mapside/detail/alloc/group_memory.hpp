// The heap memory of a group.
//
// A large allocation starts with the memory resource that it came from, so that a small one, and
// the group itself, need no room for that.
#pragma once

#include <cstddef>
#include <cstring>
#include <memory>
#include <memory_resource>

#include "../base/attributes.hpp"
#include "../base/sizes.hpp"

namespace mapside::detail {

template <class V>
class GroupMemory {
 public:
  // `memory` is null for the heap.
  static V* allocate(std::size_t count, std::pmr::memory_resource* memory) {
    if (count < large || count > unbounded / 2 / sizeof(V))
      return std::allocator<V>().allocate(count);
    V* const start =
        memory == nullptr
            ? std::allocator<V>().allocate(header + count)
            : static_cast<V*>(memory->allocate((header + count) * sizeof(V), alignof(V)));
    const Origin origin{memory};
    std::memcpy(static_cast<void*>(start), &origin, sizeof origin);
    return start + header;
  }

  // Inlined, GCC pairs a small allocation with the large branch, and warns about the offset.
  MAPSIDE_NOINLINE static void deallocate(V* values, std::size_t count) noexcept {
    if (count < large) return std::allocator<V>().deallocate(values, count);
    V* const start = values - header;
    Origin origin{};
    std::memcpy(&origin, static_cast<const void*>(start), sizeof origin);
    if (origin.memory == nullptr) return std::allocator<V>().deallocate(start, header + count);
    origin.memory->deallocate(start, (header + count) * sizeof(V), alignof(V));
  }

 private:
  struct Origin {
    std::pmr::memory_resource* memory;
  };

  // In values.
  static constexpr std::size_t large = larger(32 * kibibyte / sizeof(V), 8);
  static constexpr std::size_t header = (sizeof(Origin) + sizeof(V) - 1) / sizeof(V);
};

}  // namespace mapside::detail
