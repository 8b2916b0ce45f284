// A sum with no rounding until the end, so that order cannot matter.
//
// Three doubles hold about 150 bits of it: each takes what the one before rounded away. What they
// cannot hold goes to a fixed-point integer on the heap that spans every double.
#pragma once

#include <array>
#include <bit>
#include <cfloat>
#include <cmath>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <string>

#include "../base/attributes.hpp"
#include "boxed.hpp"
#include "fold.hpp"
#include "numbers.hpp"
#include "sums.hpp"

namespace mapside::detail {

// Whether each addition rounds to a double, as written. If not, only the integer is used.
#if defined(__FAST_MATH__) || defined(__ASSOCIATIVE_MATH__) || defined(_M_FP_FAST)
inline constexpr bool strict_doubles = false;
#else
inline constexpr bool strict_doubles = FLT_EVAL_METHOD == 0 || FLT_EVAL_METHOD == 16;
#endif

// A template only so that a program which does not use it does not compile it.
template <class Real = double>
class ExactTotal {
  // In units of 2^-1074, with room for 2^64 of the largest doubles.
  struct FixedPoint {
    enum : std::uint8_t { plus_infinity = 1, minus_infinity = 2, not_a_number = 3 };

    void add(Real value) noexcept {
      const auto bits = std::bit_cast<std::uint64_t>(value);
      const bool negative = bits >> 63 != 0;
      const auto exponent = static_cast<std::size_t>(bits >> 52 & 0x7ff);
      const std::uint64_t fraction = bits << 12 >> 12;
      if (exponent == 0x7ff) {
        specials |= fraction != 0 ? not_a_number : negative ? minus_infinity : plus_infinity;
      } else if (exponent == 0) {
        units.add(fraction, 0, negative);
      } else {
        units.add(fraction | std::uint64_t{1} << 52, exponent - 1, negative);
      }
    }

    [[nodiscard]] Real rounded() const noexcept {
      constexpr Real infinity = std::numeric_limits<Real>::infinity();
      if (specials == 0) return units.rounded(-1074);
      if (specials == not_a_number) return std::numeric_limits<Real>::quiet_NaN();
      return specials == plus_infinity ? infinity : -infinity;
    }

    LongInteger<34> units;
    std::uint8_t specials = 0;
  };

  static constexpr Real limit = RealTotal<Real>::limit;

 public:
  using mapside_state = ExactTotal;

  MAPSIDE_ALWAYS_INLINE void add(Real value) {
    const Real first = terms_[0] + value;
    const Real error = detail::rounding_error(terms_[0], value, first);
    const Real second = terms_[1] + error;
    // The second term cannot reach the limit: an error is at most 2^-53 of it.
    if (strict_doubles && std::abs(first) < limit &&
        detail::rounding_error(terms_[1], error, second) == 0) [[likely]] {
      terms_[0] = first;
      terms_[1] = second;
    } else {
      add_carefully(value);
    }
  }

  void merge(const ExactTotal& later) {
    for (const Real term : later.terms_) add(term);
    if (later.rest_) {
      FixedPoint& rest = rest_.get_or_create();
      rest.units.add(later.rest_->units);
      rest.specials |= later.rest_->specials;
    }
  }

  [[nodiscard]] Real rounded() const noexcept {
    if (strict_doubles && !rest_ && terms_[2] == 0) return terms_[0] + terms_[1];
    FixedPoint total = rest_ ? *rest_ : FixedPoint{};
    for (const Real term : terms_) total.add(term);
    return total.rounded();
  }

  [[nodiscard]] std::size_t heap_bytes() const noexcept {
    return rest_ ? sizeof(FixedPoint) + allocation_overhead : 0;
  }

  void write(Writer& out) const {
    out.write(terms_[0], terms_[1], terms_[2], static_cast<bool>(rest_));
    if (!rest_) return;
    out.write(rest_->specials);
    for (const std::uint64_t word : rest_->units.words) out.write(word);
  }

  static ExactTotal read(Reader& in) {
    ExactTotal total;
    for (Real& term : total.terms_) {
      term = in.read<Real>();
      detail::check_state(std::abs(term) < limit, "exact_sum");
    }
    if (in.read<bool>()) {
      FixedPoint& rest = total.rest_.get_or_create();
      rest.specials = in.read<std::uint8_t>();
      detail::check_state(rest.specials <= FixedPoint::not_a_number, "exact_sum");
      for (std::uint64_t& word : rest.units.words) word = in.read<std::uint64_t>();
    }
    return total;
  }

  static std::string format_name() { return "exact_total"; }

 private:
  MAPSIDE_NOINLINE void add_carefully(Real value) {
    auto terms = terms_;
    if constexpr (strict_doubles) {
      for (Real& term : terms) {
        const Real sum = term + value;
        if (!(std::abs(sum) < limit)) break;
        value = detail::rounding_error(term, value, sum);
        term = sum;
      }
      // Moving what fits back up keeps the lower terms small, and the next additions quick.
      for (const std::size_t upper : {1U, 0U}) {
        const Real sum = terms[upper] + terms[upper + 1];
        if (!(std::abs(sum) < limit)) break;
        terms[upper + 1] = detail::rounding_error(terms[upper], terms[upper + 1], sum);
        terms[upper] = sum;
      }
    }
    if (!strict_doubles || value != 0) rest_.get_or_create().add(value);
    terms_ = terms;
  }

  std::array<Real, 3> terms_{};
  Boxed<FixedPoint> rest_;
};

struct ExactSumFold : BasicFold<Kind::exact_sum> {
  template <class Item>
  static consteval Fault fault() {
    if (!Number<Item>) return Fault::not_number;
    return std::same_as<Item, long double> ? Fault::not_exact : Fault::none;
  }

  template <class T>
  MAPSIDE_ALWAYS_INLINE static auto create(T value) {
    ExactTotal<RealOf<T>> total;
    ExactSumFold::add(total, value);
    return total;
  }

  template <class Real, class T>
  MAPSIDE_ALWAYS_INLINE static void add(ExactTotal<Real>& total, T value) {
    if constexpr (Integer<T> && sizeof(T) > 4) {
      // An integer that no double holds is added in pieces.
      constexpr T piece = T{1} << 48;
      Real scale = 1;
      for (; value / piece != 0; value /= piece, scale *= static_cast<Real>(piece))
        total.add(static_cast<Real>(value % piece) * scale);
      total.add(static_cast<Real>(value) * scale);
    } else {
      total.add(static_cast<Real>(value));
    }
  }

  template <class Real>
  static void merge(ExactTotal<Real>& total, const ExactTotal<Real>& later) {
    total.merge(later);
  }

  template <class Real>
  static double finish(const ExactTotal<Real>& total) {
    return total.rounded();
  }
};

}  // namespace mapside::detail
