// The kinds of number that aggregates compute with, and integers of several words.
#pragma once

#include <array>
#include <bit>
#include <cmath>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <type_traits>

#include "../base/attributes.hpp"
#include "../keys/key_hash.hpp"

namespace mapside::detail {

// Without compiler extensions, the standard traits do not know 128-bit integers.
template <class T>
concept Integer = std::is_integral_v<T> || WideInteger<T>;
template <class T>
concept Number = Integer<T> || std::is_floating_point_v<T>;

template <Integer T>
inline constexpr bool has_sign = static_cast<T>(-1) < T{};

template <class T>
struct WordsFor {
  using Signed = std::int64_t;
  using Unsigned = std::uint64_t;
};
#ifdef __SIZEOF_INT128__
template <WideInteger T>
struct WordsFor<T> {
  using Signed = __int128_t;
  using Unsigned = __uint128_t;
};
#endif

// The integer of at least 64 bits that holds every T.
template <Integer T>
using WordOf =
    std::conditional_t<has_sign<T>, typename WordsFor<T>::Signed, typename WordsFor<T>::Unsigned>;

template <class T>
using RealOf = std::conditional_t<std::same_as<T, long double>, long double, double>;

template <Integer T>
constexpr bool is_negative([[maybe_unused]] T value) noexcept {
  if constexpr (has_sign<T>) {
    return value < 0;
  } else {
    return false;
  }
}

// Adds modulo the word's range, and says whether that wrapped.
template <class Word>
MAPSIDE_ALWAYS_INLINE inline bool add_wrapping(Word& total, Word value) noexcept {
#if defined(__GNUC__) || defined(__clang__)
  return __builtin_add_overflow(total, value, &total);
#else
  using Unsigned = typename WordsFor<Word>::Unsigned;
  const Word before = total;
  total = static_cast<Word>(static_cast<Unsigned>(total) + static_cast<Unsigned>(value));
  return (total < before) != detail::is_negative(value);
#endif
}

template <class Real>
constexpr Real power_of_two(int exponent) noexcept {
  Real power = 1;
  Real factor = exponent < 0 ? Real{0.5} : Real{2};
  for (int left = exponent < 0 ? -exponent : exponent; left != 0; left /= 2) {
    if (left % 2 != 0) power *= factor;
    if (left > 1) factor *= factor;
  }
  return power;
}

// An integer in two's complement, least significant word first.
template <std::size_t N>
struct LongInteger {
  // Adds or subtracts magnitude * 2^shift.
  void add(std::uint64_t magnitude, std::size_t shift, bool subtract) noexcept {
    const auto offset = static_cast<unsigned>(shift % 64);
    std::uint64_t part = magnitude << offset;
    std::uint64_t next = offset == 0 ? 0 : magnitude >> (64 - offset);
    for (std::size_t i = shift / 64; i < N && (part | next) != 0; ++i) {
      const std::uint64_t before = words[i];
      words[i] = subtract ? before - part : before + part;
      part = next + ((subtract ? before < part : words[i] < part) ? 1 : 0);
      next = 0;
    }
  }

  template <Integer T>
  void add(T value, std::size_t shift) noexcept {
    using Unsigned = typename WordsFor<T>::Unsigned;
    const bool subtract = detail::is_negative(value);
    const auto bits = static_cast<Unsigned>(static_cast<WordOf<T>>(value));
    const Unsigned magnitude = subtract ? 0 - bits : bits;
    for (std::size_t low = 0; low < 8 * sizeof magnitude; low += 64)
      add(static_cast<std::uint64_t>(magnitude >> low), shift + low, subtract);
  }

  void add(const LongInteger& other) noexcept {
    for (std::size_t i = 0; i < N; ++i) add(other.words[i], 64 * i, false);
  }

  // The double nearest to this * 2^exponent / divisor, ties to even. A result that is subnormal
  // must be exact, and a quotient must have more than 54 bits.
  [[nodiscard]] double rounded(int exponent, std::uint64_t divisor = 1) const noexcept {
    LongInteger magnitude = *this;
    const bool negative = words[N - 1] >> 63 != 0;
    if (negative) {
      for (std::uint64_t& word : magnitude.words) word = ~word;
      magnitude.add(1, 0, false);
    }
    bool inexact = divisor != 1 && magnitude.divide(divisor) != 0;
    std::size_t top = N - 1;
    while (top != 0 && magnitude.words[top] == 0) --top;
    std::uint64_t leading = magnitude.words[top];
    if (leading == 0) return 0;
    const int spare = std::countl_zero(leading);
    leading <<= spare;
    if (top != 0) {
      if (spare != 0) leading |= magnitude.words[top - 1] >> (64 - spare);
      magnitude.words[top - 1] <<= spare;
      for (std::size_t i = 0; i < top; ++i) inexact = inexact || magnitude.words[i] != 0;
    }
    std::uint64_t kept = leading >> 11;
    const std::uint64_t dropped = leading & 0x7ff;
    if (dropped > 0x400 || (dropped == 0x400 && (inexact || kept % 2 != 0))) ++kept;
    const double result =
        std::ldexp(static_cast<double>(kept), exponent + 64 * static_cast<int>(top) + 11 - spare);
    return negative ? -result : result;
  }

  // Of a number that is not negative. Returns the remainder.
  std::uint64_t divide(std::uint64_t divisor) noexcept {
    std::uint64_t remainder = 0;
    // A digit must be narrow enough to fit in a word beside the remainder.
    const int digit = divisor >> 32 == 0 ? 32 : 1;
    for (std::size_t i = N; i-- != 0;) {
      std::uint64_t& word = words[i];
      for (int done = 0; done < 64; done += digit) {
        const bool carried = remainder >> (64 - digit) != 0;
        remainder = remainder << digit | word >> (64 - digit);
        const std::uint64_t quotient = carried ? 1 : remainder / divisor;
        word = word << digit | quotient;
        remainder -= quotient * divisor;
      }
    }
    return remainder;
  }

  std::array<std::uint64_t, N> words{};
};

// What the floating-point addition `sum = a + b` lost, exactly (Knuth's TwoSum).
template <class Real>
MAPSIDE_ALWAYS_INLINE inline Real rounding_error(Real a, Real b, Real sum) noexcept {
  const Real from_b = sum - a;
  return (a - (sum - from_b)) + (b - from_b);
}

}  // namespace mapside::detail
