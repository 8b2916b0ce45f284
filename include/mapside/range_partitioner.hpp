// RangePartitioner: partitions that are ranges of keys, in order.
#pragma once

#include <algorithm>
#include <concepts>
#include <cstddef>
#include <functional>
#include <stdexcept>
#include <type_traits>
#include <utility>
#include <vector>

#include "detail/base/attributes.hpp"
#include "detail/base/errors.hpp"
#include "detail/engine/key_sample.hpp"
#include "detail/input/record_checks.hpp"
#include "detail/keys/key_order.hpp"
#include "detail/rows/result_source.hpp"
#include "partitioner.hpp"

namespace mapside {

// The reverse of an order. Null stays first, and partitions mirror the ascending ones as in Spark.
template <class Less = std::less<>>
struct Descending {
  using Reversed = Less;

  template <class K>
  bool operator()(const K& a, const K& b) const {
    return detail::key_before(*this, a, b);
  }

  friend bool operator==(const Descending& a, const Descending& b)
    requires(!std::is_empty_v<Less>) && std::equality_comparable<Less>
  {
    return a.ascending == b.ascending;
  }

  MAPSIDE_NO_UNIQUE_ADDRESS Less ascending{};
};

Descending() -> Descending<>;
template <class Less>
Descending(Less) -> Descending<Less>;

template <std::copy_constructible K, class Order = std::less<>>
class RangePartitioner {
 public:
  using mapside_order = Order;

  // `bounds` are inclusive upper limits, strictly ascending (also under Descending) and not null.
  explicit RangePartitioner(std::vector<K> bounds, Order order = {})
      : bounds_(std::move(bounds)), order_(std::move(order)) {
    detail::checked_partition_count(bounds_.size() + 1);
    for (std::size_t i = 0; i < bounds_.size(); ++i) {
      const std::vector<K>& keys = bounds_;
      if (detail::is_null_key<K>(keys[i]) || (i != 0 && !below(keys[i - 1], keys[i]))) {
        detail::fail<std::invalid_argument>(
            "mapside: range bound {} is null, or not above the one before", {i});
      }
    }
  }

  // Samples the records' keys. Few distinct keys give fewer partitions than were asked for.
  template <Input In>
  RangePartitioner(std::size_t partitions, In&& records, Order order = {})
      : order_(std::move(order)) {
    // The records are read as an lvalue, since nothing is to be moved from them.
    if constexpr (detail::check_records<In, K, detail::Ignored>()) {
      const auto source = detail::source_of<In&, K, detail::Ignored>(records, {});
      static_assert(
          detail::Rereadable<std::remove_const_t<decltype(source)>>,
          "sampling would use up a single-pass input: give sort_by_key a partition count instead");
      detail::checked_partition_count(partitions);
      const auto sample = detail::sample_keys<K>(source, detail::sample_size_for(partitions),
                                                 [](const K& /*key*/) { return false; });
      bounds_ = detail::choose_bounds(sample, partitions, order_);
    }
  }

  [[nodiscard]] std::size_t num_partitions() const noexcept { return bounds_.size() + 1; }
  [[nodiscard]] const std::vector<K>& bounds() const noexcept { return bounds_; }
  [[nodiscard]] const Order& order() const noexcept { return order_; }

  [[nodiscard]] std::size_t partition(const K& key) const {
    if (detail::is_null_key<K>(key) || bounds_.empty()) return 0;
    // A binary search whose steps compile to conditional moves: the outcomes are unpredictable.
    std::size_t passed = 0;
    for (std::size_t width = bounds_.size(); width > 1; width -= width / 2) {
      passed += below(bounds_[passed + width / 2 - 1], key) ? width / 2 : 0;
    }
    passed += below(bounds_[passed], key) ? 1U : 0U;
    return detail::is_reversed<Order> ? bounds_.size() - passed : passed;
  }

  // An order with state and no == cannot be compared, so such a partitioner always shuffles.
  friend bool operator==(const RangePartitioner& a, const RangePartitioner& b)
    requires std::is_empty_v<Order> || std::equality_comparable<Order>
  {
    if constexpr (!std::is_empty_v<Order>) {
      if (!(a.order_ == b.order_)) return false;
    }
    return std::equal(a.bounds_.begin(), a.bounds_.end(), b.bounds_.begin(), b.bounds_.end(),
                      [&](const K& x, const K& y) { return !a.below(x, y) && !a.below(y, x); });
  }

 private:
  [[nodiscard]] bool below(const K& a, const K& b) const {
    return detail::present_before(detail::ascending_of(order_), a, b);
  }

  std::vector<K> bounds_;
  MAPSIDE_NO_UNIQUE_ADDRESS Order order_;
};

template <Input In>
RangePartitioner(std::size_t, In&&) -> RangePartitioner<detail::KeyOf<In>>;
template <Input In, class Order>
RangePartitioner(std::size_t, In&&, Order) -> RangePartitioner<detail::KeyOf<In>, Order>;

}  // namespace mapside
