// HashReducer: reduces a lane in one table, which has no limit.
#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <type_traits>
#include <utility>

#include "../../compact_buffer.hpp"
#include "../base/sizes.hpp"
#include "../base/traits.hpp"
#include "../engine/reducers.hpp"
#include "../engine/shuffle_store.hpp"

namespace mapside::detail {

// Lets each group be allocated once, at its final size. Counting hashes rather than keys needs no
// table and no branch; a collision only gives one group too much room and another too little.
class GroupSizes : public NoOverflow {
 public:
  template <class Mapped, class Table>
  void count(const Mapped& input, std::size_t lane, const Table& table) {
    std::size_t records = 0;
    input.peek_values(lane, [&](auto* /*run*/, std::size_t count) { records += count; });
    const std::size_t counters = std::bit_ceil(bounded(2 * records, 1, 65536));
    if (counts_.size() < counters) counts_ = Array<std::uint32_t>::zeroed(counters);
    std::memset(counts_.begin(), 0, counters * sizeof(std::uint32_t));
    mask_ = counters - 1;
    input.peek_values(lane, [&](auto* run, std::size_t count) {
      for (std::size_t i = 0; i < count; ++i) {
        detail::prefetch_input(run + i);
        ++counter(table.hash(ShuffledAccess::key(run[i])));
      }
    });
  }

  template <class V>
  void presize(std::uint64_t hash, CompactBuffer<V>& group) {
    group.reserve(std::exchange(counter(hash), 0));
    // A huge group's pages must come no sooner than the shuffle's go.
    const std::size_t bytes = group.capacity() * sizeof(V);
    (bytes < 4 * huge_page ? advise_filling : advise_huge_pages)(group.data(), bytes);
  }

 private:
  std::uint32_t& counter(std::uint64_t hash) noexcept {
    return counts_[static_cast<std::size_t>(hash >> 28) & mask_];
  }

  Array<std::uint32_t> counts_;
  std::size_t mask_ = 0;
};

template <class Plan, class B>
class HashReducer {
  using C = typename Plan::Combiner;
  static constexpr bool presizes = is_instance<C, CompactBuffer>;

 public:
  HashReducer(const B& backend, const Plan& plan, Worker worker) noexcept
      : plan_(detail::address_of(plan)), worker_(worker), table_(backend.plain_layout().seed, {}) {}

  template <class Output, class... Mapped>
  void reduce(std::size_t lane, Output& out, Mapped&... inputs) {
    if constexpr (presizes) (overflow_.count(inputs, lane, table_), ...);
    (detail::combine_lane(inputs, lane, table_, overflow_, worker_), ...);
    plan_->write(table_, out);
  }

 private:
  const Plan* plan_;
  Worker worker_;
  CombineTable<typename Plan::Key, C> table_;
  std::conditional_t<presizes, GroupSizes, NoOverflow> overflow_;
};

}  // namespace mapside::detail
