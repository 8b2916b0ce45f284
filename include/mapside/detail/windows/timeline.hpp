// Timeline: finds the latest of one key's values at or before a time, for many threads at once.
#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <memory_resource>
#include <vector>

#include "../os/prefetch.hpp"
#include "rank_order.hpp"

namespace mapside::detail {

class Timeline {
 public:
  static constexpr std::size_t batch = 32;

  explicit Timeline(std::pmr::memory_resource* memory) noexcept
      : order_(memory), starts_(PageAllocator<std::size_t>(memory)) {}

  // As RankOrder's.
  template <class Time, class TimeAt>
  void arrange(std::size_t count, const TimeAt& time_at, Worker worker) {
    order_.arrange<Time>(count, time_at, worker);
    starts_.clear();
    if (count - order_.nulls() < 32) return;
    least_ = order_.number(order_.nulls());
    width_ = order_.number(count - 1) - least_;
    shift_ = static_cast<unsigned>(std::bit_width(width_ / ((count - order_.nulls()) / 4)));
    for (std::size_t at = order_.nulls(); at < count; ++at) {
      while (starts_.size() <= period_of(order_.number(at))) starts_.push_back(at);
    }
    starts_.push_back(count);
  }

  // For each of at most `batch` times, the value's index, or `unbounded`. The searches go in step,
  // so that their cache misses overlap.
  template <class V>
  MAPSIDE_ALWAYS_INLINE void find(const std::uint64_t* times, std::size_t count, std::size_t* found,
                                  const V* values) const noexcept {
    // Each answer is among so many positions, from its `found` on.
    std::size_t rest = starts_.empty() ? order_.size() - order_.nulls() : 1;
    for (std::size_t i = 0; i < count; ++i) {
      found[i] = order_.nulls();
      if (starts_.empty()) continue;
      const std::size_t* const start = &starts_[period_of(times[i])];
      found[i] = larger(start[0], order_.nulls() + 1) - 1;
      rest = larger(rest, start[1] - found[i]);
    }
    for (std::size_t i = 0; i < count; ++i) found[i] = smaller(found[i], order_.size() - rest);
    for (; rest > 1; rest -= rest / 2) {
      for (std::size_t i = 0; i < count; ++i)
        found[i] += rest / 2 * std::size_t{order_.number(found[i] + rest / 2) <= times[i]};
    }
    for (std::size_t i = 0; i < count; ++i) {
      const bool any = rest != 0 && order_.number(found[i]) <= times[i];
      found[i] = any ? order_.index(found[i]) : unbounded;
      if (any) detail::prefetch(values + found[i]);
    }
  }

 private:
  [[nodiscard]] std::size_t period_of(std::uint64_t time) const noexcept {
    const std::uint64_t since = time < least_ ? 0 : time - least_;
    return static_cast<std::size_t>((since < width_ ? since : width_) >> shift_);
  }

  RankOrder order_;
  // Where each of some equal periods starts in the order, and then its end. Few values have none.
  std::vector<std::size_t, PageAllocator<std::size_t>> starts_;
  std::uint64_t least_ = 0;
  std::uint64_t width_ = 0;
  unsigned shift_ = 0;
};

}  // namespace mapside::detail
