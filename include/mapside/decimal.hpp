// Decimal<Scale>: an exact number with Scale digits after the point, such as money.
//
// Arithmetic is exact, or throws std::overflow_error. Different scales may be mixed: a sum has the
// larger one, and a product has the two added.
#pragma once

#include <compare>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <iosfwd>
#include <stdexcept>
#include <string>
#include <type_traits>

#include "detail/base/attributes.hpp"
#include "detail/base/errors.hpp"
#include "detail/base/rounding.hpp"
#include "detail/meta/traits.hpp"

namespace mapside {

template <class K>
struct KeyTraits;
template <class T>
struct Serializer;

namespace detail {

inline constexpr int max_decimal_scale = 18;

constexpr std::int64_t power_of_ten(int exponent) noexcept {
  std::int64_t power = 1;
  for (; exponent > 0; --exponent) power *= 10;
  return power;
}

template <std::integral Integer>
constexpr std::uint64_t magnitude_of(Integer number) noexcept {
  const auto bits = static_cast<std::uint64_t>(number);
  return number > 0 ? bits : 0 - bits;
}

[[noreturn]] MAPSIDE_COLD inline void fail_decimal_overflow() {
  fail<std::overflow_error>("mapside: a Decimal's units do not fit in 64 bits");
}

constexpr std::int64_t add_units(std::int64_t a, std::int64_t b) {
  if (b < 0 ? a < INT64_MIN - b : a > INT64_MAX - b) fail_decimal_overflow();
  return a + b;
}

constexpr std::int64_t subtract_units(std::int64_t a, std::int64_t b) {
  if (b < 0 ? a > INT64_MAX + b : a < INT64_MIN + b) fail_decimal_overflow();
  return a - b;
}

template <std::integral Integer>
constexpr std::int64_t multiply_units(std::int64_t a, Integer b) {
#if defined(__GNUC__) || defined(__clang__)
  std::int64_t product = 0;
  if (__builtin_mul_overflow(a, b, &product)) fail_decimal_overflow();
  return product;
#else
  const bool negative = (a > 0) != (b > 0);
  const std::uint64_t most = detail::magnitude_of(negative ? INT64_MIN : INT64_MAX);
  if (a != 0 && detail::magnitude_of(b) > most / detail::magnitude_of(a)) fail_decimal_overflow();
  return static_cast<std::int64_t>(static_cast<std::uint64_t>(a) * static_cast<std::uint64_t>(b));
#endif
}

// Writes backwards from `end`, at most max_decimal_chars, and returns the first character.
inline constexpr std::size_t max_decimal_chars = 21;
inline char* print_decimal(char* end, std::int64_t units, int scale, char point) noexcept {
  std::uint64_t rest = detail::magnitude_of(units);
  for (int digits = 0; rest != 0 || digits <= scale; ++digits, rest /= 10) {
    if (digits == scale && scale != 0) *--end = point;
    *--end = static_cast<char>('0' + rest % 10);
  }
  if (units < 0) *--end = '-';
  return end;
}

// Comes first in a Decimal, and so gets an initialiser that has no name.
struct BareNumber {
  BareNumber() = default;

  template <class Number>
    requires std::is_arithmetic_v<Number>
  constexpr BareNumber(Number /*number*/) noexcept {
    static_assert(always_false<Number>,
                  "a bare number does not make a Decimal: write Decimal<2>{.units = 1999}, or "
                  "mapside::rounded<2>(19.99)");
  }
};

}  // namespace detail

// Operators in mapside itself would hide a user's global ones from the library's templates.
namespace decimals {

template <int Scale>
struct Decimal {
  static_assert(Scale >= 0 && Scale <= detail::max_decimal_scale,
                "a Decimal has 0 to 18 digits after the point, and the scales of a product add up");

  using mapside_one_value = void;

  MAPSIDE_NO_UNIQUE_ADDRESS detail::BareNumber mapside_guard = {};
  std::int64_t units = 0;  // The number, times ten to the power of Scale.

  constexpr explicit operator double() const noexcept {
    constexpr auto one = static_cast<double>(detail::power_of_ten(Scale));
    return static_cast<double>(units) / one;
  }
};

// Its units are the number, so an integer in braces will do. Parentheses do not reach into a union,
// which keeps a cast from cutting off a fraction.
template <>
struct Decimal<0> {
  using mapside_one_value = void;

  union {
    std::int64_t units = 0;
  };

