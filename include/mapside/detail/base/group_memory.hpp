// The heap memory of a group.
//
// A large block starts with the memory resource that it came from, so that a small one, and the
// group itself, need no room for that.
#pragma once

#include <cstddef>
#include <cstring>
#include <memory>
#include <memory_resource>

#include "memory_scope.hpp"
#include "sizes.hpp"

namespace mapside::detail {

template <class V>
class GroupMemory {
 public:
  static V* allocate(std::size_t count) {
    if (count < large || count > unbounded / 2 / sizeof(V))
      return std::allocator<V>().allocate(count);
    const Origin origin{MemoryScope::current()};
    V* const block =
        origin.memory == nullptr
            ? std::allocator<V>().allocate(header + count)
            : static_cast<V*>(origin.memory->allocate((header + count) * sizeof(V), alignof(V)));
    std::memcpy(static_cast<void*>(block), &origin, sizeof origin);
    return block + header;
  }

  static void deallocate(V* values, std::size_t count) noexcept {
    if (count < large) return std::allocator<V>().deallocate(values, count);
    V* const block = values - header;
    Origin origin{};
    std::memcpy(&origin, static_cast<const void*>(block), sizeof origin);
    if (origin.memory == nullptr) return std::allocator<V>().deallocate(block, header + count);
    origin.memory->deallocate(block, (header + count) * sizeof(V), alignof(V));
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
