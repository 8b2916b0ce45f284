// ProbeTable: the slots of AppendOnlyMap. tags.hpp describes how they are probed.
//
// The null key has the slot after the last group and is never hashed or compared.
// The caller supplies hashes, and decides when to grow.
#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <memory>
#include <stdexcept>
#include <type_traits>
#include <utility>

#include "../../key_traits.hpp"
#include "../alloc/pages.hpp"
#include "../base/attributes.hpp"
#include "../base/errors.hpp"
#include "../base/sizes.hpp"
#include "../meta/traits.hpp"
#include "../os/prefetch.hpp"
#include "tags.hpp"

namespace mapside::detail {

// Keys are const so that users cannot change them. The library moves a key only out of an entry
// that it is about to destroy.
template <class K, class V>
K&& take_key(std::pair<const K, V>& entry) noexcept {
  return std::move(const_cast<K&>(entry.first));
}

template <class K, class V, class Allocator>
class ProbeTable {
 public:
  using Entry = std::pair<const K, V>;

  // Growth must not fail half way, so entries whose move may throw stay put behind a pointer.
  static constexpr bool boxed =
      !std::is_nothrow_move_constructible_v<K> || !std::is_nothrow_move_constructible_v<V>;
  using Slot = std::conditional_t<boxed, Entry*, Entry>;

  static Entry& entry_in(Slot& slot) noexcept {
    if constexpr (boxed) {
      return *slot;
    } else {
      return slot;
    }
  }

  // The first slot that a search would compare or, if no tag `matches`, that a new key would get.
  struct Candidate {
    std::uint64_t hash;
    Slot* slot;
    unsigned matches;
  };

  // Everything a search reads. A hot loop copies it to keep it in registers.
  struct Index : Tags {
    Slot* slots = nullptr;
    bool has_null = false;

    // Asks the cache for the candidate's slot. No branch depends on the tags.
    [[nodiscard]] MAPSIDE_ALWAYS_INLINE Candidate fetch(std::uint64_t hash) const noexcept {
      const std::size_t group = home(hash);
      const unsigned matches = detail::match_tags(tags + group, repeated_tag(hash));
      Slot* const slot = slots + group +
                         detail::lowest_bit(matches | detail::match_tags(tags + group, 0) |
                                            1U << (group_size - 1));
      detail::prefetch(slot);
      // Such a slot may lie across two cache lines.
      if constexpr (cache_line % sizeof(Slot) != 0) detail::prefetch_ahead(slot, sizeof(Slot) - 1);
      return {hash, slot, matches};
    }

    // Null if the key is not the first candidate, although it may be a later one.
    template <class Q, class Equal>
    MAPSIDE_ALWAYS_INLINE Slot* find_first(std::uint64_t hash, const Q& key,
                                           const Equal& equal) const {
      if (detail::is_null_key<K>(key)) return has_null ? slots + capacity() : nullptr;
      const std::size_t group = home(hash);
      const unsigned matches = detail::match_tags(tags + group, repeated_tag(hash));
      if (matches == 0) [[unlikely]]
        return nullptr;
      Slot& slot = slots[group + lowest_bit(matches)];
      if (!equal(entry_in(slot).first, key)) [[unlikely]]
        return nullptr;
      return detail::address_of(slot);
    }

    // Inline only as far as the first candidate, which keeps callers' loops in registers.
    template <bool FetchSlotsEarly = false, class Q, class Equal>
    MAPSIDE_ALWAYS_INLINE Slot* find(std::uint64_t hash, const Q& key, const Equal& equal) const {
      if (detail::is_null_key<K>(key)) return has_null ? slots + capacity() : nullptr;
      const std::size_t group = home(hash);
      if (const unsigned matches = detail::match_tags(tags + group, repeated_tag(hash)))
          [[likely]] {
        Slot* const first = slots + group;
        // Runs while the tags are still on their way, if the branch predicts a hit.
        if constexpr (FetchSlotsEarly) detail::prefetch(first);
        Slot& slot = first[lowest_bit(matches)];
        if (equal(entry_in(slot).first, key)) [[likely]]
          return detail::address_of(slot);
      } else if (!overflowed(group, hash)) [[likely]] {
        return nullptr;
      }
      return probe<Q>(tags, slots, group_mask, hash, key, equal);
    }

