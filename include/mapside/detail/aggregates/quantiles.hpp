// Exact quantiles: every value is kept, and the wanted ones are selected at the end.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <span>
#include <stdexcept>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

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

// As std::nth_element, whose partition mispredicts on half of the values, for each of some
// ascending positions. There is no NaN. Once the rounds are used up on bad pivots, the rest is
// sorted.
template <class T>
// NOLINTNEXTLINE(misc-no-recursion): no deeper than the rounds.
void select_numbers(T* first, T* last, std::span<T* const> wanted, unsigned rounds) noexcept {
  const auto take_before = [&](const T* split) {
    std::size_t count = 0;
    while (count < wanted.size() && wanted[count] < split) ++count;
    return std::exchange(wanted, wanted.subspan(count)).first(count);
  };
  for (; !wanted.empty(); --rounds) {
    if (rounds == 0 || last - first <= 3) return std::sort(first, last);
    const T a = *first;
    const T b = first[(last - first) / 2];
    const T pivot = (std::max)((std::min)(a, b), (std::min)((std::max)(a, b), last[-1]));
    T* split = detail::partition_numbers(first, last, [=](T value) { return value < pivot; });
    if (split != first) {
      detail::select_numbers(first, split, take_before(split), rounds - 1);
    } else {
      split = detail::partition_numbers(first, last, [=](T value) { return value <= pivot; });
      take_before(split);
    }
    first = split;
  }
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
  template <std::size_t N>
  std::array<double, N> quantiles(std::array<double, N> fractions) noexcept {
    T* const first = values.begin();
    T* last = values.end();
    if constexpr (std::is_floating_point_v<T>)
      last = std::partition(first, last, [](T value) { return !std::isnan(value); });
    std::array<T*, 2 * N> wanted;
    for (std::size_t i = 0; i < N; ++i) {
      const QuantilePosition position(fractions[i], values.size());
      wanted[2 * i] = first + static_cast<std::size_t>(position.index);
      wanted[2 * i + 1] = wanted[2 * i] + (position.weight == 0 ? 0 : 1);
    }
    std::array<T*, 2 * N> ascending = wanted;
    if constexpr (N > 1) std::sort(ascending.begin(), ascending.end());
    detail::select_numbers<T>(first, last, ascending,
                              4 + 3 * static_cast<unsigned>(std::bit_width(values.size())));
    for (std::size_t i = 0; i < N; ++i) {
      fractions[i] =
          wanted[2 * i + 1] >= last
              ? std::numeric_limits<double>::quiet_NaN()
              : detail::interpolate(*wanted[2 * i], *wanted[2 * i + 1],
                                    QuantilePosition(fractions[i], values.size()).weight);
    }
    return fractions;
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

// The fractions that a fold asks of one state. An Answer is a double, or a std::array of them.
template <class Answer>
struct Fractions {
  static constexpr bool several = !std::is_same_v<Answer, double>;
  static constexpr std::size_t count = sizeof(Answer) / sizeof(double);
  using Each = std::array<double, count>;
  using Stored = std::conditional_t<several, std::vector<double>, double>;

  explicit Fractions(const Answer& given) : each(std::bit_cast<Each>(given)) {
    for (const double fraction : each) {
      if (!(fraction >= 0 && fraction <= 1))
        throw std::invalid_argument("mapside: a quantile must be from 0 to 1, not " +
                                    std::to_string(fraction));
    }
  }

  [[nodiscard]] Stored stored() const {
    if constexpr (several) {
      return {each.begin(), each.end()};
    } else {
      return each[0];
    }
  }

  static Answer answer(const Each& values) noexcept { return std::bit_cast<Answer>(values); }

  Each each;
};

template <class Answer, class Asked = Fractions<Answer>>
struct QuantileFold : NumberFold<Sample, Asked::several ? Kind::quantiles : Kind::quantile,
                                 typename Asked::Stored> {
  explicit QuantileFold(const Answer& given) : fractions(given) {
    this->parameters = std::tuple(fractions.stored());
  }

  template <class T>
  [[nodiscard]] Answer finish(Sample<T> sample) const noexcept {
    return Asked::answer(sample.quantiles(fractions.each));
  }

  Asked fractions;
};

}  // namespace mapside::detail
