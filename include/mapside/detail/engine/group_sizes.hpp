// GroupSizes: lets each group of a lane be allocated once, at its final size.
//
// Counting hashes rather than keys needs no table and no branch. A collision only gives one group
// too much room and another too little.
#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <utility>

#include "../../compact_buffer.hpp"
#include "../alloc/array.hpp"
#include "../alloc/pages.hpp"
#include "../base/attributes.hpp"
#include "../base/sizes.hpp"
#include "../shuffle/items.hpp"
#include "../shuffle/shuffle.hpp"

namespace mapside::detail {

class GroupSizes {
 public:
  explicit GroupSizes(std::pmr::memory_resource* memory) noexcept : growth_{memory} {}

  template <class B, class K, class V>
  MAPSIDE_NOINLINE void count(const Shuffle& shuffle, std::size_t lane, std::uint64_t salt) {
    const Shuffle::Part* const part = shuffle.part(lane, 0);
    const auto records = static_cast<std::size_t>(part == nullptr ? 0 : part->resident.items);
    const std::size_t counters = std::bit_ceil(bounded(2 * records, 1, 65536));
    if (counts_.size() < counters) counts_ = Array<std::uint32_t>::zeroed(counters);
    std::memset(counts_.begin(), 0, counters * sizeof(std::uint32_t));
    mask_ = counters - 1;

    shuffle.peek(lane, 0, [&](Block& block) {
      if (block.kind != ItemKind::value) return;
      detail::visit_items<B, K, V>(block, nullptr, [&](auto* items, std::size_t left, auto access) {
        for (; left != 0; --left, ++items) {
          detail::prefetch_records(items, access);
          ++counter(detail::hash_of<K>(access.key(*items), salt));
        }
      });
    });
  }

  template <class V>
  void presize(std::uint64_t hash, CompactBuffer<V>& group) {
    const std::size_t size = std::exchange(counter(hash), 0);
    if (size <= group.capacity()) return;
    growth_.reserve(group, size);
    // A user's memory is left as the user set it up.
    if (growth_.memory != nullptr) return;
    // A huge group's pages must come no sooner than the shuffle's go.
    const std::size_t bytes = size * sizeof(V);
    (bytes < 4 * huge_page ? advise_filling : advise_huge_pages)(group.data(), bytes);
  }

 private:
  std::uint32_t& counter(std::uint64_t hash) noexcept {
    return counts_[static_cast<std::size_t>(hash >> 28) & mask_];
  }

  GroupGrowth growth_;
  Array<std::uint32_t> counts_;
  std::size_t mask_ = 0;
};

// Callbacks whose new groups get their sizes from there.
template <class Fns>
struct Presized : Fns {
  void presize(std::uint64_t hash, typename Fns::Combiner& group) const {
    sizes.presize(hash, group);
  }

  GroupSizes& sizes;
};

}  // namespace mapside::detail
