// Exact quantiles: every value is kept, and the wanted ones are selected at the end.
#pragma once

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <string>
#include <type_traits>
#include <utility>

#include "../../compact_buffer.hpp"
#include "../base/attributes.hpp"
#include "../keys/hash.hpp"
#include "fold.hpp"
#include "numbers.hpp"
#include "sums.hpp"

namespace mapside::detail {

// Moves the numbers that satisfy `goes_first` to the front, with no branch on the answer.
template <class T, class Predicate>
T* partition_numbers(T* first, T* last, Predicate goes_first) noexcept {
  for (T* at = first; at != last; ++at) {
    const T value = *at;
    *at = *first;
    *first = value;
    first += goes_first(value);
  }
  return first;
}

// As std::nth_element, whose partition mispredicts on half of the values. There is no NaN.
template <class T>
void select_number(T* first, T* wanted, T* last) noexcept {
  // Pivots that keep being bad leave the rest to the standard library.
  for (auto rounds = 2 * std::bit_width(static_cast<std::size_t>(last - first));
       rounds != 0 && last - first > 3; --rounds) {
    const T a = *first;
    const T b = first[(last - first) / 2];
    const T pivot = (std::max)((std::min)(a, b), (std::min)((std::max)(a, b), last[-1]));
    T* const split = detail::partition_numbers(first, last, [=](T value) { return value < pivot; });
    if (wanted < split) {
      last = split;
    } else if (split != first) {
      first = split;
    } else {
      first = detail::partition_numbers(first, last, [=](T value) { return value <= pivot; });
      if (wanted < first) return;
    }
  }
  std::nth_element(first, wanted, last);
}

// The point `weight` of the way from low to high. It never decreases as the weight grows.
template <class T>
double interpolate(T low, T high, double weight) noexcept {
  if (weight == 0 || low == high) return static_cast<double>(low);
  if constexpr (Integer<T>) {
    if constexpr (sizeof(T) > 4) {
      constexpr T exact = T{1} << 53;
      if (high > exact || (has_sign<T> && low < 0 - exact)) {
        // Converting the ends first would lose what is left when they cancel.
        constexpr int fraction_bits = 1152;
        int exponent = 0;
        const auto digits = static_cast<std::uint64_t>(std::frexp(weight, &exponent) * 0x1p53);
        using Unsigned = typename WordsFor<T>::Unsigned;
        const Unsigned width = static_cast<Unsigned>(high) - static_cast<Unsigned>(low);
        LongInteger<fraction_bits / 64 + 3> point;
        point.add(low, fraction_bits);
        for (std::size_t bit = 0; bit < 8 * sizeof width; bit += 64) {
          const WideProduct part = multiply_wide(static_cast<std::uint64_t>(width >> bit), digits);
          const std::size_t shift = static_cast<std::size_t>(fraction_bits + exponent - 53) + bit;
          point.add(part.low, shift, false);
          point.add(part.high, shift + 64, false);
        }
        return point.rounded(-fraction_bits);
      }
    }
  } else if (!std::isfinite(low) || !std::isfinite(high)) {
    return static_cast<double>(low + high);
  }
  using Real = RealOf<T>;
  return static_cast<double>(
      std::lerp(static_cast<Real>(low), static_cast<Real>(high), static_cast<Real>(weight)));
}

// Where a quantile lies among sorted values: `weight` of the way from `index` to the next.
struct QuantilePosition {
  QuantilePosition(double fraction, std::uint64_t count) noexcept {
    const double position = fraction * static_cast<double>(count - 1);
    if (position < static_cast<double>(count - 1)) {
      index = static_cast<std::uint64_t>(position);
      weight = position - static_cast<double>(index);
    } else {
      index = count - 1;
    }
  }

  std::uint64_t index = 0;
  double weight = 0;
};

template <class T>
struct Sample {
  using mapside_state = Sample;

  MAPSIDE_ALWAYS_INLINE void add(T value) { values.push_back(value); }
  void merge(Sample&& later) { values.append(std::move(later.values)); }

  // Reorders the values. NaN is the greatest.
  double quantile(double fraction) noexcept {
    const QuantilePosition position(fraction, values.size());
    T* const below = values.begin() + static_cast<std::size_t>(position.index);
    T* last = values.end();
    if constexpr (std::is_floating_point_v<T>) {
      last = std::partition(values.begin(), last, [](T value) { return !std::isnan(value); });
      if (below + (position.weight == 0 ? 0 : 1) >= last)
        return std::numeric_limits<double>::quiet_NaN();
    }
    detail::select_number(values.begin(), below, last);
    if (position.weight == 0) return static_cast<double>(*below);
    T above = below[1];
    for (const T* at = below + 2; at < last; ++at) above = *at < above ? *at : above;
    return detail::interpolate(*below, above, position.weight);
  }

  [[nodiscard]] std::size_t heap_bytes() const { return Scale::weigh(values); }
  void write(Writer& out) const { out.write(values); }

  static Sample read(Reader& in) {
    Sample sample{in.read<CompactBuffer<T>>()};
    detail::check_state(!sample.values.empty(), "quantile");
    return sample;
  }

  static std::string format_name() { return "sample<" + detail::format_name<T>() + ">"; }

  CompactBuffer<T> values;
};

// The parameter is the fraction.
struct QuantileFold : NumberFold<Sample, Kind::quantile, double> {
  explicit QuantileFold(double fraction) noexcept { parameters = std::tuple(fraction); }

  template <class T>
  [[nodiscard]] double finish(Sample<T> sample) const noexcept {
    return sample.quantile(std::get<0>(parameters));
  }
};

}  // namespace mapside::detail
