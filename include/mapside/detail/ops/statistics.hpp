// The arithmetic behind the ready-made aggregates.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <stdexcept>
#include <type_traits>

#include "../base/attributes.hpp"
#include "../base/errors.hpp"
#include "../keys/key_order.hpp"

namespace mapside::detail {

template <class T>
struct CheckedNumber : std::type_identity<T> {
  static_assert(std::is_arithmetic_v<T>,
                "this aggregate needs numbers: pass a projection that returns one");
};

template <class T>
using Number = typename CheckedNumber<T>::type;

template <class T>
consteval auto sum_type() {
  if constexpr (std::is_floating_point_v<T>) {
    return std::common_type<T, double>{};
  } else if constexpr (std::is_integral_v<T> && sizeof(T) <= sizeof(std::int64_t)) {
    return std::conditional<std::is_signed_v<T>, std::int64_t, std::uint64_t>{};
  } else {
    static_assert(
        requires(Owned<T> sum) { sum += sum; },
        "agg::sum needs numbers, or a type with +=: pass a projection that returns one");
    return std::type_identity<Owned<T>>{};
  }
}

template <class T>
using SumType = typename decltype(sum_type<T>())::type;

template <class Sum>
MAPSIDE_ALWAYS_INLINE inline void add_checked(Sum& total, const Sum& value) {
  if constexpr (std::is_integral_v<Sum>) {
#if defined(__GNUC__) || defined(__clang__)
    const bool overflows = __builtin_add_overflow(total, value, &total);
#else
    const bool overflows = value > 0 ? total > (std::numeric_limits<Sum>::max)() - value
                                     : total < (std::numeric_limits<Sum>::min)() - value;
    if (!overflows) total += value;
#endif
    if (overflows) [[unlikely]]
      fail<std::overflow_error>(
          "mapside: agg::sum overflowed {} bits; project the values to double", {8 * sizeof(Sum)});
  } else {
    total += value;
  }
}

template <class T>
struct Mean {
  void add(Number<T> value) noexcept { merge({static_cast<double>(value), 1}); }

  void merge(const Mean& later) noexcept {
    sum += later.sum;
    count += later.count;
  }

  [[nodiscard]] double mean() const noexcept { return sum / static_cast<double>(count); }

  double sum = 0;
  std::uint64_t count = 0;
};

// Squared distances from the running mean (Welford; merged after Chan et al.). A plain sum of
// squares would lose the variance to cancellation whenever the mean is large.
template <class T>
struct Moments {
  void add(Number<T> value) noexcept {
    const double distance = static_cast<double>(value) - mean;
    count += 1;
    mean += distance / count;
    squares += distance * (static_cast<double>(value) - mean);
  }

  void merge(const Moments& later) noexcept {
    const double distance = later.mean - mean;
    const double share = later.count / (count + later.count);
    squares += later.squares + distance * distance * count * share;
    mean += distance * share;
    count += later.count;
  }

  [[nodiscard]] double variance(double lost_degrees) const noexcept {
    return count > lost_degrees ? squares / (count - lost_degrees)
                                : std::numeric_limits<double>::quiet_NaN();
  }

  double count = 0;
  double mean = 0;
  double squares = 0;
};

// Reorders `values`, which must not be empty.
template <class Values>
double quantile_of(Values& values, double fraction) {
  const auto less = [](auto a, auto b) { return natural_less(a, b); };
  const double position = fraction * static_cast<double>(values.size() - 1);
  const auto index = static_cast<std::size_t>(position);
  const double weight = position - static_cast<double>(index);
  auto* const below = values.begin() + index;
  std::nth_element(values.begin(), below, values.end(), less);
  const auto low = static_cast<double>(*below);
  if (weight == 0) return low;
  const auto high = static_cast<double>(*std::min_element(below + 1, values.end(), less));
  // Weighting the two ends, rather than their difference, is also right for infinities.
  return low == high ? low : low * (1 - weight) + high * weight;
}

}  // namespace mapside::detail
