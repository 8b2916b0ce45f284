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

#include "detail/base/errors.hpp"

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

}  // namespace detail

// Operators in mapside itself would hide a user's global ones from the library's templates.
namespace decimals {

template <int Scale>
struct Decimal {
  static_assert(Scale >= 0 && Scale <= detail::max_decimal_scale,
                "a Decimal has 0 to 18 digits after the point, and the scales of a product add up");

  std::int64_t units = 0;  // The number, times ten to the power of Scale.

  constexpr explicit operator double() const noexcept {
    constexpr auto one = static_cast<double>(detail::power_of_ten(Scale));
    return static_cast<double>(units) / one;
  }

  friend constexpr auto operator<=>(Decimal, Decimal) = default;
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

}  // namespace detail

namespace decimals {

// Comparing never overflows, because it divides the finer number.
template <int A, int B>
  requires(A != B)
constexpr std::strong_ordering operator<=>(Decimal<A> a, Decimal<B> b) noexcept {
  constexpr std::int64_t a_ratio = detail::power_of_ten(A - B);
  constexpr std::int64_t b_ratio = detail::power_of_ten(B - A);
  const std::strong_ordering coarse = a.units / a_ratio <=> b.units / b_ratio;
  return std::is_neq(coarse) ? coarse : a.units % a_ratio <=> b.units % b_ratio;
}

template <int A, int B>
  requires(A != B)
constexpr bool operator==(Decimal<A> a, Decimal<B> b) noexcept {
  return std::is_eq(a <=> b);
}

template <int A, int B>
constexpr auto operator+(Decimal<A> a, Decimal<B> b) {
  constexpr int scale = A < B ? B : A;
  return Decimal<scale>{detail::add_units(detail::units_at<scale>(a), detail::units_at<scale>(b))};
}

template <int A, int B>
constexpr auto operator-(Decimal<A> a, Decimal<B> b) {
  constexpr int scale = A < B ? B : A;
  return Decimal<scale>{
      detail::subtract_units(detail::units_at<scale>(a), detail::units_at<scale>(b))};
}

template <int Scale>
constexpr Decimal<Scale> operator-(Decimal<Scale> number) {
  return {detail::subtract_units(0, number.units)};
}

template <int A, int B>
constexpr Decimal<A + B> operator*(Decimal<A> a, Decimal<B> b) {
  return {detail::multiply_units(a.units, b.units)};
}

template <int Scale, detail::Multiplier Integer>
constexpr Decimal<Scale> operator*(Decimal<Scale> number, Integer times) {
  return {detail::multiply_units(number.units, times)};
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

// Unlike std::hash, this is the same on every platform.
template <int Scale>
struct KeyTraits<Decimal<Scale>> {
  static std::uint64_t hash(Decimal<Scale> number) noexcept {
    return static_cast<std::uint64_t>(number.units);
  }
};

// It is stored as any struct is. The name keeps it from being loaded at another scale.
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
