// RankOrder: one key's values by ascending rank, nulls first and ties as they came. The values stay
// where they are.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory_resource>
#include <type_traits>
#include <vector>

#include "../alloc/array.hpp"
#include "../alloc/pages.hpp"
#include "../base/merge_sort.hpp"
#include "../os/prefetch.hpp"
#include "../sort/radix_sort.hpp"
#include "../workers/crew.hpp"
#include "ranks.hpp"

namespace mapside::detail {

class RankOrder {
 public:
  struct Entry {
    std::uint64_t number;
    std::size_t index;
  };

  static constexpr std::size_t bytes_per_value = 2 * sizeof(Entry);

  explicit RankOrder(std::pmr::memory_resource* memory) noexcept
      : memory_(memory), entries_(PageAllocator<Entry>(memory)) {}

  // rank_at(index) is called once for each.
  template <class Rank, class RankAt>
  void arrange(std::size_t count, const RankAt& rank_at, Worker worker) {
    entries_.clear();
    entries_.reserve(count);
    nulls_ = 0;
    Pace pace(worker);
    if constexpr (has_number<Rank>) {
      std::vector<Entry> nulls;
      bool ascends = true;
      for (std::size_t index = 0; index < count; ++index, pace.step(0)) {
        if (std::uint64_t number = 0;
            detail::number_of_rank(detail::converted<Rank>(rank_at(index)), number)) {
          ascends &= entries_.empty() || entries_.back().number <= number;
          entries_.push_back({number, index});
        } else {
          nulls.push_back({0, index});
        }
      }
      if (!ascends) sort(worker);
      nulls_ = nulls.size();
      if (nulls_ != 0) entries_.insert(entries_.begin(), nulls.begin(), nulls.end());
    } else {
      struct Held {
        Rank rank;
      };
      Array<Held> ranks(count, memory_);
      for (std::size_t index = 0; index < count; ++index, pace.step(0)) {
        ranks.emplace_back(Held{detail::own<Rank>(rank_at(index))});
        entries_.push_back({0, index});
      }
      const auto before = [&](const Entry& a, const Entry& b) {
        pace.step(0);
        return detail::key_before(std::less<>(), ranks[a.index].rank, ranks[b.index].rank);
      };
      detail::merge_sort(entries_, before);
      for (std::size_t at = 1; at < count; ++at)
        entries_[at].number =
            entries_[at - 1].number + (before(entries_[at - 1], entries_[at]) ? 1 : 0);
    }
  }

  [[nodiscard]] std::size_t size() const noexcept { return entries_.size(); }
  // Of ranks that have numbers.
  [[nodiscard]] std::size_t nulls() const noexcept { return nulls_; }
  [[nodiscard]] std::size_t index(std::size_t at) const noexcept { return entries_[at].index; }
  [[nodiscard]] std::uint64_t number(std::size_t at) const noexcept { return entries_[at].number; }

  // Whether the rank here differs from the one before.
  [[nodiscard]] bool rises(std::size_t at) const noexcept {
    return at == 0 || at == nulls_ || number(at) != number(at - 1);
  }

  // For each position in turn.
  template <class V>
  MAPSIDE_ALWAYS_INLINE void fetch_ahead(const V* values, std::size_t at) const noexcept {
    if (at + 16 < size()) detail::prefetch(values + index(at + 16));
  }

 private:
  MAPSIDE_NOINLINE void sort(Worker worker) {
    if (spare_.capacity() < size()) spare_ = Array<Entry>(larger(size(), 64), memory_);
    detail::shared_radix_sort(
        entries_.data(), spare_.begin(), size(), [](const Entry& entry) { return entry.number; },
        worker);
  }

  std::pmr::memory_resource* memory_;
  std::vector<Entry, PageAllocator<Entry>> entries_;
  Array<Entry> spare_;
  std::size_t nulls_ = 0;
};

}  // namespace mapside::detail