  constexpr explicit operator double() const noexcept { return static_cast<double>(units); }
};

}  // namespace decimals

using decimals::Decimal;

namespace detail {

template <class T>
inline constexpr bool is_decimal = false;
template <int Scale>
inline constexpr bool is_decimal<Decimal<Scale>> = true;

template <class T>
inline constexpr int decimal_scale = 0;
template <int Scale>
inline constexpr int decimal_scale<Decimal<Scale>> = Scale;

template <int Scale, int From>
constexpr std::int64_t units_at(Decimal<From> number) {
  constexpr std::int64_t factor = detail::power_of_ten(Scale - From);
  return detail::multiply_units(number.units, factor);
}

template <class T>
concept Multiplier = std::integral<T> && !std::same_as<T, bool>;

constexpr std::int64_t signed_units(std::uint64_t magnitude, bool negative) {
  if (magnitude > detail::magnitude_of(negative ? INT64_MIN : INT64_MAX)) fail_decimal_overflow();
  return static_cast<std::int64_t>(negative ? 0 - magnitude : magnitude);
}

// Of a quotient that has From digits after the point.
template <int Scale, int From, std::integral Integer>
constexpr Decimal<Scale> decimal_quotient(std::int64_t dividend, Integer divisor) {
  if (divisor == 0) fail<std::domain_error>("mapside: a Decimal is divided by zero");
  const std::uint64_t magnitude = detail::round_quotient(
      detail::magnitude_of(dividend), detail::magnitude_of(divisor), Scale - From);
  return {.units = detail::signed_units(magnitude, (dividend > 0) != (divisor > 0))};
}

}  // namespace detail

namespace decimals {

// Comparing never overflows, because it divides the finer number.
template <int A, int B>
constexpr std::strong_ordering operator<=>(Decimal<A> a, Decimal<B> b) noexcept {
  constexpr std::int64_t a_ratio = detail::power_of_ten(A - B);
  constexpr std::int64_t b_ratio = detail::power_of_ten(B - A);
  const std::strong_ordering coarse = a.units / a_ratio <=> b.units / b_ratio;
  return std::is_neq(coarse) ? coarse : a.units % a_ratio <=> b.units % b_ratio;
}

template <int A, int B>
constexpr bool operator==(Decimal<A> a, Decimal<B> b) noexcept {
  return std::is_eq(a <=> b);
}

template <int A, int B>
constexpr auto operator+(Decimal<A> a, Decimal<B> b) {
  constexpr int scale = A < B ? B : A;
  return Decimal<scale>{
      .units = detail::add_units(detail::units_at<scale>(a), detail::units_at<scale>(b))};
}

template <int A, int B>
constexpr auto operator-(Decimal<A> a, Decimal<B> b) {
  constexpr int scale = A < B ? B : A;
  return Decimal<scale>{
      .units = detail::subtract_units(detail::units_at<scale>(a), detail::units_at<scale>(b))};
}

template <int Scale>
constexpr Decimal<Scale> operator-(Decimal<Scale> number) {
  return {.units = detail::subtract_units(0, number.units)};
}

template <int A, int B>
constexpr Decimal<A + B> operator*(Decimal<A> a, Decimal<B> b) {
  return {.units = detail::multiply_units(a.units, b.units)};
}

template <int Scale, detail::Multiplier Integer>
constexpr Decimal<Scale> operator*(Decimal<Scale> number, Integer times) {
  return {.units = detail::multiply_units(number.units, times)};
}

template <int Scale, detail::Multiplier Integer>
constexpr Decimal<Scale> operator*(Integer times, Decimal<Scale> number) {
  return number * times;
}

template <int A, int B>
  requires(A >= B)
constexpr Decimal<A>& operator+=(Decimal<A>& a, Decimal<B> b) {
  return a = a + b;
}

template <int A, int B>
  requires(A >= B)
constexpr Decimal<A>& operator-=(Decimal<A>& a, Decimal<B> b) {
  return a = a - b;
}

template <int Scale, detail::Multiplier Integer>
constexpr Decimal<Scale>& operator*=(Decimal<Scale>& number, Integer times) {
  return number = number * times;
}

// Prints every digit of the scale, as in -0.50, whatever the locale.
template <class Traits, int Scale>
std::basic_ostream<char, Traits>& operator<<(std::basic_ostream<char, Traits>& out,
                                             Decimal<Scale> number) {
  char text[detail::max_decimal_chars + 1] = {};
  return out << detail::print_decimal(text + detail::max_decimal_chars, number.units, Scale, '.');
}

}  // namespace decimals

// The nearest Decimal<Scale>. Halves go away from zero. Throws std::overflow_error if there is
// none.
template <int Scale, int From>
[[nodiscard]] constexpr Decimal<Scale> rounded(Decimal<From> number) {
  return detail::decimal_quotient<Scale, From>(number.units, 1);
}

// A float or double counts as the shortest decimal number that reads as it, so 1.005 gives 1.01.
// NaN throws std::domain_error.
template <int Scale, std::floating_point Real>
[[nodiscard]] Decimal<Scale> rounded(Real number) {
  if (number != number) detail::fail<std::domain_error>("mapside: NaN is not a Decimal");
  const auto digits = detail::round_digits(number < 0 ? -number : number, Scale);
  return {.units = detail::signed_units(digits, number < 0)};
}

template <int Scale, detail::Multiplier Integer>
[[nodiscard]] constexpr Decimal<Scale> rounded(Integer number) {
  return {.units = detail::multiply_units(detail::power_of_ten(Scale), number)};
}

// The quotient, rounded once as by rounded. A divisor of zero throws std::domain_error.
template <int Scale, int A, int B>
[[nodiscard]] constexpr Decimal<Scale> divided(Decimal<A> dividend, Decimal<B> divisor) {
  return detail::decimal_quotient<Scale, A - B>(dividend.units, divisor.units);
}

template <int Scale, int A, detail::Multiplier Integer>
  requires(sizeof(Integer) <= sizeof(std::int64_t))
[[nodiscard]] constexpr Decimal<Scale> divided(Decimal<A> dividend, Integer divisor) {
  return detail::decimal_quotient<Scale, A>(dividend.units, divisor);
}

// Unlike std::hash, this is the same on every platform.
template <int Scale>
struct KeyTraits<Decimal<Scale>> {
  static std::uint64_t hash(Decimal<Scale> number) noexcept {
    return static_cast<std::uint64_t>(number.units);
  }
};

// It is stored as its units. The name keeps it from being loaded at another scale.
template <int Scale>
struct Serializer<Decimal<Scale>> {
  static std::string format_name() { return "decimal<" + std::to_string(Scale) + ">"; }
};

}  // namespace mapside

template <int Scale>
struct std::hash<mapside::Decimal<Scale>> {
  std::size_t operator()(mapside::Decimal<Scale> number) const noexcept {
    return std::hash<std::int64_t>{}(number.units);
  }
};
