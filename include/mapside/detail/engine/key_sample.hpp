// KeySample: evenly spread keys of an input, and the range bounds that follow from them.
//
// The input is cut into equal strata and one key is taken from a pseudo-random place in each.
// That is reproducible, and unlike a fixed stride it cannot fall in step with periodic data.
#pragma once

#include <algorithm>
#include <cstddef>
#include <iterator>
#include <utility>
#include <vector>

#include "../base/merge_sort.hpp"
#include "../base/sizes.hpp"
#include "../keys/key_order.hpp"
#include "../meta/function_ref.hpp"
#include "../meta/traits.hpp"
#include "reading.hpp"

namespace mapside::detail {

template <class K>
using WeightedKeys = std::vector<std::pair<K, double>>;

// A sink for a Source. The sample holds between `size` and twice as many keys, or all of them.
template <class K>
class KeySample {
 public:
  // `records` may be unbounded. `too_heavy(key)` is told of each key taken, and returns true
  // when the sample must be halved to save memory.
  KeySample(std::size_t size, std::size_t records, FunctionRef<bool(const K&)> too_heavy)
      : size_(size),
        stratum_(records == unbounded ? 1 : larger(records / size, 1)),
        too_heavy_(too_heavy) {
    choose_next();
  }

  template <class Q, class Value>
  void add(const Q& key, const Value& /*value*/) {
    if (seen_++ == next_) take(key);
  }

  template <class Iterator, class Access>
  Iterator add_run(Iterator at, std::size_t count, const Access& access) {
    const std::size_t end = seen_ + count;
    const auto move_to = [&](std::size_t position) {
      std::ranges::advance(at, static_cast<std::iter_difference_t<Iterator>>(position - seen_));
      seen_ = position;
    };
    while (next_ < end) {
      move_to(next_);
      auto&& element = *at;
      take(access.key(element));
    }
    move_to(end);
    return at;
  }

  static void end_items(std::size_t /*items*/) noexcept {}

  WeightedKeys<K> finish() && {
    for (auto& sampled : keys_)
      sampled.second = static_cast<double>(seen_) / static_cast<double>(keys_.size());
    return std::move(keys_);
  }

 private:
  template <class Q>
  void take(const Q& key) {
    keys_.emplace_back(detail::own<K>(key), 1);
    stratum_start_ += stratum_;
    if (too_heavy_(keys_.back().first) || keys_.size() > 2 * size_) {
      WeightedKeys<K> half;
      for (std::size_t i = 0; i < keys_.size(); i += 2) {
        half.push_back(std::move(keys_[detail::smaller(i + pick(i, 2, 2), keys_.size() - 1)]));
      }
      keys_.swap(half);
      stratum_ *= 2;
    }
    choose_next();
  }

  void choose_next() noexcept { next_ = stratum_start_ + pick(stratum_start_, 2, stratum_); }

  WeightedKeys<K> keys_;
  std::size_t size_;
  std::size_t stratum_;
  FunctionRef<bool(const K&)> too_heavy_;
  std::size_t stratum_start_ = 0;
  std::size_t next_ = 0;
  std::size_t seen_ = 0;
};

// Enough for partitions within about a tenth of their fair size.
inline std::size_t sample_size_for(std::size_t partitions) noexcept {
  return bounded(400 * partitions, 4096, 1 << 20);
}

template <class K, class Source>
WeightedKeys<K> sample_keys(Source source, std::size_t size,
                            FunctionRef<bool(const K&)> too_heavy) {
  KeySample<K> sample(size, Source::counts_records ? source.size() : unbounded, too_heavy);
  detail::read_all(source, sample);
  return std::move(sample).finish();
}

template <class Order>
inline constexpr bool is_reversed = requires { typename Order::Reversed; };

template <class Order>
const auto& ascending_of(const Order& order) noexcept {
  if constexpr (is_reversed<Order>) {
    return order.ascending;
  } else {
    return order;
  }
}

// Spark's rule, on the ascending order: walk the sorted sample, and take a key as a bound when
// the weight so far reaches the target and the key is above the last bound.
template <class K, class Order>
std::vector<K> choose_bounds(const WeightedKeys<K>& sample, std::size_t partitions,
                             const Order& order) {
  const auto& ascending = detail::ascending_of(order);
  std::vector<const std::pair<K, double>*> sorted;
  double total = 0;
  double weight = 0;
  for (const auto& sampled : sample) {
    total += sampled.second;
    if (!detail::is_null_key<K>(sampled.first)) {
      sorted.push_back(detail::address_of(sampled));
    } else if (!is_reversed<Order>) {
      weight += sampled.second;  // Null comes first, which is the high end when descending.
    }
  }
  detail::merge_sort(sorted, [&](const auto* a, const auto* b) {
    return detail::present_before(ascending, a->first, b->first);
  });

  std::vector<K> bounds;
  partitions = detail::bounded(sample.size(), 1, partitions);
  const double step = total / static_cast<double>(partitions);
  double target = step;
  for (const auto* sampled : sorted) {
    if (bounds.size() + 1 >= partitions) break;
    weight += sampled->second;
    if (weight >= target &&
        (bounds.empty() ||
         detail::present_before(ascending, std::as_const(bounds).back(), sampled->first))) {
      bounds.push_back(sampled->first);
      target += step;
    }
  }
  return bounds;
}

}  // namespace mapside::detail
