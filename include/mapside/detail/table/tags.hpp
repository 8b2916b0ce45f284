// Tags: how a table is probed, apart from what its slots hold.
//
// Slots come in groups of 16, a power of two of them. Each slot has a one-byte tag from its
// key's hash (0: empty). Each group has an overflow byte: bit (hash % 8) is set once such a key
// found the group full. Probe offsets 0, 1, 3, 6, ... groups reach every group, and nothing is
// erased, so a clear overflow bit proves the key absent. A full group stays full and at least one
// slot is empty, so some group has no overflow bit and every search ends.
//
// A last byte says whether any key lies beyond a long probe. Until one does, a search ends there,
// however the overflow bits have been arranged.
#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>

#include "../base/attributes.hpp"
#include "../base/sizes.hpp"
#include "tag_group.hpp"

namespace mapside::detail {

// What a table without storage searches.
alignas(group_size) inline constexpr std::uint8_t no_tags[group_size + 2] = {};

struct Tags {
  // In the fullest table, chance takes fewer than one key in a billion so far, or past so many
  // keys with its tag.
  static constexpr std::size_t long_step = 32 * group_size;
  static constexpr int many_twins = 12;

  static constexpr std::size_t bytes_for(std::size_t capacity) noexcept {
    return capacity + capacity / group_size + 1;
  }

  static constexpr std::size_t room_in(std::size_t capacity) noexcept {
    return capacity - capacity / 8;
  }

  static constexpr std::size_t capacity_for(std::size_t entries) noexcept {
    const std::size_t capacity = std::bit_ceil(larger(entries, group_size));
    return entries <= room_in(capacity) ? capacity : 2 * capacity;
  }

  [[nodiscard]] std::size_t home(std::uint64_t hash) const noexcept {
    return static_cast<std::size_t>(hash >> 24) & group_mask;
  }
  [[nodiscard]] std::size_t capacity() const noexcept { return group_mask + group_size; }
  [[nodiscard]] std::uint8_t& overflow(std::size_t group) const noexcept {
    return tags[capacity() + group / group_size];
  }
  [[nodiscard]] std::uint8_t& has_long_probe() const noexcept { return overflow(capacity()); }

  [[nodiscard]] bool overflowed(std::size_t group, std::uint64_t hash) const noexcept {
    return (overflow(group) >> (hash & 7) & 1) != 0;
  }

  // The first position with this hash's tag and is_wanted(position), or else unbounded.
  template <class IsWanted>
  [[nodiscard]] MAPSIDE_ALWAYS_INLINE std::size_t search(std::uint64_t hash,
                                                         const IsWanted& is_wanted) const {
    std::size_t group = home(hash);
    for (std::size_t step = group_size;; step += group_size) {
      for (unsigned matches = match_tags(tags + group, repeated_tag(hash)); matches != 0;
           matches &= matches - 1) {
        if (const std::size_t position = group + lowest_bit(matches); is_wanted(position))
            [[likely]]
          return position;
      }
      if (!overflowed(group, hash) || (step > long_step && has_long_probe() == 0)) return unbounded;
      group = (group + step) & group_mask;
    }
  }

  // Where a key goes if its first group alone shows that it is absent and not crowded, or else
  // unbounded.
  [[nodiscard]] MAPSIDE_ALWAYS_INLINE std::size_t plain_vacancy(std::uint64_t hash) const noexcept {
    const std::size_t group = home(hash);
    const unsigned empty = match_tags(tags + group, 0);
    if (match_tags(tags + group, repeated_tag(hash)) != 0 || empty == 0) return unbounded;
    return group + lowest_bit(empty);
  }

  // A stray overflow bit only lengthens a search, so this needs no undo if the insert fails.
  [[nodiscard]] MAPSIDE_ALWAYS_INLINE std::size_t vacancy(std::uint64_t hash) const noexcept {
    std::size_t group = home(hash);
    for (std::size_t step = group_size;; step += group_size) {
      const unsigned empty = match_tags(tags + group, 0);
      if (empty != 0) [[likely]]
        return group + lowest_bit(empty);
      overflow(group) |= static_cast<std::uint8_t>(1U << (hash & 7));
      if (step > long_step) has_long_probe() = 1;
      group = (group + step) & group_mask;
    }
  }

  // Whether a new key would meet more collisions than chance explains.
  [[nodiscard]] MAPSIDE_ALWAYS_INLINE bool is_crowded(std::uint64_t hash) const noexcept {
    // Rarely are the first two groups full. A group fills from its first slot.
    const std::uint8_t* const last = tags + group_size - 1;
    return last[home(hash)] * last[(home(hash) + group_size) & group_mask] != 0 &&
           meets_crowd(hash);
  }

  std::uint8_t* tags = const_cast<std::uint8_t*>(no_tags);
  std::size_t group_mask = 0;  // capacity - 16: groups are named by their first slot

 private:
  [[nodiscard]] MAPSIDE_UNTYPED bool meets_crowd(std::uint64_t hash) const noexcept {
    std::size_t group = home(hash);
    int twins = 0;
    for (std::size_t step = group_size; step <= long_step; step += group_size) {
      for (unsigned same = match_tags(tags + group, repeated_tag(hash)); same != 0;
           same &= same - 1)
        ++twins;
      if (match_tags(tags + group, 0) != 0) return twins >= many_twins || has_long_probe() != 0;
      group = (group + step) & group_mask;
    }
    return true;
  }
};

}  // namespace mapside::detail
