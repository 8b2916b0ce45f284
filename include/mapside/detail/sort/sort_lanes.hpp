// SortLanes: a RangePartitioner that finds a number's range by table, with no search.
#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

#include "../../range_partitioner.hpp"
#include "../base/attributes.hpp"
#include "sort_plan.hpp"

namespace mapside::detail {

template <class K, class Order>
class SortLanes {
  static constexpr bool guided = RadixOrdered<K, Order> && std::is_arithmetic_v<K>;

 public:
  using mapside_order = Order;

  explicit SortLanes(RangePartitioner<K, Order> ranges) : ranges_(std::move(ranges)) {
    if constexpr (guided) {
      for (const K& bound : ranges_.bounds()) numbers_.push_back(number_of(bound));
      if (numbers_.empty()) return;
      least_ = numbers_.front();
      const auto bits = static_cast<unsigned>(std::bit_width(numbers_.back() - least_));
      shift_ = bits > cell_bits ? bits - cell_bits : 0;
      first_bound_.assign(cells + 2, 0);
      for (const std::uint64_t number : numbers_) ++first_bound_[cell_of(number) + 1];
      for (std::size_t cell = 0; cell <= cells; ++cell)
        first_bound_[cell + 1] += first_bound_[cell];
      numbers_.push_back(~std::uint64_t{0});
    }
  }

  [[nodiscard]] const std::vector<K>& bounds() const noexcept { return ranges_.bounds(); }
  [[nodiscard]] std::size_t num_partitions() const noexcept { return ranges_.num_partitions(); }

  [[nodiscard]] MAPSIDE_ALWAYS_INLINE std::size_t partition(const K& key) const {
    if constexpr (guided) {
      if (numbers_.empty()) return 0;
      const std::uint64_t number = number_of(key);
      const std::size_t cell = cell_of(number);
      std::size_t passed = first_bound_[cell];
      if (first_bound_[cell + 1] - passed <= 1) [[likely]] {
        passed += numbers_[passed] < number ? 1U : 0U;
        return is_reversed<Order> ? numbers_.size() - 1 - passed : passed;
      }
    }
    return ranges_.partition(key);
  }

 private:
  static constexpr unsigned cell_bits = 13;
  static constexpr std::size_t cells = std::size_t{1} << cell_bits;

  static std::uint64_t number_of(const K& key) noexcept {
    const std::uint64_t number = detail::ascending_number(key);
    return (natural_direction<Order, K> == 1) != is_reversed<Order> ? number : ~number;
  }

  [[nodiscard]] std::size_t cell_of(std::uint64_t number) const noexcept {
    const std::uint64_t cell = (number < least_ ? 0 : number - least_) >> shift_;
    return static_cast<std::size_t>(cell < cells ? cell : cells);
  }

  RangePartitioner<K, Order> ranges_;
  std::vector<std::uint64_t> numbers_;      // Of the bounds, ascending, and then the greatest.
  std::vector<std::uint32_t> first_bound_;  // By cell: how many bounds lie in earlier ones.
  std::uint64_t least_ = 0;
  unsigned shift_ = 0;
};

}  // namespace mapside::detail