    // Takes the members one by one, so that the caller's copy of them need not be in memory.
    template <class Q, class Equal>
    MAPSIDE_NOINLINE static Slot* probe(std::uint8_t* tags, Slot* slots, std::size_t group_mask,
                                        std::uint64_t hash, Cheaply<Q> key, const Equal& equal) {
      const std::size_t found = Tags{tags, group_mask}.search(hash, [&](std::size_t position) {
        return equal(entry_in(slots[position]).first, std::as_const(key));
      });
      return found == unbounded ? nullptr : slots + found;
    }
  };

  static constexpr std::size_t max_capacity = std::bit_floor(smaller(
      unbounded / 4 / (sizeof(Slot) + 2), static_cast<std::size_t>(~std::uint64_t{0} >> 24)));

  static std::size_t capacity_for(std::size_t entries) {
    if (entries > Tags::room_in(max_capacity)) {
      fail<std::length_error>("mapside: a map of this type holds at most {} entries, not {}",
                              {Tags::room_in(max_capacity), entries});
    }
    return Tags::capacity_for(entries);
  }

  explicit ProbeTable(const Allocator& allocator) noexcept : allocator_(allocator) {}

  ProbeTable(std::size_t capacity, const Allocator& allocator) : allocator_(allocator) {
    if (capacity == 0) return;
    ByteAllocator bytes(allocator_);
    block_ = std::to_address(ByteTraits::allocate(bytes, bytes_for(capacity)));
    if constexpr (is_instance<Allocator, std::allocator>) {
      advise_huge_pages(block_, bytes_for(capacity));
    }
    std::byte* const slots = align_up(block_, alignment);
    index_.slots = reinterpret_cast<Slot*>(slots);
    index_.tags =
        reinterpret_cast<std::uint8_t*>(align_up(slots + slot_bytes(capacity), group_size));
    index_.group_mask = capacity - group_size;
    capacity_ = capacity;
    forget_entries();
  }

  ProbeTable(ProbeTable&& other) noexcept : allocator_(other.allocator_) { swap_storage(other); }
  ProbeTable& operator=(ProbeTable&&) = delete;
  ProbeTable(const ProbeTable&) = delete;
  ProbeTable& operator=(const ProbeTable&) = delete;

  MAPSIDE_NOINLINE ~ProbeTable() {
    if (block_ == nullptr) return;
    destroy_entries();
    ByteAllocator bytes(allocator_);
    ByteTraits::deallocate(bytes,
                           std::pointer_traits<typename ByteTraits::pointer>::pointer_to(*block_),
                           bytes_for(capacity_));
  }

  // Both allocators must be equal, or be swapped as well.
  void swap_storage(ProbeTable& other) noexcept {
    std::swap(index_, other.index_);
    std::swap(size_, other.size_);
    std::swap(capacity_, other.capacity_);
    std::swap(block_, other.block_);
  }

  [[nodiscard]] const Index& index() const noexcept { return index_; }
  [[nodiscard]] std::size_t size() const noexcept { return size_; }
  [[nodiscard]] std::size_t capacity() const noexcept { return capacity_; }
  [[nodiscard]] bool full() const noexcept { return size_ >= Tags::room_in(capacity_); }
  [[nodiscard]] Allocator& allocator() noexcept { return allocator_; }
  [[nodiscard]] const Allocator& allocator() const noexcept { return allocator_; }

  static constexpr std::size_t bytes_for(std::size_t capacity) noexcept {
    return alignment + slot_bytes(capacity) + group_size + Tags::bytes_for(capacity);
  }

  // The key must be absent and the table not full. `args` construct the entry.
  template <class... Args>
  MAPSIDE_ALWAYS_INLINE Slot* emplace(std::uint64_t hash, bool is_null, Args&&... args) {
    return emplace_at(is_null ? index_.capacity() : index_.vacancy(hash), hash,
                      std::forward<Args>(args)...);
  }

  // At a vacancy for this hash, or at capacity() for the null key.
  template <class... Args>
  MAPSIDE_ALWAYS_INLINE Slot* emplace_at(std::size_t position, std::uint64_t hash, Args&&... args) {
    Slot* const slot = index_.slots + position;
    construct(slot, std::forward<Args>(args)...);
    ++size_;
    if (Nullable<K> && position == capacity_) {
      index_.has_null = true;
    } else {
      index_.tags[position] = static_cast<std::uint8_t>(repeated_tag(hash));
    }
    return slot;
  }

  // Takes over the entries of `other`, which has an equal allocator. `hash_of` is called once for
  // each key, in the order of for_each_hashed, and must not throw.
  template <class HashOf>
  void relocate_from(ProbeTable& other, HashOf hash_of) noexcept {
    const Index index = index_;
    other.for_each_hashed([&](Slot& slot) {
      const std::uint64_t hash = hash_of(entry_in(slot).first);
      const std::size_t position = index.vacancy(hash);
      relocate(slot, index.slots + position);
      index.tags[position] = static_cast<std::uint8_t>(repeated_tag(hash));
    });
    if (other.index_.has_null) {
      relocate(other.index_.slots[other.capacity_], index.slots + capacity_);
      index_.has_null = true;
    }
    size_ += std::exchange(other.size_, 0);
  }

  // Every slot in use but the null key's, in memory order.
  template <class Visit>
  void for_each_hashed(Visit visit) const {
    const Index index = index_;
    for (std::size_t group = 0, end = capacity_; group < end; group += group_size) {
      const auto used = static_cast<unsigned>(
          std::countr_zero(detail::match_tags(index.tags + group, 0) | 1U << group_size));
      for (std::size_t i = 0; i < used; ++i) visit(index.slots[group + i]);
    }
  }

  void clear() noexcept {
    if (size_ == 0) return;
    destroy_entries();
    forget_entries();
  }

 private:
  using Traits = std::allocator_traits<Allocator>;
  using ByteAllocator = typename Traits::template rebind_alloc<std::byte>;
  using ByteTraits = std::allocator_traits<ByteAllocator>;

  static constexpr std::size_t alignment = larger(cache_line, alignof(Slot));

  static constexpr std::size_t slot_bytes(std::size_t capacity) noexcept {
    return (capacity + (Nullable<K> ? 1 : 0)) * sizeof(Slot);
  }

  template <class... Args>
  MAPSIDE_ALWAYS_INLINE void construct(Slot* slot, Args&&... args) {
    if constexpr (boxed) {
      const auto box = Traits::allocate(allocator_, 1);
      try {
        Traits::construct(allocator_, std::to_address(box), std::forward<Args>(args)...);
      } catch (...) {
        Traits::deallocate(allocator_, box, 1);
        throw;
      }
      *slot = std::to_address(box);
    } else {
      Traits::construct(allocator_, slot, std::forward<Args>(args)...);
    }
  }

  void relocate(Slot& from, Slot* to) noexcept {
    if constexpr (boxed) {
      *to = from;
    } else {
      Traits::construct(allocator_, to, detail::take_key(from), std::move(from.second));
      Traits::destroy(allocator_, detail::address_of(from));
    }
  }

  void destroy(Slot& slot) noexcept {
    Traits::destroy(allocator_, detail::address_of(entry_in(slot)));
    if constexpr (boxed) {
      Traits::deallocate(allocator_,
                         std::pointer_traits<typename Traits::pointer>::pointer_to(*slot), 1);
    }
  }

  MAPSIDE_NOINLINE void destroy_entries() noexcept {
    if constexpr (boxed || !std::is_trivially_destructible_v<Entry>) {
      if (size_ == 0) return;
      for_each_hashed([this](Slot& slot) { destroy(slot); });
      if (index_.has_null) destroy(index_.slots[capacity_]);
    }
  }

  void forget_entries() noexcept {
    std::memset(index_.tags, 0, Tags::bytes_for(capacity_));
    index_.has_null = false;
    size_ = 0;
  }

  Index index_;
  std::size_t size_ = 0;
  std::size_t capacity_ = 0;
  std::byte* block_ = nullptr;
  MAPSIDE_NO_UNIQUE_ADDRESS Allocator allocator_;
};

}  // namespace mapside::detail
